"""The Quadrotor sample's scene, in metres. The physics' y is Unity's z, and its height is Unity's y."""

import math

from assets import Inline
from piloted import Sample
from scene import Node, Scene, Vector

from steadyhand.scenes.quadrotor import IN_VIEW, PAD_RADIUS, WALL, Quadrotor

LABELS = {"Flight": ["none", "forward", "back", "left", "right", "up", "down", "turn left", "turn right"]}
INSTRUCTIONS = "Right hand or arrows move. Left hand or I J K L climb and turn."
LANDMARKS = (  # in the order of the goals: a name, a mesh, a colour and a size
    ("red tower", "cylinder", "e0523f", (0.5, 1, 0.5)),
    ("blue ball", "sphere", "2f7fd6", (1, 1, 1)),
    ("green tree", "capsule", "2fa85a", (0.8, 0.9, 0.8)),
    ("yellow crate", "cube", "ffd83d", (0.7, 0.7, 0.7)),
)
SEAT = (0, 3.2, -9)
SCREEN_LAYER = 5  # UI, which the craft's cameras leave out
RIGHT_HAND = 2
LENS = 75  # degrees, from top to bottom


def _from_seat(x: float, y: float) -> Vector:
    """On the plane of the screens."""
    return SEAT[0] + x, SEAT[1] + y, SEAT[2] + 2


def build() -> Scene:
    scene = Sample(Quadrotor.spec, LABELS, sky="4d7fb8")
    paint, area = scene.material, Node(scene, "Area")
    scene.eye(SEAT, pitch=2)
    cockpit = Node(scene, "Cockpit", _from_seat(1.26, 0.12), (0.8,) * 3, layer=SCREEN_LAYER)
    # With the hand fixed, the other one's stick is the second.
    agent = scene.player(area, cockpit, INSTRUCTIONS, controls={"hand": RIGHT_HAND})

    craft, pad = _craft(area), Node(area, "Pad", (1, 0, 1))
    pad.disc("Deck", paint("Deck", "ff7a1f", 0.3), PAD_RADIUS, 0.01)
    pad.disc("Middle", paint("White", "f2f4f8"), PAD_RADIUS / 4, 0.015)
    shadow = area.disc("Shadow", paint("Shadow", "00000070", 0), 0.16, 0.02)
    area.fence("Limit", paint("Limit", "e8ecf4"), WALL, 0, (0.06, 0.06))
    caption = Node(area, "Caption", _from_seat(0, 0.92), (0.1,) * 3, layer=SCREEN_LAYER)
    drawn = {"craft": craft.transform, "pad": pad.transform, "shadow": shadow.transform}
    scene.view(area, agent, caption, 12, landmarks=_landmarks(area), **drawn)

    ahead = _screen(
        scene, "Ahead", Node(craft, "Nose", (0, 0.15, 0.2), turn=(10, 0, 0)), (0, 0.38), (1.2, 0.9)
    )
    edge = math.tan(math.acos(IN_VIEW)) / math.tan(math.radians(LENS / 2)) * 0.9 / 1.2 / 2
    for side in (-1, 1):
        mark = Node(ahead, "In View", (side * edge, 0, -0.005), (0.003, 1, 1), layer=SCREEN_LAYER)
        mark.mesh("quad", paint("Mark", "ffffffa0", 0))
    _screen(scene, "Above", Node(craft, "Overhead", (0, 2, 0), turn=(90, 0, 0)), (0.99, 0.5), (0.66, 0.66))

    field = Node(scene, "Field")
    field.shape("Grass", "cylinder", paint("Grass", "55704a"), (0, -0.52, 0), (200, 0.5, 200))
    field.shape("Apron", "cube", paint("Apron", "6f7482"), (0, -0.05, 0), (2 * WALL, 0.1, 2 * WALL))
    field.shape("Tower", "cube", paint("Apron", "6f7482"), (0, 0.8, SEAT[2]), (1.6, 1.6, 1.6))
    return scene


def _craft(area: Node) -> Node:
    paint, craft = area.scene.material, Node(area, "Craft", (0, 1.5, 0))
    dark = paint("Frame", "23242e")
    craft.shape("Body", "cube", paint("White", "f2f4f8"), (0, 0.06, 0), (0.14, 0.12, 0.22))
    craft.shape("Lens", "sphere", paint("Lens", "00e0ff", 0), (0, 0.09, 0.13), (0.09,) * 3)
    for side in (-1, 1):
        craft.shape("Arms", "cube", dark, (0, 0.1, 0), (0.025, 0.02, 0.48), (0, 45 * side, 0))
        for end in (-1, 1):
            craft.shape("Rotor", "cylinder", dark, (0.17 * side, 0.12, 0.17 * end), (0.18, 0.004, 0.18))
    return craft


def _landmarks(area: Node) -> list[Inline]:
    found = []
    for (x, z), (name, mesh, rgb, size) in zip(Quadrotor.goals, LANDMARKS, strict=True):
        node, tall = Node(area, name, (x, 0, z)), mesh in ("cylinder", "capsule")
        paint = area.scene.material(name.split()[1].title(), rgb, 0.5)
        node.shape("Shape", mesh, paint, (0, size[1] if tall else size[1] / 2, 0), size)
        found.append(node.transform)
    return found


def _screen(
    scene: Sample, name: str, mount: Node, at: tuple[float, float], size: tuple[float, float]
) -> Node:
    no_headset = {"m_Enabled": 0, "m_TargetEye": 0, "m_Depth": -1, "field of view": LENS}
    lens = scene.lens(Node(scene, f"Camera {name}"), **no_headset)
    screen = Node(scene, f"Screen {name}", _from_seat(*at), (*size, 1), layer=SCREEN_LAYER)
    screen.mesh("quad", scene.material("Screen", "ffffff", 0))
    screen.behaviour("CameraScreen", lens=lens, mount=mount.transform)
    rim = Node(screen, "Rim", (0, 0, 0.005), (1.03, 1.03, 1), layer=SCREEN_LAYER)
    rim.mesh("quad", scene.material("Frame", "23242e"))
    return screen
