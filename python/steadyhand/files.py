"""Writing that either happens whole or leaves the old file alone."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from steadyhand.errors import InputError


def remove_partials(folder: Path) -> None:
    """What was left there by a writer that was killed."""
    for partial in folder.glob(".*.partial"):
        partial.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """So that nobody works or plays first, and then hears that it cannot be kept. Nothing is left behind."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        tempfile.TemporaryFile(
            dir=next(folder for folder in path.absolute().parents if folder.exists())
        ).close()
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}. Choose another place.") from None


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
