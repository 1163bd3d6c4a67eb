"""Writing that either happens whole or leaves the old file alone."""

import os
from collections.abc import Iterable
from pathlib import Path

from steadyhand.errors import InputError


def remove_partials(folder: Path) -> None:
    """What was left there by a writer that was killed."""
    for partial in folder.glob(".*.partial"):
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Large content can come in pieces."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}. Nothing was replaced.") from error
