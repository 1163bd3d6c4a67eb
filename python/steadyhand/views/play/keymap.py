"""Which keys give which actions, in a game that the window knows nothing about.

A key's name stands for a direction of `Push`, so a gamepad and the mouse give the same actions.
"""

from collections.abc import Sequence

from steadyhand.core.action_names import Control
from steadyhand.errors import InputError
from steadyhand.views.play.hands import SECOND_X, SECOND_Y, TRIGGER, Push, X, Y
from steadyhand.views.play.renderer import PUSHED

NONE = "none"
DIRECTIONS = {
    "left": (X, -1),
    "right": (X, 1),
    "up": (Y, 1),
    "down": (Y, -1),
    "j": (SECOND_X, -1),
    "l": (SECOND_X, 1),
    "i": (SECOND_Y, 1),
    "k": (SECOND_Y, -1),
    "space": (TRIGGER, 1),
}
# By an action's number of choices, with 0 for a continuous one: the keys that it takes if they are free.
USUAL = {
    0: ("left/right", "down/up", "j/l", "k/i", "none/space"),
    2: ("none/space", "none/up"),
    3: ("none/left/right", "none/up/down", "none/j/l", "none/i/k"),
    4: ("none/left/up/right",),
}


class Keymap:
    """`text` has an entry for each action, with commas between, and a key for each choice, with slashes.

    A continuous action's choices are −1 and 1. `none` is no key, and `left+up` is two at once.
    """

    def __init__(self, controls: Sequence[Control], text: str | None) -> None:
        entries = text.lower().replace(" ", "").split(",") if text else _usual(controls)
        self.controls, self.keys = controls, [entry.split("/") for entry in entries]
        if [len(keys) for keys in self.keys] != [len(control.options) or 2 for control in controls]:
            raise InputError(
                f"--keys is {text}, but this game needs the form {','.join(_usual(controls))}: an entry for "
                "each action, with a key for each choice, or for each end of a continuous action."
            )
        named = {part for keys in self.keys for key in keys if key != NONE for part in key.split("+")}
        if unknown := sorted(named - {*DIRECTIONS}):
            raise InputError(f"--keys names {unknown[0]!r}. Use {', '.join(DIRECTIONS)} or {NONE}.")

    def action(self, push: Push) -> list[float] | None:
        """None while a branch that has no choice for `none` is left alone."""
        action: list[float] = []
        for control, keys in zip(self.controls, self.keys, strict=True):
            amounts = [_amount(push, key) for key in keys]
            pushed = [n for n, amount in enumerate(amounts) if amount >= PUSHED]
            if not control.options:
                action.append(amounts[1] - amounts[0])
            elif pushed:
                action.append(max(pushed, key=lambda n: (keys[n].count("+"), amounts[n])))
            elif NONE in keys:
                action.append(keys.index(NONE))
            else:
                return None
        return action

    def __str__(self) -> str:
        """A line for each action that has keys."""
        lines = []
        for control, keys in zip(self.controls, self.keys, strict=True):
            meanings = zip(keys, control.options or "−+", strict=True)
            said = [key.title() + f" ({does})" * (does != key) for key, does in meanings if key != NONE]
            lines += [f"{control.name}: {', '.join(said)}"] if said else []
        return "\n".join(lines)


def _amount(push: Push, key: str) -> float:
    """How far it is pushed, from 0 to 1."""
    directions = [] if key == NONE else [DIRECTIONS[part] for part in key.split("+")]
    return min((max(0.0, sign * push[axis]) for axis, sign in directions), default=0.0)


def _usual(controls: Sequence[Control]) -> list[str]:
    """Keys are handed out in the actions' order, for as long as they last."""
    free, entries = list(DIRECTIONS), []
    for size in (len(control.options) for control in controls):
        wanted = (entry.split("/") for entry in USUAL.get(size, ()))
        spare = [NONE, *free, *[NONE] * (size or 1)][: size or 2]
        keys = next((keys for keys in wanted if {*keys} <= {NONE, *free}), spare)
        free = [key for key in free if key not in keys]
        entries.append("/".join(keys))
    return entries
