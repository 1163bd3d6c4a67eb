"""The YAML of `split_ppo`: stock PPO's, and the split."""

from dataclasses import replace
from typing import List

import attr
from mlagents.trainers.settings import TrainerSettings

from steadyhand.split.settings import ORDERS, Settings
from steadyhand_trainers.checks import Checks, word
from steadyhand_trainers.on_policy import PPOHyperparameters, ppo_settings


@attr.s(auto_attribs=True)
class Hyperparameters(PPOHyperparameters):
    cloned_actions: List[int] = attr.ib(factory=list)
    order: str = Settings.order
    initial_log_std: float = Settings.initial_log_std


def read(trainer: TrainerSettings, checks: Checks) -> Settings:
    given = trainer.hyperparameters
    settings = replace(
        ppo_settings(Settings, trainer, checks),
        cloned_actions=tuple(sorted(set(given.cloned_actions))),
        order=word(given.order) or "",
        initial_log_std=given.initial_log_std,
    )
    checks.between("initial_log_std", given.initial_log_std, -10, 2)
    checks.choice("order", settings.order, ORDERS)
    if given.cloned_actions:
        checks.recordings(given.demo_path)
        checks.require(min(given.cloned_actions) >= 0, "cloned_actions has a negative index. Count from 0.")
    else:
        checks.require(not given.demo_path, "demo_path needs cloned_actions, such as [3, 4]. Add it.")
    return settings
