"""Ranges in a config, and settings drawn from them."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scipy.stats import qmc

KINDS = ("choice", "uniform", "log_uniform", "integer")
DRAWS = 13  # as a power of two


@dataclass(frozen=True)
class Range:
    keys: tuple[str, ...]  # where it stands under the behavior
    kind: str
    values: list

    @property
    def name(self) -> str:
        return ".".join(self.keys)

    def at(self, share: float) -> Any:
        """From 0 to just under 1. Real numbers get three digits, so that people can read them."""
        if self.kind == "choice":
            return self.values[int(share * len(self.values))]
        low, high = self.values
        if self.kind == "integer":
            return int(low) + int(share * (high - low + 1))
        value = low + share * (high - low) if self.kind == "uniform" else low * (high / low) ** share
        digits = 2 - math.floor(math.log10(min(abs(value) or high - low, high - low)))
        return min(max(round(value, digits), low), high)


def find_ranges(settings: dict, keys: tuple[str, ...] = ()) -> Iterator[Range]:
    """Raises ValueError for one that makes no sense."""
    for key, value in settings.items():
        if not isinstance(value, dict):
            continue
        kinds = {str(name).lower().replace("loguniform", "log_uniform"): v for name, v in value.items()}
        if not kinds.keys() & KINDS:
            yield from find_ranges(value, (*keys, key))
        elif len(kinds) > 1:
            raise ValueError(f"{key} has {' and '.join(kinds)}. Give one kind of range, and nothing else.")
        else:
            yield _range((*keys, key), *kinds.popitem())


def _range(keys: tuple[str, ...], kind: str, values: Any) -> Range:
    problem = f"{keys[-1]} has {kind}: {values}."
    if kind == "choice":
        if not isinstance(values, list) or not values:
            raise ValueError(f"{problem} Give a list, such as [32, 64].")
        return Range(keys, kind, values)
    try:
        low, high = map(float, values if isinstance(values, list) else ())  # YAML reads 1e-4 as text
    except (TypeError, ValueError):
        raise ValueError(f"{problem} Give two numbers, such as [0.1, 0.5].") from None
    if not (low < high and math.isfinite(high - low)):
        raise ValueError(f"{problem} Give the lower end, then the higher.")
    if kind == "log_uniform" and low <= 0:
        raise ValueError(f"{problem} Both ends must be above 0.")
    if kind == "integer" and (low % 1 or high % 1):
        raise ValueError(f"{problem} Give whole numbers.")
    return Range(keys, kind, [low, high])


def draw(ranges: list[Range], count: int) -> list[dict[str, Any]]:
    """Up to `count` different settings, spread evenly by a Sobol sequence. A larger count begins the same."""
    drawn: dict[str, dict[str, Any]] = {}
    for point in qmc.Sobol(len(ranges), seed=0).random_base2(DRAWS).tolist():
        values = {each.name: each.at(share) for each, share in zip(ranges, point, strict=True)}
        drawn[repr(values)] = values
        if len(drawn) == count:
            break
    return list(drawn.values())


def filled(settings: dict, ranges: list[Range], values: dict[str, Any]) -> dict:
    settings = copy.deepcopy(settings)
    for each in ranges:
        section = settings
        for key in each.keys[:-1]:
            section = section[key]
        section[each.keys[-1]] = copy.deepcopy(values[each.name])
    return settings
