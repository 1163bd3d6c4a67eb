"""Checking a config as mlagents-learn starts, before ML-Agents reads it and before anyone presses Play."""

import re
import sys
from argparse import Namespace
from pathlib import Path

from mlagents.trainers.cli_utils import StoreConfigFile, load_config
from mlagents.trainers.exception import TrainerConfigError
from mlagents.trainers.settings import RunOptions
from yaml import YAMLError

from steadyhand.errors import InputError
from steadyhand.logs import show_logs
from steadyhand_trainers.settings import TRAINER_TYPES

OURS = re.compile(rf"(?m)^[^#\n]*trainer_type\W+({'|'.join(TRAINER_TYPES)})\b")

_stock_reader = RunOptions.from_argparse


def check_configs_at_launch() -> None:
    """ML-Agents gives a plug-in no say before it reads the config, so its reader is wrapped.

    A config that names none of our trainers goes through untouched.
    """
    RunOptions.from_argparse = staticmethod(_read)


def _read(arguments: Namespace) -> RunOptions:
    path = getattr(StoreConfigFile, "trainer_config_path", None)
    if path and _is_ours(Path(path)):
        try:
            _check(Path(path), arguments.env_path)
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            raise SystemExit(2) from None
    return _stock_reader(arguments)


def _is_ours(path: Path) -> bool:
    """By its text alone, which may not be valid YAML. UTF-16 is ASCII with zeros between."""
    try:
        return path.is_file() and bool(OURS.search(path.read_bytes().replace(b"\0", b"").decode("latin-1")))
    except OSError:
        return False


def _check(path: Path, build: str | None) -> None:
    """`build` is the one flag on which it depends whether a config is valid."""
    from steadyhand_trainers.config_file import read_yaml, with_flags
    from steadyhand_trainers.problems import checked_options

    show_logs()
    if not isinstance(config := read_yaml(path), dict):
        raise InputError(
            f"{path} has no `behaviors` section. Add one, with the name from Behavior Parameters."
        )
    checked_options(with_flags(config, {"env_settings": {"env_path": build}}), str(path), stock_trainers=True)
    try:
        same = repr(load_config(str(path))) == repr(config)
    except (TrainerConfigError, YAMLError):
        same = False
    if not same:
        raise InputError(
            f"mlagents-learn cannot read {path} as it is saved. Save it as UTF-8 with plain spaces, or use "
            "steadyhand train."
        )
