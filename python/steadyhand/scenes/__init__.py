"""The bundled scenes, and the types that describe any scene."""

from importlib import import_module
from typing import TYPE_CHECKING

from steadyhand.errors import InputError

if TYPE_CHECKING:
    from steadyhand.scenes.scene import Scene

SCENES = ("lander",)


def find_scene(name: str) -> "Scene":
    """Imports on demand, so that reading a recording does not wait for torch."""
    if name.lower() not in SCENES:
        raise InputError(f"There is no bundled scene named {name!r}. Choose from: {', '.join(SCENES)}.")
    return getattr(import_module(f"{__name__}.{name.lower()}"), name.capitalize())()
