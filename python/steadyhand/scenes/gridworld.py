"""The grid world: walk to one of the cells of a 7 × 7 grid without stepping off it.

Observations: `Goal` holds the goal's x and y, and `VectorSensor_size2` the walker's, each from 0 to 6.
Actions: one branch, which steps left (−x), right (+x), down (−y) or up (+y). There is no standing still.
"""

import torch
from torch import Tensor

from steadyhand.core.spec import GOAL, Sensor, Spec
from steadyhand.scenes.scene import GoalScene, Outcome

SIDE = 7
CELLS = SIDE * SIDE
MOVES = ("left", "right", "down", "up")
END_REWARD, TIME_COST, DISTANCE_COST = 1.0, 0.02, 0.1


def cell(position: Tensor) -> Tensor:
    """The number of the nearest cell, row by row: its place in `goals`.  [..., 2] -> [...]."""
    return (position.round().clamp(0, SIDE - 1) * torch.tensor([1.0, SIDE])).sum(-1).long()


class Gridworld(GoalScene):
    name = "gridworld"
    spec = Spec(
        "Gridworld",
        (Sensor(GOAL, (2,), goal_signal=True), Sensor("VectorSensor_size2", (2,))),
        branches=(len(MOVES),),
        action_names=("step=" + "/".join(MOVES),),
    ).with_pilot()
    physics = ()  # a belief here is a table: which move each control makes in each cell
    goals = tuple((float(x), float(y)) for y in range(SIDE) for x in range(SIDE))
    labels = ("x", "y")
    max_decisions = 50
    reward_scale = END_REWARD
    temperature = 0.03

    def start(self, n: int, generator: torch.Generator | None) -> Tensor:
        goal = torch.randint(CELLS, (n,), generator=generator)
        other = (goal + torch.randint(1, CELLS, (n,), generator=generator)) % CELLS
        return torch.tensor(self.goals)[torch.stack([other, goal], 1)].flatten(1)

    def anywhere(self, n: int, generator: torch.Generator | None) -> Tensor:
        return self.start(n, generator)

    def move(self, x: Tensor, action: Tensor, physics: Tensor) -> Tensor:
        step = torch.cat([(action == way + 1).float() - (action == way).float() for way in (0, 2)], -1)
        return x + torch.cat([step, 0.0 * step], -1)

    def outcome(self, x: Tensor, action: Tensor) -> Outcome:
        """Off the grid, the potential is the same everywhere, so that a table needs one state for it."""
        success, crash = (verdict.float() for verdict in self.verdict(x))
        potential = -DISTANCE_COST * (crash * 2 * SIDE + (1 - crash) * _distance(x))
        return Outcome(potential, END_REWARD * (success - crash) - TIME_COST, success + crash)

    def verdict(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return _distance(x) < 0.5, (x[..., :2] - (SIDE - 1) / 2).abs().amax(-1) > SIDE / 2

    def hopeless(self, physics: Tensor) -> Tensor:
        return torch.zeros(physics.shape[:-1], dtype=torch.bool)

    def features(self, x: Tensor) -> Tensor:
        position, goal = x.split(2, -1)
        return torch.cat([position / 2 - 1.5, (position - goal) / 2], -1)


def _distance(x: Tensor) -> Tensor:
    return (x[..., :2] - x[..., 2:]).abs().sum(-1)
