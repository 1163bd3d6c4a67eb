"""A config file and command-line flags as ML-Agents' own RunOptions, for `steadyhand train`."""

from pathlib import Path
from typing import Any

import attr
import yaml
from mlagents.plugins.trainer_type import register_trainer_plugins
from mlagents.trainers.directory_utils import setup_init_path, validate_existing_directories
from mlagents.trainers.exception import TrainerConfigError, TrainerError
from mlagents.trainers.settings import RunOptions
from mlagents_envs import logging_util

from steadyhand.errors import InputError
from steadyhand_trainers.settings import TRAINER_TYPES


def read_options(path: Path, flags: dict[str, dict[str, Any]]) -> RunOptions:
    """`flags` go over the file's sections, where they are not None."""
    register_trainer_plugins()
    try:
        config = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}. Check the path.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(config, dict) or not config.get("behaviors"):
        raise InputError(
            f"{path} has no `behaviors` section. Add one, with the name from Behavior Parameters."
        )
    if unknown := [key for key in config if key not in attr.fields_dict(RunOptions)]:
        raise InputError(f"{path} has the unknown section {unknown[0]}. Check its spelling and indentation.")
    try:
        for section, values in flags.items():
            config[section] = (config.get(section) or {}) | {k: v for k, v in values.items() if v is not None}
        options = RunOptions.from_dict(config)
    except (TrainerConfigError, TrainerError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} cannot be used: {error}") from None

    for name, trainer in options.behaviors.items():
        if trainer.trainer_type not in TRAINER_TYPES:
            raise InputError(
                f"{path} trains {name} with {trainer.trainer_type}. Use mlagents-learn for stock trainers."
            )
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
