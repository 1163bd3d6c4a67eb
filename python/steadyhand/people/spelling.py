"""Telling a person's name from a path to their recordings."""

from pathlib import Path

from steadyhand.importing import names_callable


def is_recording(person: str) -> bool:
    if names_callable(person):
        return False
    return person.lower().endswith(".demo") or "/" in person or "\\" in person or Path(person).is_dir()


def spelled(person: str) -> str:
    """A path as it is, and a name in lower case with no spaces."""
    return person if is_recording(person) else "".join(person.lower().split())
