"""The quadrotor: land on a pad, with the camera on the one of four objects that the pilot has in mind.

Situation: x, y, height, the heading's cosine and sine, vx, vy, climb, spin, the pad's offset in x and y, and
then the goal, which is the object's x and y. Heading 0 faces +x, and a positive spin turns left, toward +y.
Actions: none, forward, back, left, right, up, down, turn left, turn right.
"""

import torch
from torch import Tensor

from steadyhand.core.spec import GOAL, Sensor, Spec
from steadyhand.scenes.scene import GoalScene, Outcome

DT = 0.1  # seconds a decision
PUSH, LIFT, TORQUE = 2.0, 1.5, 4.0
DRAG, CLIMB_DRAG, SPIN_DRAG = 1.0, 1.5, 2.0
PAD_RADIUS, IN_VIEW = 0.3, 0.94  # the cosine of 20 degrees
SAFE_SPEED, SAFE_SINK = 0.5, 0.5
WALL, CEILING = 3.5, 3.0
START_SPREAD, PAD_SPREAD, OBJECT_DISTANCE = 2.0, 1.5, 4.0
END_REWARD, EFFORT = 100.0, 0.05


class Quadrotor(GoalScene):
    name = "quadrotor"
    spec = Spec(
        "Quadrotor",
        (Sensor(GOAL, (2,), goal_signal=True), Sensor("VectorSensor_size11", (11,))),
        branches=(9,),
        action_names=("move=none/forward/back/left/right/up/down/turn left/turn right",),
    ).with_pilot()
    physics = ("power", "turn_power", "drag")
    goals = tuple((OBJECT_DISTANCE * x, OBJECT_DISTANCE * y) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)))
    labels = ("x", "y", "height", "cos", "sin", "vx", "vy", "climb", "spin", "pad x", "pad y")
    max_decisions = 300
    reward_scale = END_REWARD
    temperature = 0.03

    def start(self, n: int, generator: torch.Generator | None) -> Tensor:
        """Hovering, 1 to 2 m up, with any heading."""
        u = 2 * torch.rand(n, 6, generator=generator) - 1
        place, heading = START_SPREAD * u[:, :2], torch.pi * u[:, 3:4]
        goal = torch.tensor(self.goals)[torch.randint(len(self.goals), (n,), generator=generator)]
        parts = place, 1.5 + 0.5 * u[:, 2:3], heading.cos(), heading.sin(), torch.zeros(n, 4)
        return torch.cat([*parts, PAD_SPREAD * u[:, 4:] - place, goal], -1)

    def anywhere(self, n: int, generator: torch.Generator | None) -> Tensor:
        """Drawn toward the pad by a random share, since that is where precision counts."""
        x, share = self.start(n, generator), torch.rand(n, 2, generator=generator)
        nearer = x[:, 9:11] * (1 - share[:, :1] ** 2)
        x[:, :2] += nearer
        x[:, 9:11] -= nearer
        x[:, 2] *= share[:, 1]
        rates = torch.tensor([1.2, 1.2, 0.8, 1.6]) * share[:, :1].sqrt()
        x[:, 5:9] = rates * (2 * torch.rand(n, 4, generator=generator) - 1)
        return x

    def move(self, x: Tensor, action: Tensor, physics: Tensor) -> Tensor:
        """Semi-implicit Euler. The craft holds its height by itself, and pushes along its heading."""
        px, py, height, cos, sin, vx, vy, climb, spin, pad_x, pad_y, goal_x, goal_y = x.split(1, -1)
        power, turn_power, drag = physics.split(1, -1)
        forward, left, up, turn = ((action == i).float() - (action == i + 1).float() for i in (1, 3, 5, 7))
        vx = vx + DT * (PUSH * power * (forward * cos - left * sin) - DRAG * drag * vx)
        vy = vy + DT * (PUSH * power * (forward * sin + left * cos) - DRAG * drag * vy)
        climb = climb + DT * (LIFT * power * up - CLIMB_DRAG * drag * climb)
        spin = spin + DT * (TORQUE * turn_power * turn - SPIN_DRAG * drag * spin)
        c, s, zero = (DT * spin).cos(), (DT * spin).sin(), 0.0 * vx
        pose = px + DT * vx, py + DT * vy, height + DT * climb, cos * c - sin * s, sin * c + cos * s
        rest = pad_x - DT * vx, pad_y - DT * vy, goal_x + zero, goal_y + zero
        return torch.cat([*pose, vx, vy, climb, spin, *rest], -1)

    def sighting(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The cosine and the sine of the turn to the left that would centre the object in the camera."""
        dx, dy = x[..., 11] - x[..., 0], x[..., 12] - x[..., 1]
        ahead, left = in_body_frame(x, dx, dy)
        distance = (dx * dx + dy * dy + 1e-4).sqrt()
        return ahead / distance, left / distance

    def outcome(self, x: Tensor, action: Tensor) -> Outcome:
        distance = (x[..., 9] ** 2 + x[..., 10] ** 2 + x[..., 2] ** 2 + 1e-4).sqrt()
        askew = (2.0001 - 2 * self.sighting(x)[0]).clamp(min=1e-4).sqrt()
        success, crash = self.verdict(x)
        end = (crash | (x[..., 2] <= 0)).float()
        bonus = END_REWARD * (2 * success.float() - end) - EFFORT * (action[..., 0] > 0).float()
        return Outcome(-30.0 * (distance + askew), bonus, end)

    def verdict(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """A gentle touchdown beside the pad, or facing the wrong way, is neither a success nor a crash."""
        px, py, height, _, _, vx, vy, climb, _, pad_x, pad_y, _, _ = x.unbind(-1)
        down = height <= 0
        rough = (vx * vx + vy * vy > SAFE_SPEED**2) | (climb < -SAFE_SINK)
        crash = (down & rough) | (px.abs() > WALL) | (py.abs() > WALL) | (height > CEILING)
        on_pad = pad_x * pad_x + pad_y * pad_y <= PAD_RADIUS**2
        return down & ~crash & on_pad & (self.sighting(x)[0] >= IN_VIEW), crash

    def hopeless(self, physics: Tensor) -> Tensor:
        return torch.zeros(physics.shape[:-1], dtype=torch.bool)

    def features(self, x: Tensor) -> Tensor:
        height = x[..., 2]
        near_ground = 2 * (height.clamp(min=0) + 0.01).sqrt() - 1.5
        pad, speed = in_body_frame(x, x[..., 9], x[..., 10]), in_body_frame(x, x[..., 5], x[..., 6])
        walls = 0.4 * x[..., 0], 0.4 * x[..., 1], 0.5 * x[..., 5], 0.5 * x[..., 6]
        rates = 1.5 * speed[0], 1.5 * speed[1], 2.5 * x[..., 7], x[..., 8]
        return torch.stack([*pad, height - 1, near_ground, *rates, *self.sighting(x), *walls], -1)


def in_body_frame(x: Tensor, dx: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
    """Ahead, and to the left."""
    cos, sin = x[..., 3], x[..., 4]
    return dx * cos + dy * sin, dy * cos - dx * sin
