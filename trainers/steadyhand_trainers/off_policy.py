"""The YAML that the two trainers which learn values share."""

from typing import List, Optional, TypeVar

import attr
from mlagents.trainers.settings import HyperparamSettings, ScheduleType, TrainerSettings

from steadyhand.nn.settings import ValueSettings
from steadyhand_trainers.checks import Checks

LARGEST_BATCH = 8192

S = TypeVar("S", bound=ValueSettings)


@attr.s(auto_attribs=True)
class ValueHyperparameters(HyperparamSettings):
    demo_path: Optional[str] = None
    goal_indices: List[int] = attr.ib(factory=list)
    action_names: List[str] = attr.ib(factory=list)
    steps_per_update: Optional[float] = None
    batch_size: int = ValueSettings.batch_size
    buffer_size: int = ValueSettings.buffer_size
    learning_rate: float = ValueSettings.learning_rate
    learning_rate_schedule: ScheduleType = ScheduleType.LINEAR


def value_settings(kind: type[S], trainer: TrainerSettings, checks: Checks) -> S:
    """Settings of this kind, with the shared fields read and checked."""
    given, network, gamma = trainer.hyperparameters, trainer.network_settings, checks.reward.gamma
    horizon = trainer.time_horizon != attr.fields(TrainerSettings).time_horizon.default
    amounts = {name: getattr(given, name) for name in ("steps_per_update", "buffer_size", "learning_rate")}
    checks.unsupported({"network_settings.memory": network.memory, "time_horizon": horizon})
    checks.require(0 < gamma < 1, f"gamma is {gamma}. It must lie between 0 and 1.")
    checks.positive(**amounts)
    checks.between("batch_size", given.batch_size, 1, LARGEST_BATCH)
    return kind(
        goal_indices=tuple(given.goal_indices),
        max_steps=trainer.max_steps,
        batch_size=given.batch_size,
        anneal=given.learning_rate_schedule == ScheduleType.LINEAR,
        gamma=gamma,
        hidden_units=network.hidden_units,
        num_layers=network.num_layers,
        **amounts,
    )
