"""The YAML of `copilot`."""

from typing import Any, List, Optional

import attr
from mlagents.trainers.settings import HyperparamSettings, ScheduleType, TrainerSettings

from steadyhand.copilot.settings import ANY, GOAL_INFERENCES, LIVE, Settings
from steadyhand.people.spelling import spelled
from steadyhand_trainers.checks import Checks, word

LARGEST_BATCH = 8192
SAME_NAME = ("belief", "steps_per_update", "batch_size", "buffer_size", "learning_rate")


@attr.s(auto_attribs=True)
class Hyperparameters(HyperparamSettings):
    pilot: Any = None  # a name or a path, or a list of them
    demo_path: Optional[str] = None
    belief: Optional[str] = None
    goal_inference: str = Settings.goal_inference
    goal_indices: List[int] = attr.ib(factory=list)
    steps_per_update: Optional[float] = None
    batch_size: int = Settings.batch_size
    buffer_size: int = Settings.buffer_size
    learning_rate: float = Settings.learning_rate
    learning_rate_schedule: ScheduleType = ScheduleType.LINEAR


def read(trainer: TrainerSettings, checks: Checks) -> Settings:
    given, network = trainer.hyperparameters, trainer.network_settings
    pilots = given.pilot or ([] if given.belief else ANY)
    pilots = pilots if isinstance(pilots, list) else [pilots]
    checks.require(
        all(isinstance(pilot, str) for pilot in pilots),
        f"pilot is {given.pilot}. Give a name or a path, with no space after a colon, such as laggy:p=0.85.",
    )
    settings = Settings(
        pilots=tuple(spelled(str(pilot)) for pilot in pilots),
        goal_inference=word(given.goal_inference) or "",
        goal_indices=tuple(given.goal_indices),
        max_steps=trainer.max_steps,
        anneal=given.learning_rate_schedule == ScheduleType.LINEAR,
        gamma=checks.reward.gamma,
        hidden_units=network.hidden_units,
        num_layers=network.num_layers,
        **{name: getattr(given, name) for name in SAME_NAME},
    )
    checks.off_policy()
    checks.positive(
        **{name: getattr(given, name) for name in ("steps_per_update", "buffer_size", "learning_rate")}
    )
    checks.between("batch_size", given.batch_size, 1, LARGEST_BATCH)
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
