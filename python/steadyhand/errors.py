"""The errors that users are meant to read."""


class InputError(Exception):
    """Something the user gave us is wrong. The message names the file, the cause and the fix."""


class Disconnected(Exception):
    """The other end of the wire stopped, quit or fell silent."""


class Stopped(Disconnected):
    """Someone stopped the scene."""
