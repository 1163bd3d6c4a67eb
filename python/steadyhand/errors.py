"""The errors that users are meant to read."""

from collections.abc import Iterable


class InputError(Exception):
    """Something the user gave us is wrong. The message names the file, the cause and the fix."""


class Disconnected(Exception):
    """The other end of the wire stopped, quit or fell silent."""


class Stopped(Disconnected):
    """Someone stopped the scene."""


def never_sent(unsent: Iterable[str], sent: Iterable[str]) -> str:
    return (
        f"The scene never sent {', '.join(unsent)}, which has no model; it sent {', '.join(sent)}. Check "
        "Behavior Name and Behavior Type in Behavior Parameters, or take the behavior out of the config."
    )
