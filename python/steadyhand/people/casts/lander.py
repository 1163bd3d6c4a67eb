"""The lander's people."""

import torch
from torch import Tensor

from steadyhand.people.late_lander import LateLander
from steadyhand.people.person import Person
from steadyhand.people.planning import DELAY, believed, physics_settings, planning_roles
from steadyhand.people.role import Role
from steadyhand.scenes.lander import Lander

MISGUIDED = {"gravity": 0.4, "main_power": 1.5, "side_power": 2.0, "game_speed": 1.0}


class Pointer(Person):
    """The `sensor` pilot: steers toward the pad when over 0.1 away, and never fires the main engine."""

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        off = x[:, 6] - x[:, 0]
        return torch.stack([torch.zeros_like(off), 1.0 * (off < -0.1) + 2.0 * (off > 0.1)], 1)


def cast(scene: Lander) -> dict[str, Role]:
    late = Role(
        {**physics_settings(scene), "delay": DELAY._replace(default=3)},
        lambda values: LateLander(believed(scene, values), round(values["delay"])),
    )
    return {**planning_roles(scene, MISGUIDED), "late": late, "sensor": Role({}, lambda _: Pointer())}
