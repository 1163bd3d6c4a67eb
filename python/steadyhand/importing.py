"""Users' own Python, named on the command line as `module:callable`."""

import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from steadyhand.errors import InputError

REFERENCE = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>[A-Za-z_]\w*)")


def names_callable(text: str) -> bool:
    return bool(REFERENCE.fullmatch(text))


def import_callable(text: str) -> Callable[..., Any]:
    """From `package.module:name`, which may lie in the working folder, or from `path/to/file.py:name`."""
    module, _, name = text.rpartition(":")
    file = Path(module).expanduser()
    folder, module = (file.parent, file.stem) if file.suffix == ".py" else (Path(), module)
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    try:
        found = getattr(importlib.import_module(module), name, None)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"{text} could not be imported from {folder.resolve()}: {error}.") from None
    if not callable(found):
        raise InputError(f"{module} has no function or class named {name}. Check the part after the colon.")
    return found
