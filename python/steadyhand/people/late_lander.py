"""A lander pilot who uses rules of thumb in place of a value function, and reacts late."""

import torch
from torch import Tensor

from steadyhand.people.person import Person
from steadyhand.scenes import lander


class LateLander(Person):
    """Leans toward the pad, and brakes at the height where the believed engine could still stop the fall."""

    def __init__(self, physics: Tensor, delay: int) -> None:
        gravity, main_power, side_power, game_speed = physics.tolist()
        self.gravity, self.thrust = lander.GRAVITY * gravity, lander.MAIN_POWER * main_power
        self.torque, self.dt = lander.SIDE_TORQUE * side_power, lander.DT * game_speed
        self.delay = delay

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        px, py, vx, vy, angle, spin, pad = x.unbind(-1)
        lag = self.delay * self.dt  # they know that they are late, and aim ahead
        off, height, angle = pad - px - lag * vx, py + lag * vy, angle + lag * spin
        wanted_vx = (0.7 * off).clamp(-0.4, 0.4)
        most_lean = (0.12 + 1.5 * height).clamp(0.12, 0.45)
        wanted_angle = (-1.3 * (wanted_vx - vx) / self.gravity).clamp(-most_lean, most_lean)
        turn = (2.2 * (wanted_angle - angle) * 3.5 - (3.5 - lander.SPIN_DRAG) * spin) / self.torque
        room = (height - 0.08 - 0.9 * (off.abs() - 0.1).clamp(min=0)).clamp(min=-0.05)
        braking = 0.35 * max(self.thrust - self.gravity, 0.05)
        wanted_vy = -0.09 - room.sign() * (2 * braking * room.abs() + 0.01).sqrt() + 0.1 * room.sign()
        lift = (self.gravity + 3.0 * (wanted_vy - vy)) / (self.thrust * angle.cos().clamp(min=0.5))
        tremor = torch.rand(2, len(x), generator=generator)
        main = lift > 0.25 + 0.5 * tremor[0]
        steer = (turn.abs() > 0.2 + 0.6 * tremor[1]) * torch.where(turn > 0, 1, 2)
        return torch.stack([main, steer], -1).float()
