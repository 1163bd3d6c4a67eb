"""Navigation: steer a hovering platform, which has inertia, to one of 49 goals in the unit square.

Observations: `Goal` holds the goal's x and y, and `VectorSensor_size4` x, y, vx, vy. Speeds are per decision.
Actions: one branch, which pushes nowhere, left (−x), right (+x), back (−y) or forward (+y).
An episode starts at rest. It ends in success within GOAL_RADIUS of the goal, at any speed, and in a crash
outside the square.
"""

import torch
from torch import Tensor

from steadyhand.core.scale import Shares
from steadyhand.core.spec import GOAL, Sensor, Spec
from steadyhand.scenes.scene import GoalScene, Outcome

DT = 0.1  # seconds a decision, where it is played in real time
PUSH, MAX_SPEED = 0.01, 0.1  # along each axis
GOALS_A_SIDE, GOAL_RADIUS = 7, 0.02  # the goals lie at 1/8, 2/8, … 7/8
START_MARGIN = 0.05  # from the walls
END_REWARD, TIME_COST, DISTANCE_COST = 1.0, 0.005, 2.0

_LINES = [(i + 1) / (GOALS_A_SIDE + 1) for i in range(GOALS_A_SIDE)]


class Navigation(GoalScene):
    name = "navigation"
    spec = Spec(
        "Navigation",
        (Sensor(GOAL, (2,), goal_signal=True), Sensor("VectorSensor_size4", (4,))),
        branches=(5,),
        action_names=("push=none/left/right/back/forward",),
    ).with_pilot()
    physics = ("coasting", "momentum", "acceleration")
    scale = Shares()
    goals = tuple((x, y) for y in _LINES for x in _LINES)
    labels = ("x", "y", "vx", "vy")
    max_decisions = 200
    reward_scale = END_REWARD
    temperature = 0.01

    def start(self, n: int, generator: torch.Generator | None) -> Tensor:
        position = START_MARGIN + (1 - 2 * START_MARGIN) * torch.rand(n, 2, generator=generator)
        goal = torch.tensor(self.goals)[torch.randint(len(self.goals), (n,), generator=generator)]
        return torch.cat([position, torch.zeros(n, 2), goal], -1)

    def anywhere(self, n: int, generator: torch.Generator | None) -> Tensor:
        """Drawn toward the goal, and toward rest, by random shares."""
        goal = self.start(n, generator)[:, 4:]
        position, velocity, shares = torch.rand(3, n, 2, generator=generator)
        position = goal + (position - goal) * shares[:, :1].sqrt()
        return torch.cat([position, MAX_SPEED * (2 * velocity - 1) * shares[:, 1:].sqrt(), goal], -1)

    def move(self, x: Tensor, action: Tensor, physics: Tensor) -> Tensor:
        """p′ = p + a₁v + bu and v′ = a₂v + (1 − b)u, where `physics` is a₁, a₂ and 1 − b.

        All three are 1 in reality. Someone who ignores inertia has all three at 0: a push is a step.
        """
        position, velocity, goal = x.split(2, -1)
        coasting, momentum, acceleration = physics.split(1, -1)
        push = PUSH * torch.cat([(action == way + 1).float() - (action == way).float() for way in (1, 3)], -1)
        position = position + coasting * velocity + (1 - acceleration) * push
        velocity = (momentum * velocity + acceleration * push).clamp(-MAX_SPEED, MAX_SPEED)
        return torch.cat([position, velocity, goal + 0.0 * velocity], -1)

    def outcome(self, x: Tensor, action: Tensor) -> Outcome:
        success, crash = (verdict.float() for verdict in self.verdict(x))
        potential = -DISTANCE_COST * _distance(x)
        return Outcome(potential, END_REWARD * (success - crash) - TIME_COST, success + crash)

    def verdict(self, x: Tensor) -> tuple[Tensor, Tensor]:
        px, py = x[..., 0], x[..., 1]
        return _distance(x) <= GOAL_RADIUS, (px < 0) | (px > 1) | (py < 0) | (py > 1)

    def hopeless(self, physics: Tensor) -> Tensor:
        """A push that only changes a velocity, which then moves nothing."""
        coasting, momentum, acceleration = physics.unbind(-1)
        return 1 - acceleration + coasting * acceleration / (1.05 - momentum).clamp(min=0.05) < 0.5

    def features(self, x: Tensor) -> Tensor:
        position, velocity, goal = x.split(2, -1)
        off, distance = position - goal, _distance(x).unsqueeze(-1)
        near = GOAL_RADIUS + distance
        return torch.cat([4 * position - 2, 4 * off, 1.5 * off / near, near.log() + 2, 25 * velocity], -1)


def _distance(x: Tensor) -> Tensor:
    return ((x[..., 0] - x[..., 4]) ** 2 + (x[..., 1] - x[..., 5]) ** 2 + 1e-12).sqrt()
