"""Names for a behavior's actions, for reports and the play window."""

from collections.abc import Sequence
from typing import NamedTuple

from steadyhand.errors import InputError


class Control(NamedTuple):
    name: str
    options: tuple[str, ...] = ()  # none for a continuous action

    def at(self, value: float) -> str:
        return self.options[int(value)] if self.options else f"{value:g}"


def name_controls(continuous: int, branches: Sequence[int], names: Sequence[str] = ()) -> tuple[Control, ...]:
    """From one text for each action: `steer`, or for a branch `steer=none/left/right`. With none, numbers."""
    sizes = [0] * continuous + list(branches)
    names = names or [f"action {index}" for index in range(len(sizes))]
    if isinstance(names, str) or len(names) != len(sizes):
        raise InputError(
            f"action_names is {names!r}, but there are {continuous} continuous actions and {len(branches)} "
            "branches. Give a list with one name for each, such as [gas, steer=none/left/right]."
        )
    return tuple(map(_control, map(str, names), sizes))


def _control(text: str, size: int) -> Control:
    name, _, listed = map(str.strip, text.partition("="))
    options = tuple(map(str.strip, listed.split("/"))) if listed else tuple(map(str, range(size)))
    if len(options) != size:
        has = f"has {size} choices" if size else "is continuous, and takes only a name"
        raise InputError(f"action_names gives {len(options)} choices for {name}, but that action {has}.")
    return Control(name, options)
