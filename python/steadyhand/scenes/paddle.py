"""Keep a ball bouncing on a round paddle. y is up.

x: the paddle's position, the ball's, their velocities, the paddle's normal, the breeze (3 each), then whether
the ball has touched the paddle since the last bounce that counted, and the last decision's reward.
Observed: both positions, each velocity as a speed and a direction, and the distance between the two.
Actions: the paddle's velocity along its free axes, then in `paddle` pitch and roll as absolute angles.
"""

import math

import torch
from torch import Tensor

from steadyhand.core.spec import Sensor, Spec
from steadyhand.scenes.scene import Outcome, Scene

DT = 0.04  # seconds a decision
GRAVITY = 9.81
TOP_SPEED = 6.0  # of the paddle along each axis
FULL_TILT = math.pi / 2  # the paddle has two faces, so this reaches every attitude
LOWEST, HIGHEST = (-3.0, 0.0, -3.0), (3.0, 3.0, 3.0)
PADDLE_RADIUS, BALL_RADIUS = 0.5, 0.1
GROUND, ZONE = -0.5, 3.7  # heights
RESTING_GAP, RESTING_SPEED = 0.05, 1.0  # a ball this near the face, and this slow, is being balanced
BOUNCE_REWARD, BALANCE_REWARD, DROP_REWARD = 5.0, -0.1, -1.0

PARTS = (3, 3, 3, 3, 3, 3, 1, 1)
START = (0, 1, 0), (0, 4.5, 0), (0, 0, 0), (0, 0, 0), (0, 1, 0), (0, 0, 0), (0,), (0,)
SPREAD = (0, 0, 0), (1, 0.25, 1), (0, 0, 0), (0.5, 0, 0.5), (0, 0, 0), (0.2, 0, 0.2), (0,), (0,)


def _spec(behavior: str, *actions: str) -> Spec:
    return Spec(
        behavior, (Sensor("VectorSensor_size15", (15,)),), len(actions), action_names=actions
    ).with_pilot()


class Paddle(Scene):
    """Five axes. The face is slick, so only tilt can turn back a ball that drifts."""

    name, spec = "paddle", _spec("Paddle", "right", "up", "away", "pitch", "roll")
    physics = ("gravity",)
    labels = (
        *(f"{thing} {axis}" for thing in ("paddle", "ball") for axis in "xyz"),
        *(f"{thing} {part}" for thing in ("paddle", "ball") for part in ("speed", "dx", "dy", "dz")),
        "distance",
    )
    max_decisions = 10_000
    counts = "bounces"
    axes: tuple[int, ...] = (0, 1, 2)  # along which the first actions move the paddle
    restitution = 0.8
    grip = 0.0  # the share of the ball's slip across the face that a contact takes away

    def __init__(self) -> None:
        self.lowest, self.highest, self.down = torch.tensor([LOWEST, HIGHEST, (0, -GRAVITY, 0)])[..., None]
        self.stride = DT * TOP_SPEED * torch.eye(3)[:, list(self.axes)]
        self.middle, self.spread = (
            torch.tensor([float(v) for p in rows for v in p]) for rows in (START, SPREAD)
        )

    def start(self, n: int, generator: torch.Generator | None) -> Tensor:
        return self.middle + self.spread * (2 * torch.rand(n, len(self.middle), generator=generator) - 1)

    def move(self, x: Tensor, action: Tensor, physics: Tensor) -> Tensor:
        """The ball flies on an exact parabola, and is tested against the face along its whole way. [N, ·].

        Vectors are [3, N] here and stay so in memory, which makes each operation three times faster.
        """
        paddle, ball, _, velocity, faced, breeze, touched, _ = x.t().contiguous().split(PARTS)
        action, free = action.t().contiguous().clamp(-1, 1), len(self.axes)
        moved = torch.addmm(paddle, self.stride, action[:free]).clamp(self.lowest, self.highest)
        swing = (moved - paddle) / DT
        normal = _normal(action[free:]) if len(action) > free else faced
        pull = torch.addcmul(breeze, physics.reshape(1, -1), self.down)
        flown_velocity = velocity.add(pull, alpha=DT)
        flown = ball.add(velocity + flown_velocity, alpha=DT / 2)

        # Heights count from the face that the ball was on. It hits if it ends below, having passed near.
        before, after = ball - paddle, flown - moved
        was = _dot(before, faced)
        outward, was = torch.where(was < 0, -normal, normal), was.abs()
        height = _dot(after, outward)
        closing = (was - height).clamp_(min=1e-6)
        nearest = before.lerp(after, (was / closing).clamp_(max=1))
        hit = (height < BALL_RADIUS) & (_dot(nearest, nearest) <= PADDLE_RADIUS**2)

        early = ((was - BALL_RADIUS) / closing).clamp_(0, 1).mul_(DT)
        late = DT - early
        slip = torch.addcmul(velocity - swing, early, pull)
        approach = _dot(slip, outward)
        kick = (approach * outward).mul_(self.grip - 1 - self.restitution).sub_(slip, alpha=self.grip)
        kick *= hit & (approach < 0)
        height.addcmul_(late, _dot(kick, outward))
        flown.addcmul_(late, kick).addcmul_((BALL_RADIUS - height).clamp_(min=0).mul_(hit), outward)
        flown_velocity += kick

        touched, after = touched.logical_or(hit), flown - moved
        scored = touched & (ball[1] < ZONE) & (flown[1] >= ZONE)
        resting = (height < BALL_RADIUS + RESTING_GAP) & (_dot(after, after) <= PADDLE_RADIUS**2)
        resting &= _dot(flown_velocity - swing, outward).abs_() < RESTING_SPEED
        reward = (
            (BOUNCE_REWARD * scored)
            .add_(resting, alpha=BALANCE_REWARD)
            .add_(_dropped(flown[1]), alpha=DROP_REWARD)
        )
        touched = (touched ^ scored).float()
        return torch.cat([moved, flown, swing, flown_velocity, normal, breeze, touched, reward]).t()

    def outcome(self, x: Tensor, action: Tensor) -> Outcome:
        return Outcome(torch.zeros_like(x[..., 0]), x[..., -1], _dropped(x[..., 4]).float())

    def step(self, x: Tensor, action: Tensor, physics: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        after = self.move(x, action, physics)
        return after, after[..., -1].clone(), _dropped(after[..., 4])

    def situation(self, x: Tensor) -> Tensor:
        rows = x.t()
        vectors = torch.cat([rows[6:12], rows[3:6] - rows[:3]]).view(3, 3, -1)
        lengths = vectors.square().sum(1, keepdim=True).sqrt_()
        motion = torch.cat([lengths, vectors / lengths.clamp(min=1e-5)], 1).view(12, -1)
        return torch.cat([rows[:6], motion[:9]]).t()

    def verdict(self, situation: Tensor) -> tuple[Tensor, Tensor]:
        """Success is a ball still up when time runs out."""
        dropped = _dropped(situation[..., 4])
        return ~dropped, dropped

    def count(self, rewards: Tensor) -> Tensor:
        return rewards > BOUNCE_REWARD / 2


class Paddle3(Paddle):
    """A level paddle with a rubber face, which can drag the ball sideways."""

    name, spec = "paddle3", _spec("Paddle3", "right", "up", "away")
    grip = 0.5


class Paddle2(Paddle3):
    """It cannot strike upward, so the ball loses no height."""

    name, spec = "paddle2", _spec("Paddle2", "right", "away")
    axes = (0, 2)
    restitution = 1.0


def _normal(tilt: Tensor) -> Tensor:
    """Pitch leans the face toward +z, and roll toward +x. [2, N] -> [3, N]."""
    angles = FULL_TILT * tilt
    (sin_pitch, sin_roll), (cos_pitch, cos_roll) = angles.sin().unbind(), angles.cos().unbind()
    return torch.stack([sin_roll, cos_roll * cos_pitch, cos_roll * sin_pitch])


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(0)


def _dropped(height: Tensor) -> Tensor:
    return height <= GROUND + BALL_RADIUS
