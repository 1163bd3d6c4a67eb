"""The lander's people."""

from steadyhand.people.late_lander import LateLander
from steadyhand.people.planning import DELAY, believed, physics_settings, planning_roles
from steadyhand.people.role import Role
from steadyhand.scenes.lander import Lander

MISGUIDED = {"gravity": 0.4, "main_power": 1.5, "side_power": 2.0, "game_speed": 1.0}


def cast(scene: Lander) -> dict[str, Role]:
    late = Role(
        {**physics_settings(scene), "delay": DELAY._replace(default=3)},
        lambda values: LateLander(believed(scene, values), round(values["delay"])),
    )
    return {**planning_roles(scene, MISGUIDED), "late": late}
