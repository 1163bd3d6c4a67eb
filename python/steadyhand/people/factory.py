"""A kind of simulated person, and the settings that may follow its name."""

import math
from collections.abc import Callable
from typing import NamedTuple

from steadyhand.errors import InputError
from steadyhand.people.person import Person


class Setting(NamedTuple):
    default: float
    least: float
    most: float


class Factory(NamedTuple):
    settings: dict[str, Setting]
    make: Callable[[dict[str, float]], Person]  # from the settings that were given, over their defaults
    bare: dict[str, float] | None = None  # used when none of its keys is given

    def person(self, name: str, text: str) -> Person:
        """`text` is like `gravity=0.4,delay=2`."""
        given = dict(self._setting(name, item) for item in text.split(",") if item.strip())
        if self.bare and not given.keys() & self.bare.keys():
            given |= self.bare
        return self.make({key: setting.default for key, setting in self.settings.items()} | given)

    def _setting(self, name: str, item: str) -> tuple[str, float]:
        key, _, text = (part.strip() for part in item.partition("="))
        if key not in self.settings:
            known = ", ".join(self.settings) or "none"
            raise InputError(f"The person {name} has no setting {key!r}. It has: {known}.")
        _, least, most = self.settings[key]
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            raise InputError(f"The person {name} has {key}={text}. Give a number from {least:g} to {most:g}.")
        return key, value
