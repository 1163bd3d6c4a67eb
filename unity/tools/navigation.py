"""The Navigation sample's scene: a room, seen from a gallery. The area's floor is the unit square."""

from assets import Inline
from piloted import Sample
from scene import Node, Scene

from steadyhand.scenes.navigation import GOAL_RADIUS, GOALS_A_SIDE, Navigation

METRES = 4  # across the room
LABELS = {"Push": ["none", "left", "right", "back", "forward"]}
INSTRUCTIONS = "Bring the platform's light onto the green spot, with the stick or the arrows."
HOVER = 0.05


def build() -> Scene:
    scene = Sample(Navigation.spec, LABELS, sky="141a26")
    paint = scene.material
    scene.eye((0, 3, -3.6), pitch=35)
    area = Node(scene, "Area", (-METRES / 2, 0, -METRES / 2), (METRES,) * 3)
    agent = scene.player(area, Node(scene, "Cockpit", (0, 1.75, 2.1), (2.2,) * 3), INSTRUCTIONS)

    goal = Node(area, "Goal", (0.75, 0, 0.75))
    goal.disc("Spot", paint("Goal", "35e08b", 0), GOAL_RADIUS, 0.002)
    goal.shape("Beam", "cylinder", paint("Beam", "35e08b50", 0), (0, 0.06, 0), (0.012, 0.06, 0.012))
    caption = Node(area, "Caption", (0.5, 0.2, 0.5), (0.08,) * 3)
    scene.view(area, agent, caption, METRES + 1, goal=goal.transform, **_platform(area))

    room, line = Node(scene, "Room", size=(METRES,) * 3), paint("Line", "55617a")
    room.shape("Floor", "cube", paint("Floor", "3a4459"), (0, -0.01, 0), (1, 0.02, 1))
    room.fence("Wall", paint("Wall", "aab4c8"), 0.5, 0, (0.015, HOVER + 0.01))
    for i in range(1, GOALS_A_SIDE + 1):
        across = i / (GOALS_A_SIDE + 1) - 0.5
        room.shape("Line", "cube", line, (across, 0, 0), (0.003, 0.001, 1))
        room.shape("Line", "cube", line, (0, 0, across), (1, 0.001, 0.003))
    room.shape("Gallery", "cube", line, (0, 0.175, -1), (0.4, 0.35, 0.3))
    return scene


def _platform(area: Node) -> dict[str, Inline | list[Inline]]:
    paint, platform = area.scene.material, Node(area, "Platform", (0.3, 0, 0.3))
    light, fire = paint("Light", "ffe27a", 0), paint("Jet", "6fd3ff", 0)
    platform.shape("Deck", "cylinder", paint("Deck", "f2f4f8"), (0, HOVER, 0), (0.06, 0.004, 0.06))
    platform.shape("Dome", "sphere", paint("Dome", "2f7fd6"), (0, HOVER + 0.004, 0), (0.03, 0.02, 0.03))
    platform.shape("Ray", "cylinder", light, (0, HOVER / 2, 0), (0.002, HOVER / 2, 0.002))
    platform.disc("Light", light, 0.007, 0.003)
    jets = []
    for name, heading in zip(LABELS["Push"][1:], (270, 90, 180, 0), strict=True):
        jet = Node(platform, f"Push {name}", turn=(0, heading, 0), active=False)
        jet.shape("Plume", "sphere", fire, (0, HOVER, -0.045), (0.012, 0.008, 0.045))
        jets.append(jet.object)
    return {"platform": platform.transform, "jets": jets}
