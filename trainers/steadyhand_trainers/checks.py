"""Checks of a behavior's settings that all trainer types share."""

import math
from collections.abc import Collection
from pathlib import Path, PureWindowsPath
from typing import Any

from mlagents.trainers.settings import RewardSignalSettings, RewardSignalType, TrainerSettings

from steadyhand.errors import InputError

MOST_UNITS, MOST_LAYERS, MOST_EPOCHS = 2048, 16, 1000
AGAINST_A_MODEL = (
    "Train it with mlagents-learn and {trainer} first. Then give the {others} that model and Behavior Type "
    "Inference Only, and train one agent {how}."
)


def word(text: str | None) -> str | None:
    """A choice as people type it."""
    return text.strip().lower() or None if text else None


def require_folder_name(behavior: str) -> None:
    """Its results go to a folder of that name."""
    path = PureWindowsPath(behavior)  # which takes both kinds of slash
    if path.root or Path(behavior).drive or ".." in path.parts or not path.name or "\0" in behavior:
        raise InputError(
            f"The behavior name {behavior!r} would put its results outside the run's folder. Rename it in "
            "the config and in Behavior Parameters."
        )


class Checks:
    """Gathers every problem, so that one run of the command names them all.

    `guided` says whether the trainer takes `behavioral_cloning` and the learned reward signals.
    """

    def __init__(self, behavior: str, trainer: TrainerSettings, guided: bool = False) -> None:
        self.behavior, self.trainer, self.problems = behavior, trainer, list[str]()
        network, signals = trainer.network_settings, trainer.reward_signals
        self.reward = signals.get(RewardSignalType.EXTRINSIC) or RewardSignalSettings()
        self.require(
            not trainer.self_play,
            f"{trainer.trainer_type} cannot honour self_play. "
            + AGAINST_A_MODEL.format(trainer="ppo", others="opponents", how="against them without self_play"),
        )
        self.positive(summary_freq=trainer.summary_freq, checkpoint_interval=trainer.checkpoint_interval)
        if not guided:
            self.positive(strength=self.reward.strength)
            self.unsupported(
                {
                    "behavioral_cloning": trainer.behavioral_cloning,
                    "reward_signals other than extrinsic": list(signals) != [RewardSignalType.EXTRINSIC],
                }
            )
        only_clones = trainer.max_steps == 0 and getattr(trainer.hyperparameters, "cloned_actions", None)
        self.positive(max_steps=None if only_clones else trainer.max_steps)
        self.between("hidden_units", network.hidden_units, 1, MOST_UNITS)
        self.between("num_layers", network.num_layers, 1, MOST_LAYERS)

    def require(self, holds: Any, problem: str) -> None:
        if not holds:
            self.problems.append(problem)

    def unsupported(self, used: dict[str, Any]) -> None:
        for name, value in used.items():
            self.require(not value, f"{self.trainer.trainer_type} cannot honour {name}. Remove it.")

    def positive(self, **values: float | None) -> None:
        for name, value in values.items():
            self.require(value is None or 0 < value < math.inf, f"{name} is {value}. It must be above 0.")

    def between(self, name: str, value: float, least: float, most: float) -> None:
        self.require(least <= value <= most, f"{name} is {value}. Use {least} to {most}.")

    def choice(self, name: str, text: str | None, known: Collection[str]) -> None:
        self.require(text in known, f"{name} is {text!r}. Use {' or '.join(known)}.")

    def recordings(self, path: str | None) -> None:
        self.require(
            path, "demo_path is missing. Under hyperparameters, name a .demo file or a folder of them."
        )

    def lines(self) -> list[str]:
        return [f"In the config for {self.behavior}: {problem}" for problem in self.problems]

    def finish(self) -> None:
        if self.problems:
            raise InputError("\n".join(self.lines()))
