"""A config file and command-line flags as ML-Agents' own RunOptions, and as the batched driver."""

import copy
import random
from pathlib import Path
from typing import Any

import attr
import torch
from mlagents.plugins.trainer_type import register_trainer_plugins
from mlagents.trainers.directory_utils import setup_init_path, validate_existing_directories
from mlagents.trainers.exception import TrainerConfigError, TrainerError
from mlagents.trainers.settings import RunOptions
from mlagents_envs import logging_util

from steadyhand.errors import InputError
from steadyhand.training.driver import Driver
from steadyhand_trainers.checks import require_folder_name
from steadyhand_trainers.config_file import culprit, read_config
from steadyhand_trainers.settings import TRAINER_TYPES, make_plan, read_settings

__all__ = ["check_config", "make_driver", "read_config", "read_options"]
UNNAMED = (ValueError, TypeError, AttributeError, LookupError, ArithmeticError)  # faults that name no key


def _structured(config: dict[str, Any], source: str, flags: dict[str, dict[str, Any]]) -> RunOptions:
    register_trainer_plugins()
    if "tune" in config:
        raise InputError(f"{source} is a sweep. Run it with steadyhand tune.")
    if unknown := [key for key in config if key not in attr.fields_dict(RunOptions)]:
        raise InputError(
            f"{source} has the unknown section {unknown[0]}. Check its spelling and indentation."
        )

    def structure(config: dict[str, Any]) -> RunOptions:
        config = copy.deepcopy(config)
        for section, values in flags.items():
            config[section] = (config.get(section) or {}) | {k: v for k, v in values.items() if v is not None}
        return RunOptions.from_dict(config)

    def fault(config: dict[str, Any]) -> str:
        try:
            structure(config)
        except (TrainerConfigError, TrainerError, *UNNAMED) as error:
            return repr(error)
        return ""

    try:
        options = structure(config)
    except (TrainerConfigError, TrainerError) as error:
        raise InputError(f"{source} cannot be used: {error}") from None
    except UNNAMED as error:
        fix = (
            "Write a list, as in [0, 1]"
            if "not iterable" in str(error)
            else "Check its value and indentation"
        )
        raise InputError(f"{source} cannot use {culprit(config, fault)} ({error}). {fix}.") from None
    for name, trainer in options.behaviors.items():
        require_folder_name(str(name))
        if trainer.trainer_type not in TRAINER_TYPES:
            raise InputError(
                f"{source} trains {name} with {trainer.trainer_type}. Use mlagents-learn for stock trainers."
            )
    return options


def check_config(config: dict[str, Any], source: str) -> None:
    """All that can be checked without the scene and the recordings."""
    for name, trainer in _structured(config, source, {}).behaviors.items():
        read_settings(name, trainer)


def read_options(config: dict[str, Any], source: str, flags: dict[str, dict[str, Any]]) -> RunOptions:
    """`flags` go over the config's sections, where they are not None."""
    options = _structured(config, source, flags)
    run = options.checkpoint_settings
    if run.resume and run.initialize_from:
        if flags["checkpoint_settings"]["initialize_from"] and not flags["checkpoint_settings"]["resume"]:
            run.resume = False
        else:
            run.initialize_from = None
    try:
        validate_existing_directories(run.write_path, run.resume, run.force, run.maybe_init_path)
        if run.maybe_init_path:
            setup_init_path(options.behaviors, run.maybe_init_path)
    except TrainerError as error:
        raise InputError(f"{run.write_path}: {error}") from None
    logging_util.set_log_level(logging_util.DEBUG if options.debug else logging_util.INFO)
    return options


def make_driver(options: RunOptions) -> Driver:
    run, device = options.checkpoint_settings, options.torch_settings.device or "cpu"
    seed = random.randrange(10_000) if options.env_settings.seed == -1 else options.env_settings.seed
    plans = {
        name: make_plan(Path(run.write_path, name), trainer, seed, run.resume, run.inference, device)
        for name, trainer in options.behaviors.items()
    }
    _use(next(iter(plans.values())).device)
    return Driver(options, plans, seed)


def _use(device: str) -> None:
    """Importing ML-Agents has made CUDA the default wherever there is one."""
    gpus = [f"cuda:{i}" for i in range(torch.cuda.device_count())] if device != "cpu" else []
    if device not in ["cpu", *gpus] and not (gpus and device == "cuda"):
        raise InputError(f"torch finds no device {device} on this machine. Remove --torch-device.")
    torch.set_default_device(None if device == "cpu" else device)
