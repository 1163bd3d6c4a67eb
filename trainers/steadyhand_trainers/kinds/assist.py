"""The YAML of `assist`: stock PPO's, with which it learns the task, and what it may change."""

from dataclasses import replace
from typing import List, Optional

import attr
from mlagents.trainers.settings import ScheduleType, TrainerSettings

from steadyhand.assist.settings import Settings
from steadyhand_trainers.checks import Checks
from steadyhand_trainers.on_policy import PPOHyperparameters, ppo_settings


@attr.s(auto_attribs=True)
class Hyperparameters(PPOHyperparameters):
    belief: Optional[str] = None
    goal_indices: List[int] = attr.ib(factory=list)
    action_names: List[str] = attr.ib(factory=list)
    assisted_actions: Optional[List[int]] = None
    max_override: Optional[float] = None
    max_correction: Optional[float] = None
    buffer_size: int = Settings.buffer_size
    learning_rate: float = Settings.learning_rate
    beta: float = Settings.beta
    lambd: float = Settings.lambd
    beta_schedule: Optional[ScheduleType] = ScheduleType.CONSTANT
    epsilon_schedule: Optional[ScheduleType] = ScheduleType.CONSTANT


def read(trainer: TrainerSettings, checks: Checks) -> Settings:
    given = trainer.hyperparameters
    actions, share = given.assisted_actions, given.max_override
    checks.require(
        actions != [], "assisted_actions is empty. Name an action, or remove it to assist them all."
    )
    checks.require(
        share is None or 0 < share <= 1,
        f"max_override is {share}. Give a share above 0 and up to 1, such as 0.15.",
    )
    checks.positive(max_correction=given.max_correction)
    return replace(
        ppo_settings(Settings, trainer, checks),
        belief=given.belief,
        goal_indices=tuple(given.goal_indices),
        assisted_actions=tuple(actions) if actions else None,
        max_override=share,
        max_correction=given.max_correction,
    )
