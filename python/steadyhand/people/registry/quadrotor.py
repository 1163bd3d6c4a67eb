"""The quadrotor's people. They fly by rules of thumb, one key at a time."""

import torch
from torch import Tensor

from steadyhand.people.factory import Factory
from steadyhand.people.person import Person
from steadyhand.scenes import quadrotor
from steadyhand.scenes.quadrotor import Quadrotor, in_body_frame

DEAD_ZONE = 0.6  # of what one press would change


class Flyer(Person):
    """Presses for the axis whose rate is furthest from the one they want. Some mind only the camera."""

    def __init__(self, scene: Quadrotor, camera_only: bool) -> None:
        self.scene, self.minds = scene, torch.tensor([not camera_only] * 3 + [True])
        self.press = quadrotor.DT * torch.tensor([quadrotor.PUSH] * 2 + [quadrotor.LIFT, quadrotor.TORQUE])

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        cos, sin = self.scene.sighting(x)
        askew, offset = torch.atan2(sin, cos), torch.stack(in_body_frame(x, x[:, 9], x[:, 10]), 1)
        rates = torch.stack([*in_body_frame(x, x[:, 5], x[:, 6]), x[:, 7], x[:, 8]], 1)
        unready = ((offset.norm(dim=1) - 0.15).clamp(min=0) + (askew.abs() - 0.15).clamp(min=0)).clamp(
            max=0.7
        )
        climb = (unready - 0.2 - x[:, 2]).clamp(-0.6, 0.3)
        wanted = torch.cat(
            [offset.clamp(-0.8, 0.8), climb[:, None], (1.5 * askew[:, None]).clamp(-1.2, 1.2)], 1
        )
        need = self.minds * (
            (wanted - rates) / self.press + 0.1 * torch.randn(len(x), 4, generator=generator)
        )
        most, axis = need.abs().max(1, keepdim=True)
        return ((1 + 2 * axis + (need.gather(1, axis) < 0)) * (most > DEAD_ZONE)).float()


def people(scene: Quadrotor) -> dict[str, Factory]:
    return {
        "expert": Factory({}, lambda _: Flyer(scene, False)),
        "sensor": Factory({}, lambda _: Flyer(scene, True)),
    }
