"""The paddle's demonstrator."""

import torch
from torch import Tensor

from steadyhand.core.delay import delayed
from steadyhand.people.factory import Factory, Setting
from steadyhand.people.person import Person
from steadyhand.scenes import paddle

STRIKE_HEIGHT, APEX = 1.5, 4.6
STROKE = 0.25  # seconds of swing before the ball arrives
REACH_GAIN, HOMING = 9.0, 0.6  # 1/s toward the aim; the share of the way to the middle that a bounce takes
UP = torch.tensor([0.0, 1, 0])
BALL = torch.tensor([3 <= i < 6 or 10 <= i < 14 for i in range(15)])


class Juggler(Person):
    """Sees the ball late and allows for it, feels where the hand is, and trembles. Knows of no breeze."""

    def __init__(self, scene: paddle.Paddle, delay: int, tremor: float) -> None:
        self.scene, self.delay, self.tremor = scene, delay, tremor

    def act(
        self, x: Tensor, mask: Tensor, memory: Tensor, first: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        seen, memory = delayed(x, memory, first[:, None])
        return self.decide(torch.where(BALL, seen, x), mask, generator), memory

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        scene, g = self.scene, paddle.GRAVITY
        hand, ball, velocity = x[:, :3], x[:, 3:6], x[:, 10:11] * x[:, 11:14]
        height = STRIKE_HEIGHT if 1 in scene.axes else paddle.START[0][1]
        fall = (
            (velocity[:, 1:2] ** 2 + 2 * g * (ball[:, 1:2] - height - paddle.BALL_RADIUS)).clamp(min=0).sqrt()
        )
        flight = (velocity[:, 1:2] + fall) / g
        level = 1 - UP
        meeting = (ball + velocity * flight) * level + height * UP
        incoming, rise = velocity * level - fall * UP, (2 * g * (APEX - height)) ** 0.5
        change = -HOMING * meeting * level * g / (2 * rise) + rise * UP - incoming
        swing = (change / (1 + scene.restitution) + incoming) * UP
        if scene.grip:
            swing += ((incoming + change / scene.grip) * level).clamp(-1.5, 1.5)
        left = (flight - self.delay * paddle.DT).clamp(min=-0.1)
        aim = meeting - swing * left.clamp(max=STROKE)
        push = (REACH_GAIN * (aim - hand) + swing * (left < STROKE)) / paddle.TOP_SPEED
        tilt = (change[:, [2, 0]] / change[:, 1:2]).atan() / paddle.FULL_TILT
        action = torch.cat([push[:, list(scene.axes)], tilt], 1)[:, : scene.spec.continuous]
        shake = torch.tensor([0.05] * len(scene.axes) + [0.01] * 2)[: scene.spec.continuous]
        return (action + self.tremor * shake * torch.randn(action.shape, generator=generator)).clamp(-1, 1)


def people(scene: paddle.Paddle) -> dict[str, Factory]:
    settings = {"delay": Setting(4, 0, 20), "tremor": Setting(1, 0, 100)}
    return {"expert": Factory(settings, lambda v: Juggler(scene, round(v["delay"]), v["tremor"]))}
