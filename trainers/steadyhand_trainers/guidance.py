"""ML-Agents' `reward_signals` and `behavioral_cloning`, for the trainers that use PPO."""

import math
from dataclasses import replace
from typing import TypeVar

import attr
from mlagents.trainers.settings import (
    BehavioralCloningSettings,
    RewardSignalSettings,
    RewardSignalType,
    TrainerSettings,
)

from steadyhand.nn.settings import CloningSettings, NetworkSettings, PPOSettings, SignalSettings
from steadyhand_trainers.checks import MOST_EPOCHS, MOST_LAYERS, MOST_UNITS, Checks

S = TypeVar("S", bound=PPOSettings)


def with_guidance(settings: S, trainer: TrainerSettings, checks: Checks) -> S:
    """The settings with those two sections, checked. What has a strength of 0 is left out."""
    given = {kind.value: signal for kind, signal in trainer.reward_signals.items()}
    for name, signal in given.items():
        _not_negative(f"{name}.strength", signal.strength, checks)
    extrinsic = given.pop(RewardSignalType.EXTRINSIC.value, None)
    strength = extrinsic.strength if extrinsic else 0.0
    signals = tuple(_signal(name, given[name], checks) for name in sorted(given) if given[name].strength > 0)
    checks.require(strength or signals, "reward_signals has no signal with a strength above 0. Add one.")
    cloning = _cloning(trainer.behavioral_cloning, checks) if trainer.behavioral_cloning else None
    return replace(
        settings,
        strength=strength if signals else 1.0,  # alone, its scale makes no difference
        signals=signals,
        behavioral_cloning=cloning if cloning and cloning.strength else None,
    )


def _not_negative(name: str, value: float, checks: Checks) -> None:
    checks.require(0 <= value < math.inf, f"{name} is {value}. It must be 0 or more.")


def _check_path(section: str, path: str, checks: Checks) -> None:
    """ML-Agents reads an empty value as the text None."""
    checks.require(
        path.strip() not in ("", "None"),
        f"{section}.demo_path is empty. Name a .demo file or a folder of them.",
    )


def _signal(name: str, given: RewardSignalSettings, checks: Checks) -> SignalSettings:
    """As in ML-Agents, a signal's network has no memory."""
    network, gail = given.network_settings, {}
    units = network.hidden_units if isinstance(network.hidden_units, int) else given.encoding_size  # as typed
    checks.positive(**{f"{name}.learning_rate": given.learning_rate})
    checks.between(f"{name}.gamma", given.gamma, 0, 1)
    checks.between(f"{name}.hidden_units", units or 0, 1, MOST_UNITS)
    checks.between(f"{name}.num_layers", network.num_layers, 1, MOST_LAYERS)
    if name == "gail":
        gail = {key: getattr(given, key) for key in ("demo_path", "use_actions", "use_vail")}
        _check_path(name, given.demo_path, checks)
    shape = NetworkSettings(
        units, network.num_layers, normalize=network.normalize, vis_encode_type=network.vis_encode_type.value
    )
    return SignalSettings(name, given.strength, given.gamma, given.learning_rate, shape, **gail)


def _cloning(given: BehavioralCloningSettings, checks: Checks) -> CloningSettings:
    _check_path("behavioral_cloning", given.demo_path, checks)
    for name in ("strength", "steps", "samples_per_update", "batch_size"):
        _not_negative(f"behavioral_cloning.{name}", getattr(given, name) or 0, checks)
    checks.between("behavioral_cloning.num_epoch", given.num_epoch or 1, 1, MOST_EPOCHS)
    return CloningSettings(**attr.asdict(given))
