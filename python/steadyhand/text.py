"""A file that a user gave us, as text."""

import gzip
import io
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np

from steadyhand.errors import InputError

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]  # what editors and spreadsheets save
BLOCK_BYTES = 1 << 17


def kind_of(path: Path) -> str:
    """The ending, in lower case and without .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} could not be read: {cause}. Check the path and the file.") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in one known encoding. Save it as UTF-8.") from None


class TextFile:
    """Skims the bytes once, so that too long a file is refused before any of it is parsed."""

    def __init__(self, path: Path, most_lines: float = math.inf) -> None:
        self.path, lines, sample = path, 0, b""
        with open_bytes(path) as file:
            while block := file.read(BLOCK_BYTES):
                if not (sample or block.isascii()):
                    sample = block = block + file.readline(BLOCK_BYTES)
                lines += np.count_nonzero(np.frombuffer(block, np.uint8) == 10) or block.count(b"\r")
                if lines > most_lines:
                    raise InputError(f"{path} has over {most_lines:,} rows, the limit. Thin it, or split it.")
        self.encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or "utf-8"

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        with open_bytes(self.path) as file:
            yield io.TextIOWrapper(file, self.encoding)
