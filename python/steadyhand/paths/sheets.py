"""A track file's cells, as a column for each role and with line numbers as the index."""

import csv
import gzip
import io
import itertools
import re
import warnings
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.columns import EXAMPLE, find_columns

SEPARATORS = ",;\t| "
MOST_TITLE_LINES, LONGEST_LINE = 100, 1 << 16
MOST_ROWS, MOST_GPX_BYTES, CHUNK = 20_000_000, 200 << 20, 20_000
TEXT = ("id", "trip", "group", "date", "visible", "ns", "ew")
SPARE = 4  # cells past the header's, which may be there if they are empty
RAGGED = "ragged"  # true where a row has more cells than the header


def kind_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_sheets(path: Path, named: Mapping[str, str]) -> Iterator[pd.DataFrame]:
    """A chunk at a time, so that the text of only a few rows is ever held."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as raw:
            file = io.TextIOWrapper(raw, "utf-8-sig", "backslashreplace")
            yield from [_gpx(file, path)] if kind_of(path) == ".gpx" else _table(file, path, named)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} could not be read: {cause}. Check the path and the file.") from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise InputError(f"{path} is not a regular table ({error}). Save it as CSV UTF-8.") from None


def frame_sheets(frame: pd.DataFrame, named: Mapping[str, str]) -> Iterator[pd.DataFrame]:
    """A named index counts as a column."""
    frame = frame.reset_index() if any(frame.index.names) and frame.index.names[0] not in frame else frame
    if not (roles := find_columns(list(frame), named)):
        raise InputError(f"The data frame has no position and time among {list(frame)}. Use {EXAMPLE}.")
    sheet = frame.iloc[:, list(roles.values())].set_axis(list(roles), axis=1)
    yield sheet.set_axis(pd.RangeIndex(len(sheet), name="row"))


def _gpx(file: IO[str], path: Path) -> pd.DataFrame:
    import gpxpy.gpx

    if len(text := file.read(MOST_GPX_BYTES)) == MOST_GPX_BYTES:
        raise InputError(f"{path} is over the {MOST_GPX_BYTES >> 20} MB limit. Split it, or save it as CSV.")
    try:
        tracks = gpxpy.parse(text).tracks
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"{path} is not valid GPX ({error}). Export it again, as UTF-8.") from None
    rows = [
        (str(number), point.time and point.time.isoformat(), point.longitude, point.latitude)
        for number, track in enumerate(tracks, 1)
        for segment in track.segments
        for point in segment.points
    ]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="point"), ["trip", "time", "lon", "lat"])


def _layout(lines: list[str], path: Path, named: Mapping[str, str]) -> tuple[int, str, int, dict[str, int]]:
    """The lines above the first row, the separator, the number of cells in a row, and the roles' indices."""
    for number, line in enumerate(lines):
        for separator in sorted(SEPARATORS, key=lambda s: (s == " ", s == ",")):
            text = line.strip() if separator == " " else line
            cells = next(csv.reader([text.replace("\0", "")], delimiter=separator, skipinitialspace=True), [])
            if "\0" not in line and (roles := find_columns(cells, named)):
                is_row = re.match(r"[-+−]?[.,]?\d", cells[roles.get("lon", roles.get("x", 0))].strip())
                return number + (not is_row), separator, len(cells), roles
    first = next((line.strip() for line in lines if line.strip()), None)
    if first is None:
        raise InputError(f"{path} is empty. Export the tracks again.")
    if "\0" in "".join(lines):
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.")
    wanted = "".join(f" and {name!r}" for name in named.values() if name)
    raise InputError(
        f"{path} has no header that names a position and a time{wanted}. It begins {first[:100]!r}. "
        f"Name the columns, as in {EXAMPLE}."
    )


def _table(file: IO[str], path: Path, named: Mapping[str, str]) -> Iterator[pd.DataFrame]:
    lines = list(itertools.islice(iter(lambda: file.readline(LONGEST_LINE), ""), MOST_TITLE_LINES))
    above, separator, width, roles = _layout(lines, path, named)
    file.seek(0)
    for _ in range(above):
        file.readline()
    chunks = pd.read_csv(
        file,
        sep=r"\s+" if separator == " " else separator,
        names=range(width + SPARE),
        dtype={i: str for role, i in roles.items() if role in TEXT},
        index_col=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        on_bad_lines="warn",
        low_memory=False,
        chunksize=CHUNK,
    )
    line = above + 1
    while True:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", pd.errors.ParserWarning)
            if (chunk := next(chunks, None)) is None:
                return
        # pandas leaves out the rows that are wider still. They come back as empty ones, to be counted.
        left_out = [
            above + int(n) for w in caught for n in re.findall(r"Skipping line (\d+)", str(w.message))
        ]
        numbers = pd.RangeIndex(line, line := line + len(chunk) + len(left_out), name="line")
        if line > MOST_ROWS:
            raise InputError(f"{path} has over {MOST_ROWS:,} rows, the limit. Thin it, or split it.")
        chunk = chunk.set_axis(numbers.difference(left_out)[: len(chunk)]).reindex(numbers)
        ragged = chunk.iloc[:, width:].notna().any(axis=1) | numbers.isin(left_out)
        sheet = pd.DataFrame({role: chunk[i] for role, i in roles.items()} | {RAGGED: ragged})
        yield sheet[ragged | chunk.notna().any(axis=1)]
