"""Wayfinding: cross a room of several floors, and be at the goal when the time is up.

Situation: x, z, time left, four flags for the floor underfoot (path, grass, water, flowers), `walls` (the
share of the eight tiles around that are blocked); then the goal's x and z. Metres and seconds, with the
origin in the middle of the room, x to the east and z to the north.
Actions: two continuous, the velocity along x and along z as shares of SPEED, each clamped to ±1.
An episode ends when no time is left. Nobody crashes: a walker slides along whatever is in the way.
"""

import torch
from torch import Tensor

from steadyhand.core.spec import GOAL, Sensor, Spec
from steadyhand.scenes.scene import Outcome, Scene

DT = 0.25  # seconds a decision
SPEED = 1.5  # metres a second, along each axis
TILE = 0.5
FLOORS = ".g~f"  # path, grass, water, flowers; # is an obstacle, and so is all that lies outside
ROOM = (  # north is at the top
    "gggffffffggg",
    "gg..ffff..gg",
    "g..#....#..g",
    "g.##gggg##.g",
    "g.gggggggg.g",
    "g..........g",
    "g.gg~~~~gg.g",
    "g.#g~~~~g#.g",
    "g.#g~~~~g#.g",
    "g.gg~~~~gg.g",
    "g..........g",
    "gggggggggggg",
)
HALF_WIDTH = TILE * len(ROOM) / 2
PLACES = ((-2.25, 0.25), (2.25, 0.25), (-2.25, -2.25), (2.25, -2.25))  # a walk leads from one to another
START_SPREAD = 0.2
STROLL = 1.0  # the time given is (|Δx| + |Δz|) / STROLL between the places, plus whole spare seconds
LEAST_SPARE, MOST_SPARE = 1, 12
GOAL_RADIUS = 0.5
END_REWARD = 10.0

BLOCKED = len(FLOORS)
# [z, x] from the south-west, with a border of obstacles.
TILES = torch.nn.functional.pad(
    torch.tensor([[(FLOORS + "#").index(tile) for tile in row] for row in ROOM[::-1]]),
    (1,) * 4,
    value=BLOCKED,
)
AROUND = torch.tensor([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j])


def tile_of(position: Tensor) -> Tensor:
    """The column and row in TILES. [..., 2] -> [..., 2]."""
    return ((position + HALF_WIDTH) / TILE).floor().long() + 1


def _kind(tile: Tensor) -> Tensor:
    column, row = tile.clamp(0, len(TILES) - 1).unbind(-1)
    return TILES[row, column]


def _situation(position: Tensor, time_left: Tensor, goal: Tensor) -> Tensor:
    tile = tile_of(position)
    floor = (_kind(tile)[..., None] == torch.arange(len(FLOORS))).float()
    walls = (_kind(tile[..., None, :] + AROUND) == BLOCKED).float().mean(-1, keepdim=True)
    return torch.cat([position, time_left, floor, walls, goal], -1)


class Wayfinding(Scene):
    name = "wayfinding"
    spec = Spec(
        "Wayfinding",
        (Sensor(GOAL, (2,), goal_signal=True), Sensor("VectorSensor_size8", (8,))),
        continuous=2,
        action_names=("east", "north"),
    ).with_pilot()
    physics = ("speed",)
    labels = ("x", "z", "time left", "path", "grass", "water", "flowers", "walls")
    max_decisions = 120

    def start(self, n: int, generator: torch.Generator | None) -> Tensor:
        first = torch.randint(len(PLACES), (n,), generator=generator)
        other = (first + torch.randint(1, len(PLACES), (n,), generator=generator)) % len(PLACES)
        place, goal = torch.tensor(PLACES)[first], torch.tensor(PLACES)[other]
        spare = torch.randint(LEAST_SPARE, MOST_SPARE + 1, (n, 1), generator=generator)
        position = place + START_SPREAD * (2 * torch.rand(n, 2, generator=generator) - 1)
        return _situation(position, (goal - place).abs().sum(-1, keepdim=True) / STROLL + spare, goal)

    def move(self, x: Tensor, action: Tensor, physics: Tensor) -> Tensor:
        """Along x, then along z. Either half is dropped if it would end on a blocked tile."""
        position, stride = x[..., :2], DT * SPEED * physics * action.clamp(-1, 1)
        for axis in torch.eye(2):
            tried = position + axis * stride
            position = torch.where(_kind(tile_of(tried))[..., None] == BLOCKED, position, tried)
        rest = x.expand(*position.shape[:-1], -1)
        return _situation(position, rest[..., 2:3] - DT, rest[..., -2:])

    def outcome(self, x: Tensor, action: Tensor) -> Outcome:
        distance = (x[..., :2] - x[..., -2:]).norm(dim=-1)
        return Outcome(-distance, END_REWARD * self.verdict(x)[0], (x[..., 2] <= 0).float())

    def verdict(self, x: Tensor) -> tuple[Tensor, Tensor]:
        success = (x[..., 2] <= 0) & ((x[..., :2] - x[..., -2:]).norm(dim=-1) <= GOAL_RADIUS)
        return success, torch.zeros_like(success)
