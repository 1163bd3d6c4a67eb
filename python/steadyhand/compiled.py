"""numba, for loops that would take dozens of small array calls. Import it late: that takes half a second."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """It is compiled on first use, kept on disk if there is a place for it, and lets other threads run."""
    njit = partial(numba.njit, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    try:
        return njit(cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return njit(cache=False)(function)
