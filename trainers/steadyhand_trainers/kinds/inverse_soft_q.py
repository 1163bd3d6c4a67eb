"""The YAML of `inverse_soft_q`."""

from dataclasses import replace
from typing import Optional

import attr
from mlagents.trainers.settings import TrainerSettings

from steadyhand.beliefs.settings import CALIBRATIONS, METHODS, TRANSFERS, Settings
from steadyhand.scenes import GOAL_SCENES
from steadyhand_trainers.checks import Checks, word
from steadyhand_trainers.off_policy import ValueHyperparameters, value_settings


@attr.s(auto_attribs=True)
class Hyperparameters(ValueHyperparameters):
    scene: Optional[str] = None
    calibrate: str = Settings.calibrate
    method: str = Settings.method
    transfer: str = Settings.transfer
    penalty_updates: int = Settings.penalty_updates


def read(trainer: TrainerSettings, checks: Checks) -> Settings:
    given = trainer.hyperparameters
    settings = replace(
        value_settings(Settings, trainer, checks),
        scene=word(given.scene),
        calibrate=word(given.calibrate) or "",
        method=word(given.method) or "",
        transfer=word(given.transfer) or "",
        penalty_updates=given.penalty_updates,
    )
    checks.unsupported(
        {
            "goal_indices together with scene": settings.scene and given.goal_indices,
            "buffer_size together with scene": settings.scene and given.buffer_size != Settings.buffer_size,
        }
    )
    checks.positive(penalty_updates=given.penalty_updates)
    checks.choice("method", settings.method, METHODS)
    checks.choice("transfer", settings.transfer, TRANSFERS)
    checks.choice("scene", settings.scene or GOAL_SCENES[0], GOAL_SCENES)
    checks.choice("calibrate", settings.calibrate, CALIBRATIONS)
    if settings.calibrate == "online":
        _check_online(settings, given, checks)
    else:
        checks.recordings(given.demo_path)
    if settings.tabular:
        _check_tabular(settings, checks)
    return settings


def _changed(settings: Settings, *names: str) -> list[str]:
    return [name for name in names if getattr(settings, name) != getattr(Settings, name)]


def _check_online(settings: Settings, given: Hyperparameters, checks: Checks) -> None:
    unused = ["demo_path"] * bool(given.demo_path) + _changed(
        settings, "method", "transfer", "penalty_updates"
    )
    checks.unsupported({f"{name} together with calibrate: online": True for name in unused})


def _check_tabular(settings: Settings, checks: Checks) -> None:
    """Tables need no network and no training."""
    unused = _changed(settings, "calibrate", "method", "steps_per_update", "penalty_updates", "batch_size")
    unused += _changed(settings, "learning_rate", "hidden_units", "num_layers")
    unused += ["transfer: goal"] * (settings.transfer == "goal")
    unused += ["learning_rate_schedule"] * (not settings.anneal)
    checks.unsupported({f"{name} together with scene: gridworld": True for name in unused})
