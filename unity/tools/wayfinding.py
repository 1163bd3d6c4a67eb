"""The Wayfinding sample's scene. Scaling `Room` fits it to a real floor."""

import re

from assets import inline
from piloted import Sample
from scene import Node, Scene

from steadyhand.scenes.wayfinding import GOAL_RADIUS, HALF_WIDTH, ROOM, TILE, Wayfinding

METRES = 0.5  # to a unit of the physics, so that a floor 3 m square will do
LABELS: dict[str, list[str]] = {"East": [], "North": []}
INSTRUCTIONS = "Walk as you like, and be at the flag when time is up. At a desk, use the arrows."
TILES = {  # all but the grass, which lies below them: a name, a colour and a height
    ".": ("Path", "b9b4a6", 0.004),
    "~": ("Water", "3f86d0", 0.004),
    "f": ("Flowers", "b98ad9", 0.004),
    "#": ("Hedge", "24502f", 0.6),
}
DESK, STANDING = (0, 2.9, -2.7), (0, 1.6, 0)  # where the view starts on a screen, and in a headset


def build() -> Scene:
    scene = Sample(Wayfinding.spec, LABELS, sky="1b2230")
    paint, room = scene.material, Node(scene, "Room", size=(METRES,) * 3)
    offset = inline("xyz", tuple(there - here for here, there in zip(DESK, STANDING, strict=True)))
    eye, head = scene.eye(DESK, pitch=39, headsetOffset=offset)
    area, cockpit = (
        Node(room, "Area"),
        Node(room, "Cockpit", (0, 2.6, HALF_WIDTH + 0.3), (3,) * 3, (20, 0, 0)),
    )
    walker = scene.player(area, cockpit, INSTRUCTIONS, assisted=False, head=head)

    marker = area.disc("Marker", paint("White", "ffffff", 0.3), 0.2, 0.03)
    goal = Node(area, "Goal", (2.25, 0, 0.25))
    goal.disc("Disc", paint("Goal", "35e0d070", 0), GOAL_RADIUS, 0.02)
    goal.shape("Pole", "cylinder", paint("White", "ffffff", 0.3), (0, 0.7, 0), (0.03, 0.7, 0.03))
    goal.shape("Flag", "cube", paint("Flag", "35e0d0", 0.3), (0.18, 1.28, 0), (0.36, 0.24, 0.01))
    caption = Node(goal, "Caption", (0, 1.7, 0), (0.25,) * 3)
    scene.view(area, walker, caption, 4, marker=marker.transform, goal=goal.transform, eye=eye)

    ghosts = Node(room, "Ghosts")
    ghost = Node(ghosts, "Ghost", active=False)
    ghost.shape("Body", "capsule", paint("Ghost", "dff3ff60", 0.5), (0, 0.35, 0), (0.24, 0.35, 0.24))
    ghost.shape("Head", "sphere", paint("Ghost", "dff3ff60", 0.5), (0, 0.8, 0), (0.2,) * 3)
    agent, _ = scene.agent(ghost, "Ghost", scene.model, assistance=1, walker=walker)
    heat = Node(ghosts, "Heat Map", (0, 0.012, 0), (2 * HALF_WIDTH, 2 * HALF_WIDTH, 1), (90, 0, 0))
    overlay = heat.mesh("quad", paint("Heat", "ffffffff", 0), shown=False)
    ghosts.behaviour("Ghosts", walker=walker, ghost=agent, count=8, overlay=overlay)
    _garden(Node(room, "Garden"))
    Node(scene, "Hall", (0, -0.02, 0)).disc("Floor", paint("Floor", "3a4254"), 12, 0.001)
    return scene


def _garden(garden: Node) -> None:
    """One box for each run of like tiles in a row."""
    paint, width = garden.scene.material, 2 * HALF_WIDTH
    garden.shape("Grass", "cube", paint("Grass", "4f8a4a"), (0, -0.05, 0), (width, 0.1, width))
    garden.fence("Edge", paint("Hedge", TILES["#"][1]), HALF_WIDTH, 0, (0.1, 0.15))
    for row, tiles in enumerate(ROOM):
        for run in re.finditer(r"([^g])\1*", tiles):
            name, rgb, height = TILES[run[1]]
            at = TILE * sum(run.span()) / 2 - HALF_WIDTH, height / 2, HALF_WIDTH - TILE * (row + 0.5)
            garden.shape(name, "cube", paint(name, rgb), at, (TILE * len(run[0]), height, TILE))
