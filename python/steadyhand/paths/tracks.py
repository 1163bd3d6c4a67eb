"""Tracks from files or a data frame, sorted and with what could not be used counted."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from steadyhand.errors import InputError
from steadyhand.paths.cells import DATED, ORDERS, OWN
from steadyhand.paths.columns import Named, named_columns
from steadyhand.paths.fixes import LABELS, Sheets, read_fixes
from steadyhand.paths.sheets import frame_sheets, kind_of, read_sheets

Table: TypeAlias = dict[str, Any]
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

log = logging.getLogger(__name__)


class Track(NamedTuple):
    id: str
    trip: str
    group: str
    times: np.ndarray
    points: np.ndarray  # [fixes, 2] longitude and latitude, or x and y


@dataclass
class Tracks:
    """A track is one trip of one individual, or all its fixes where no column names trips."""

    fixes: pd.DataFrame  # id, trip, group, time, x, y; sorted
    geographic: bool
    clock: str  # how `time` counts
    skipped: Counter[str]  # rows, by cause
    source: str

    def __iter__(self) -> Iterator[Track]:
        edges = np.flatnonzero(_begins(self.fixes)).tolist()
        ids, trips, groups = (self.fixes[name].array for name in LABELS)
        times, x, y = (self.fixes[name].to_numpy() for name in ("time", "x", "y"))
        for first, end in pairwise([*edges, len(times)]):
            rows = slice(first, end)  # its group may be written in only some
            yield Track(
                ids[first], trips[first], max(groups[rows].unique()), times[rows], np.c_[x[rows], y[rows]]
            )

    def to_frame(self) -> pd.DataFrame:
        return presented(self.fixes, self.geographic, self.clock)

    def facts(self) -> dict[str, Any]:
        intervals = self.fixes["time"].diff()[~_begins(self.fixes)]
        ends = presented(self.fixes[["time", "x", "y"]].agg(["min", "max"]), self.geographic, self.clock)
        return {
            "tracks": int(_begins(self.fixes).sum()),
            "individuals": self.fixes["id"].nunique(),
            "fixes": len(self.fixes),
            "skipped": self.skipped.total(),
            "skipped_because": dict(self.skipped),
            "groups": sorted(set(self.fixes["group"].unique()) - {""}),
            "times_in": self.clock,
            "median_interval": float(intervals.median()) if len(intervals) else None,
            **{name: [v if isinstance(v, float) else v.isoformat() for v in ends[name]] for name in ends},
        }


def presented(frame: pd.DataFrame, geographic: bool, clock: str) -> pd.DataFrame:
    """With the names and dates that users know, which `read_tracks` reads back. Empty labels are left out."""
    frame = frame.drop(columns=[name for name in LABELS if name in frame and (frame[name] == "").all()])
    if "trip" in frame and frame["trip"].nunique() == 1:
        frame = frame.drop(columns="trip")
    if clock == DATED and "time" in frame:
        frame = frame.assign(time=pd.to_datetime((frame["time"] * 1e3).round(), unit="ms", utc=True))
    names = {"x": "lon", "y": "lat"} if geographic else {}
    return frame.rename(columns=names | ({} if clock in (DATED, OWN) else {"time": "seconds"}))


def _begins(fixes: Table | pd.DataFrame) -> np.ndarray:
    """Where a track does."""
    ids, trips = (pd.Categorical(fixes[name]).codes for name in ("id", "trip"))
    return np.append(True, (ids[1:] != ids[:-1]) | (trips[1:] != trips[:-1]))


def read_tracks(
    sources: Source | Sequence[Source] | Tracks,
    columns: Named | str | None = None,
    date_order: str | None = None,
) -> Tracks:
    """From CSV or GPX files (also gzipped), folders of them, or data frames.

    `columns` gives roles their columns, by name or by number from 1. `date_order` is dmy, mdy or ymd.
    """
    if isinstance(sources, Tracks):
        return sources
    named, order = named_columns(columns), date_order.strip().lower() if date_order else None
    if order and order not in ORDERS:
        raise InputError(f"--date-order is {date_order!r}. Use {', '.join(ORDERS)}.")
    given = [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)
    read = [read_fixes(*source, order) for source in _sources(given, named)]
    if not read:
        raise InputError("No tracks were given. Name a CSV or GPX file, or a folder of them.")
    kinds = {kind: fixes.source for fixes in read for kind in fixes.kinds}
    if len(kinds) > 1:
        told = (
            f"{s} has {'degrees' if kind[0] else 'x and y'} and times in {kind[1]}"
            for kind, s in kinds.items()
        )
        raise InputError(f"{', but '.join(told)}. Use tracks of one kind together.")
    # Column by column, here and in sorting, so that the fixes are never held twice.
    parts = [part for fixes in read for part in fixes.parts]
    table = {name: union_categoricals([part.pop(name) for part in parts], True) for name in LABELS}
    table |= {name: np.concatenate([part.pop(name) for part in parts]) for name in ("time", "x", "y")}
    source = read[0].source + f" and {len(read) - 1} more" * (len(read) > 1)
    skipped = sum((fixes.skipped for fixes in read), Counter[str]())
    if repeated := _sort(table, source):
        skipped["a repeated time"] = repeated
        log.warning("Skipped %d fixes of %s that repeat a time.", repeated, source)
    return Tracks(pd.DataFrame(table, copy=False), *kinds.popitem()[0], skipped, source)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = sorted(file for file in path.rglob("[!.~]*") if file.is_file())
    for kinds in ((".csv", ".tsv", ".gpx"), (".txt",)):
        if files := [file for file in inside if kind_of(file) in kinds]:
            return files
    raise InputError(f"{path} holds no .csv, .tsv, .txt or .gpx file. Check the path.")


def _sources(sources: list[Source], named: dict[str, str]) -> Iterator[tuple[Sheets, str, str]]:
    """Each with its name for messages, and a name for tracks that have no id."""
    files = dict.fromkeys(f for s in sources if not isinstance(s, pd.DataFrame) for f in _files(Path(s)))
    names = {file: file.name.rsplit(".", 1 + (file.suffix.lower() == ".gz"))[0] for file in files}
    distinct = len(set(names.values())) == len(names)
    for file, name in names.items():
        yield partial(read_sheets, file, named), str(file), name if distinct else str(file)
    for number, frame in enumerate((s for s in sources if isinstance(s, pd.DataFrame)), 1):
        yield partial(frame_sheets, frame, named), "The data frame", f"frame {number}"


def _length(table: Table) -> float:
    within = ~_begins(table)[1:]
    return sum(float(np.abs(np.diff(table[axis])).sum(where=within)) for axis in "xy")


def _keep(table: Table, rows: np.ndarray) -> None:
    for name, column in table.items():
        table[name] = column[rows]


def _sort(table: Table, source: str) -> int:
    """In place. Keeps one of the fixes at a time, and counts the others. Mixed tracks are refused."""
    length, runs = _length(table), _begins(table).sum()
    _keep(table, np.lexsort((table["y"], table["x"], table["time"], table["trip"].codes, table["id"].codes)))
    same = {name: np.append(False, table[name][1:] == table[name][:-1]) for name in ("time", "x", "y")}
    begins, fix = _begins(table), "Name the column that tells individuals apart with --columns id=NAME"
    repeated = same["time"] & ~begins
    if (clashes := (repeated & ~(same["x"] & same["y"])).sum()) > 0.3 * len(begins):
        raise InputError(
            f"{source} puts a track in two places at once {clashes} times. {fix}, or give times in full."
        )
    if _length(table) > 3 * length > 0 and begins.sum() == runs:
        raise InputError(f"{source} zigzags when sorted by time, as if tracks were mixed. {fix}.")
    if len(begins) > 2 and begins.all():
        raise InputError(f"{source} has another id in every row. {fix}, or use none with id=.")
    _keep(table, ~repeated)
    return int(repeated.sum())
