"""People who think with a scene's shipped planner."""

import torch
from torch import Tensor

from steadyhand.people.factory import Factory, Setting
from steadyhand.people.person import SoftOptimal
from steadyhand.people.planner import shipped_planner
from steadyhand.scenes.scene import Scene

NOISE, DELAY = Setting(0.5, 0.01, 100), Setting(0, 0, 20)


def physics_settings(scene: Scene) -> dict[str, Setting]:
    scale = scene.scale
    least, most = (round(end, 6) for end in scale.physics(torch.tensor(scale.bounds)).tolist())
    return dict.fromkeys(scene.physics, Setting(1.0, least, most))


def believed(scene: Scene, values: dict[str, float]) -> Tensor:
    return torch.tensor([values.get(key, 1.0) for key in scene.physics])


def planning_people(scene: Scene, misguided: dict[str, float]) -> dict[str, Factory]:
    """`misguided` is that person's belief when no physics value is given."""

    def make(values: dict[str, float]) -> SoftOptimal:
        physics, delay = believed(scene, values), round(values.get("delay", 0))
        return SoftOptimal(shipped_planner(scene.name), physics, values["noise"], delay=delay)

    return {
        "expert": Factory({"noise": NOISE}, make),
        "misguided": Factory({**physics_settings(scene), "noise": NOISE, "delay": DELAY}, make, misguided),
    }
