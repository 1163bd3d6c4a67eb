"""A config file and command-line flags as ML-Agents' own RunOptions, and as the batched driver."""

import random
from pathlib import Path
from typing import Any

import torch
from mlagents.trainers.directory_utils import setup_init_path, validate_existing_directories
from mlagents.trainers.exception import TrainerError
from mlagents.trainers.settings import RunOptions
from mlagents_envs import logging_util

from steadyhand.errors import InputError
from steadyhand.training.driver import Driver
from steadyhand_trainers.config_file import read_config, with_flags
from steadyhand_trainers.problems import checked_options
from steadyhand_trainers.settings import make_plan

__all__ = ["check_config", "make_driver", "read_config", "read_options"]


def check_config(config: dict[str, Any], source: str) -> None:
    """All that can be checked without the scene and the recordings."""
    checked_options(config, source)


def read_options(config: dict[str, Any], source: str, flags: dict[str, dict[str, Any]]) -> RunOptions:
    """`flags` go over the config's sections, where they are not None."""
    options = checked_options(with_flags(config, flags), source)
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
