"""Navigation's people."""

import torch
from torch import Tensor

from steadyhand.people.factory import Factory, Setting
from steadyhand.people.person import Person
from steadyhand.people.planning import DELAY, planning_people
from steadyhand.scenes.navigation import Navigation


class Direct(Person):
    """Follows a rule in place of a value function: push along the axis on which the goal looks farther off.

    That would be right if there were no inertia. `tremor` blurs the goal's bearing, in radians or so.
    """

    def __init__(self, tremor: float, delay: int) -> None:
        self.tremor, self.delay = tremor, delay

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        off = x[:, 4:] - x[:, :2]
        off = off + self.tremor * off.norm(dim=1, keepdim=True) * torch.randn(off.shape, generator=generator)
        return 1.0 + torch.stack([-off, off], -1).flatten(1).argmax(1, keepdim=True)


def people(scene: Navigation) -> dict[str, Factory]:
    direct = Factory(
        {"tremor": Setting(0.3, 0, 10), "delay": DELAY},
        lambda values: Direct(values["tremor"], round(values["delay"])),
    )
    return {**planning_people(scene, dict.fromkeys(scene.physics, 0.0)), "direct": direct}
