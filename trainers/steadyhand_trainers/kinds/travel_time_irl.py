"""The YAML of `travel_time_irl`."""

from typing import List, Optional

import attr
from mlagents.trainers.settings import (
    HyperparamSettings,
    NetworkSettings,
    RewardSignalSettings,
    TrainerSettings,
)

from steadyhand.paths.walking_settings import Settings
from steadyhand_trainers.checks import Checks

LEAST_BUFFER, LARGEST_BUFFER = 1000, 5_000_000


@attr.s(auto_attribs=True)
class Hyperparameters(HyperparamSettings):
    demo_path: Optional[str] = None
    position_indices: List[int] = attr.ib(factory=lambda: list(Settings.position_indices))
    time_index: int = Settings.time_index
    goal_indices: List[int] = attr.ib(factory=list)
    cell_size: Optional[float] = None
    buffer_size: int = Settings.buffer_size


def read(trainer: TrainerSettings, checks: Checks) -> Settings:
    given, plain = trainer.hyperparameters, Hyperparameters()
    checks.unsupported(  # there is no network, no gradient descent and no use for the scene's reward
        {
            "network_settings": trainer.network_settings != NetworkSettings(),
            "reward_signals": checks.reward != RewardSignalSettings(),
            "time_horizon": trainer.time_horizon != attr.fields(TrainerSettings).time_horizon.default,
            **{
                name: getattr(given, name) != getattr(plain, name)
                for name in ("batch_size", "learning_rate", "learning_rate_schedule")
            },
        }
    )
    named = [*given.position_indices, given.time_index]
    checks.require(
        len(named) == len(set(named)) == 3 and min(named) >= 0,
        "position_indices must name two values of the state, and time_index a third, counted from 0.",
    )
    checks.positive(cell_size=given.cell_size)
    checks.between("buffer_size", given.buffer_size, LEAST_BUFFER, LARGEST_BUFFER)
    checks.recordings(given.demo_path)
    return Settings(
        trainer.max_steps,
        tuple(given.position_indices),
        given.time_index,
        tuple(given.goal_indices),
        given.cell_size,
        given.buffer_size,
    )
