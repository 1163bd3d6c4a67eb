"""Simulated people by name, such as `misguided:gravity=0.4,main_power=1.5`."""

import math

import torch

from steadyhand.errors import InputError
from steadyhand.people.late_lander import LateLander
from steadyhand.people.person import Idle, Person, SoftOptimal
from steadyhand.people.planner import shipped_planner
from steadyhand.people.soft_value import LOG_RANGE
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.spec import Spec

MISGUIDED = {"gravity": 0.4, "main_power": 1.5, "side_power": 2.0}  # when no physics value is given
NOISE = 0.5
LIMITS = {"noise": (0.01, 100.0), "delay": (0.0, 20.0)}


def named_person(text: str, spec: Spec, scene: Scene | None) -> Person:
    name, _, settings = text.strip().lower().partition(":")
    if name == "none" and not settings:
        return Idle(spec.action_size)
    if not scene:
        raise InputError(
            f"The person {text!r} exists in bundled scenes only. For your own, name a .demo file to clone."
        )
    real = dict.fromkeys(scene.physics, 1.0)
    defaults = {
        "expert": {"noise": NOISE},
        "misguided": {**real, "noise": NOISE, "delay": 0.0},
        "late": {**real, "delay": 3.0},
    }.get(name := name.strip())
    if defaults is None:
        raise InputError(
            f"There is no person named {name!r}. Use expert, misguided, late, none or a .demo file."
        )
    given = dict(_setting(item, name, defaults) for item in settings.split(",") if item.strip())
    if name == "misguided" and not given.keys() & real.keys():
        given |= MISGUIDED
    values = real | defaults | given
    physics, delay = torch.tensor([values[key] for key in scene.physics]), round(values.get("delay", 0))
    if name == "late":
        return LateLander(physics, delay)
    return SoftOptimal(shipped_planner(scene.name), physics, values["noise"], delay=delay)


def _setting(item: str, person: str, known: dict[str, float]) -> tuple[str, float]:
    key, _, text = (part.strip() for part in item.partition("="))
    if key not in known:
        raise InputError(f"The person {person} has no setting {key!r}. It has: {', '.join(known)}.")
    low, high = LIMITS.get(key, tuple(round(math.exp(bound), 6) for bound in LOG_RANGE))
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise InputError(f"The person {person} has {key}={text}. Give a number from {low:g} to {high:g}.")
    return key, value
