"""The YAML of `copilot`."""

from dataclasses import replace
from typing import Any, Optional

import attr
from mlagents.trainers.settings import TrainerSettings

from steadyhand.copilot.settings import ANY, GOAL_INFERENCES, LIVE, Settings
from steadyhand.people.spelling import spelled
from steadyhand_trainers.checks import Checks, word
from steadyhand_trainers.off_policy import ValueHyperparameters, value_settings


@attr.s(auto_attribs=True)
class Hyperparameters(ValueHyperparameters):
    pilot: Any = None  # A name or a path, or a list of them. ML-Agents' reader takes no such union.
    belief: Optional[str] = None
    goal_inference: str = Settings.goal_inference
    learning_rate: float = Settings.learning_rate


def read(trainer: TrainerSettings, checks: Checks) -> Settings:
    given = trainer.hyperparameters
    pilots = given.pilot or ([] if given.belief else ANY)
    pilots = pilots if isinstance(pilots, list) else [pilots]
    checks.require(
        all(isinstance(pilot, str) for pilot in pilots),
        f"pilot is {given.pilot}. Give a name or a path, with no space after a colon, such as laggy:p=0.85.",
    )
    settings = replace(
        value_settings(Settings, trainer, checks),
        pilots=tuple(spelled(str(pilot)) for pilot in pilots),
        goal_inference=word(given.goal_inference) or "",
        belief=given.belief,
    )
    checks.choice("goal_inference", settings.goal_inference, GOAL_INFERENCES)
    checks.require(
        settings.live or LIVE not in settings.pilots, "A live pilot flies alone. Remove the others."
    )
    checks.unsupported(
        {
            "belief or demo_path with a live pilot": settings.live and (given.belief or given.demo_path),
            "a new goal_inference with a live pilot": settings.live and settings.goal_inference != "best",
        }
    )
    return settings
