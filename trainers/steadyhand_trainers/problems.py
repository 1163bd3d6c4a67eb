"""A config as ML-Agents' own RunOptions, or one error that lists all that is wrong with it.

ML-Agents stops at the first bad key, and often does not name it. So a config that it refuses is rebuilt key
by key: each key that it will not take is a problem, and what is left goes on to our own checks.
"""

import copy
import difflib
import logging
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

import attr
from mlagents.plugins import all_trainer_settings
from mlagents.plugins.trainer_type import register_trainer_plugins
from mlagents.trainers import settings as stock
from mlagents.trainers.exception import TrainerConfigError, TrainerError
from mlagents.trainers.settings import RunOptions, TrainerSettings

from steadyhand.errors import InputError
from steadyhand_trainers.checks import AGAINST_A_MODEL, require_folder_name
from steadyhand_trainers.settings import TRAINER_TYPES, checked

FAULTS = (
    TrainerConfigError,
    TrainerError,
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    ArithmeticError,
)
ESSENTIAL = ("trainer_type", "demo_path", "sequence_length")  # a section may not stand without them
FIRST = ("default_settings", "trainer_type", "hyperparameters", "env_path")  # what other keys are read by
DEEPEST, MOST_PROBLEMS = 7, 50

Keys = tuple[Any, ...]

log = logging.getLogger("steadyhand.config")


def checked_options(config: dict[str, Any], source: str, stock_trainers: bool = False) -> RunOptions:
    """`stock_trainers` says whether ML-Agents' own trainers may have some of the behaviors."""
    register_trainer_plugins()
    if "tune" in config:
        raise InputError(f"{source} is a sweep. Run it with steadyhand tune.")
    usable: dict[str, Any] = {}
    refused = dict(_admit(usable, config, ()))
    options = _structure(usable, quiet=stock_trainers)
    problems = [
        f"{source} {_explain(keys, reduce(getitem, keys, config), why, options)}"
        for keys, why in refused.items()
    ]
    problems += [f"{source} {problem}" for problem in _misread(usable, options, (), source)]
    for name, trainer in options.behaviors.items():
        if trainer.trainer_type in TRAINER_TYPES:
            dropped = {str(keys[-1]) for keys in refused if keys[0] != "behaviors" or keys[1:2] == (name,)}
            problems += _own_problems(str(name), trainer, dropped)
        elif not stock_trainers:
            problems.append(f"{source} trains {name} with {trainer.trainer_type}. {_instead(trainer)}")
    if problems:
        raise InputError("\n".join(problems[:MOST_PROBLEMS]))
    return options


def _structure(config: dict[str, Any], quiet: bool = True) -> RunOptions:
    if unknown := [key for key in config if key not in attr.fields_dict(RunOptions)]:
        raise TrainerConfigError(f"The option {unknown[0]} is invalid.")
    TrainerSettings.default_override = None  # or an earlier config's default_settings would stay
    stock.logger.disabled = quiet
    try:
        return RunOptions.from_dict(copy.deepcopy(config))
    finally:
        stock.logger.disabled = False


def _admit(usable: dict[str, Any], given: dict[Any, Any], parents: Keys) -> Iterator[tuple[Keys, Exception]]:
    """Copy what ML-Agents takes of one section into `usable`, and give what it does not, with the reason."""
    section = reduce(getitem, parents, usable)

    def fault(key: Any, value: Any) -> Exception | None:
        section[key] = value
        try:
            _structure(usable)
        except (*FAULTS, RecursionError) as error:
            del section[key]
            return error
        return None

    for key in sorted(given, key=lambda key: FIRST.index(key) if key in FIRST else len(FIRST)):
        value, keys = given[key], (*parents, key)
        if not (error := fault(key, value)):
            continue
        divisible = isinstance(value, dict) and len(keys) < DEEPEST and parents != ("environment_parameters",)
        if divisible and not (error := fault(key, {k: value[k] for k in ESSENTIAL if k in value})):
            yield from _admit(usable, value, keys)
        else:
            yield keys, error


def _explain(keys: Keys, value: Any, error: Exception, options: RunOptions) -> str:
    name, said = ".".join(map(str, keys)), str(error).strip().rstrip(".")
    if said.startswith(f"The option {keys[-1]} "):
        if len(keys) == 1:
            return f"has the unknown section {name}. Check its spelling and indentation."
        return f"has {name}, {_no_such_setting(keys, options)}"
    if "Invalid trainer type" in said:
        return f"gives {name} the trainer_type {value['trainer_type']!r}. Use {', '.join(TRAINER_TYPES)}."
    if said.endswith("argument: 'demo_path'"):
        return f"has no demo_path under {name}. Name a .demo file or a folder of them."
    if value is None:
        return f"has nothing under {name}. Give it a value, or remove it."
    shown = "" if isinstance(value, dict) else f": {value!r:.60}"
    fix = "Write a list, as in [0, 1]" if "not iterable" in said else "Check its value and indentation"
    return f"cannot use {name}{shown} ({said:.200}). {fix}."


def _no_such_setting(keys: Keys, options: RunOptions) -> str:
    if keys[-2] != "hyperparameters":
        return "which is no setting there. Check its spelling and indentation."
    trainer = options.behaviors[keys[1]] if keys[0] == "behaviors" else options.default_settings
    known = attr.fields_dict(all_trainer_settings[trainer.trainer_type])
    near = difflib.get_close_matches(str(keys[-1]), known, 1, 0.85)
    return f"which {trainer.trainer_type} does not take. " + (f"Write {near[0]}." if near else "Remove it.")


def _misread(given: Any, read: Any, keys: Keys, source: str) -> Iterator[str]:
    """What ML-Agents takes without a word, and not as it was meant. A key that it ignores gets a warning."""
    name = ".".join(map(str, keys))
    if isinstance(read, bool) and isinstance(given, str) and read and given.strip().lower() != "true":
        yield f"has {name}: {given!r}, which would count as true. Write true or false, without quotes."
    elif isinstance(read, list) and isinstance(given, str | dict):
        yield f"cannot use {name}: {given!r:.60}. Write a list, as in [0, 1]."
    elif isinstance(given, dict) and keys[:1] != ("environment_parameters",):
        if isinstance(read, dict):
            parts = {str(getattr(key, "value", key)): part for key, part in read.items()}
        else:
            parts = (
                attr.asdict(read, recurse=False) if attr.has(type(read)) else dict.fromkeys(map(str, given))
            )
        for key, value in given.items():
            if str(key) in parts:
                yield from _misread(value, parts[str(key)], (*keys, key), source)
            elif key != "framework":
                log.warning("%s has %s.%s, which is no setting and has no effect.", source, name, key)


def _own_problems(behavior: str, trainer: TrainerSettings, dropped: set[str]) -> list[str]:
    """A key that was `dropped` has its default now, of which the user need not hear."""
    _, checks = checked(behavior, trainer)
    checks.problems = [problem for problem in checks.problems if problem.split()[0] not in dropped]
    try:
        require_folder_name(behavior)
    except InputError as error:
        return [str(error), *checks.lines()]
    return checks.lines()


def _instead(trainer: TrainerSettings) -> str:
    if trainer.trainer_type == "poca":
        how = "among them with split_ppo or assist, under a Behavior Name of its own"
        return "Steadyhand does not train teams. " + AGAINST_A_MODEL.format(
            trainer="poca", others="others", how=how
        )
    return "Set trainer_type to assist or split_ppo, or use mlagents-learn for stock trainers."
