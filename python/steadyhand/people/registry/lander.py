"""The lander's people."""

import torch
from torch import Tensor

from steadyhand.people.factory import Factory
from steadyhand.people.late_lander import LateLander
from steadyhand.people.person import Person, SoftOptimal
from steadyhand.people.planner import shipped_planner
from steadyhand.people.planning import DELAY, NOISE, believed, physics_settings, planning_people
from steadyhand.scenes.lander import Lander

MISGUIDED = {"gravity": 0.4, "main_power": 1.5, "side_power": 2.0, "game_speed": 1.0}
BELIEF_RANGE = 0.7  # of each logarithm: from half to twice the real value


class Misjudging(Person):
    """Misguided, with a belief drawn afresh for each episode. Memory holds it."""

    def __init__(self, scene: Lander) -> None:
        self.scene, self.planner = scene, shipped_planner(scene.name)

    def memory_size(self, situation_size: int) -> int:
        return len(self.scene.physics)

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return self.act(x, mask, torch.ones(len(x), 4), torch.ones(len(x), dtype=torch.bool), generator)[0]

    def act(
        self, x: Tensor, mask: Tensor, memory: Tensor, first: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        drawn = (BELIEF_RANGE * (2 * torch.rand(memory.shape, generator=generator) - 1)).exp()
        drawn[:, 0] *= torch.where(self.scene.hopeless(drawn), 0.5, 1.0)
        physics = torch.where(first[:, None], drawn, memory)
        return SoftOptimal(self.planner, physics, NOISE.default).decide(x, mask, generator), physics


class Pointer(Person):
    """The `sensor` pilot: steers toward the pad when over 0.1 away, and never fires the main engine."""

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        off = x[:, 6] - x[:, 0]
        return torch.stack([torch.zeros_like(off), 1.0 * (off < -0.1) + 2.0 * (off > 0.1)], 1)


def people(scene: Lander) -> dict[str, Factory]:
    late = Factory(
        {**physics_settings(scene), "delay": DELAY._replace(default=3)},
        lambda values: LateLander(believed(scene, values), round(values["delay"])),
    )
    misjudging = Factory({}, lambda _: Misjudging(scene))
    return {
        **planning_people(scene, MISGUIDED),
        "late": late,
        "misjudging": misjudging,
        "sensor": Factory({}, lambda _: Pointer()),
    }
