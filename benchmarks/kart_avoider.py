"""The wall avoider that a developer would write by hand for the kart, as a model to compare `assist` with.

python benchmarks/kart_avoider.py avoider.onnx
"""

from pathlib import Path

import numpy as np
import torch
import typer
from games.kart import RAY_LENGTH, TOP_SPEED, Kart
from torch import Tensor

from steadyhand.bridge.export import export
from steadyhand.bridge.gym import GymEnv
from steadyhand.core.policy import Policy

LEFT, RIGHT, BRAKE = 1.0, 2.0, 2.0
STEER_WITHIN, BRAKE_WITHIN = 0.5, 0.4  # seconds from a wall
SPEC = GymEnv(Kart(1), "Kart").spec


class Avoider(Policy):
    """Steers to the roomier side when a wall is near, and brakes for one straight ahead."""

    def __init__(self) -> None:
        super().__init__()
        self.columns, self.memory_size = list(range(SPEC.observation_size)), 0

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        rays, speed, steer, pedal, assistance, _ = seen.split([9, 1, 1, 1, 1, 1], 1)
        metres, speed = RAY_LENGTH * rays, TOP_SPEED * speed * (assistance > 0)
        # A wall off to the side is approached more slowly, so it counts as further away.
        sides = torch.cat([metres[:, 1:4], metres[:, 5:8]], 1) * torch.tensor([2, 1.4, 1, 1, 1.4, 2])
        right, left = (side.sum(1, keepdim=True) for side in sides.split(3, 1))
        near = sides.amin(1, keepdim=True) < STEER_WITHIN * speed
        steer = torch.where(near, torch.where(left > right, LEFT, RIGHT), steer)
        pedal = torch.where(metres[:, 4:5] < BRAKE_WITHIN * speed, BRAKE, pedal)
        return torch.cat([steer, pedal], 1), memory


def main(out: Path) -> None:
    observations = np.random.default_rng(0).random((4, 16, SPEC.observation_size), np.float32)
    observations[..., SPEC.pilot_columns()[:-2]] = 1
    out.write_bytes(export(Avoider(), SPEC, observations))


if __name__ == "__main__":
    typer.run(main)
