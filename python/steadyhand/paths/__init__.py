"""Routes that take a given time: travel-time inverse reinforcement learning. docs/paths.md has examples."""

from importlib import import_module
from typing import Any

_HOMES = {
    "read_tracks": "tracks",
    "fit": "fitting",
    "PathModel": "model",
    "predict": "routes",
    "fill": "gaps",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Imports on demand, so that reading tracks or a config does not wait for numba."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
