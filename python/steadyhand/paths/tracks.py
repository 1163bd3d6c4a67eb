"""Tracks from files or a data frame, sorted and with what could not be used counted."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from steadyhand.errors import InputError
from steadyhand.paths.clocks import DATED, OWN
from steadyhand.paths.columns import Named, named_columns
from steadyhand.paths.dates import ORDERS
from steadyhand.paths.doubts import second_look
from steadyhand.paths.fixes import LABELS, Fixes, read_fixes
from steadyhand.paths.sheets import sheets_of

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
    """From CSV, workbook, GPX, TCX or KML files (also gzipped), folders of them, or data frames.

    `columns` gives roles their columns, by name or by number from 1. `date_order` is dmy, mdy or ymd.
    """
    if isinstance(sources, Tracks):
        return sources
    named, order = named_columns(columns), date_order.strip().lower() if date_order else None
    if order and order not in ORDERS:
        raise InputError(f"--date-order is {date_order!r}. Use {', '.join(ORDERS)}.")
    given = [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)
    if not (sheets := sheets_of(given, named)):
        raise InputError("No tracks were given. Name a track file, or a folder of them.")
    source = sheets[0].source + f" and {len(sheets) - 1} more" * (len(sheets) > 1)
    while True:
        read = [read_fixes(sheet, order) for sheet in sheets]
        table, (geographic, clock) = _joined(read), _kind(read)
        if not (recast := second_look(table, geographic, clock, sheets)):
            break
        table.clear()
        for sheet in sheets:
            sheet.recast(recast)
    table.pop("z", None)
    for fixes in read:
        fixes.report()
    skipped = sum((fixes.skipped for fixes in read), Counter[str]())
    if repeated := _sort(table, source):
        skipped["a repeated time"] = repeated
        log.warning("Skipped %d fixes of %s that repeat a time.", repeated, source)
    return Tracks(pd.DataFrame(table, copy=False), geographic, clock, skipped, source)


def _kind(read: list[Fixes]) -> tuple[bool, str]:
    kinds = {kind: fixes.source for fixes in read for kind in fixes.kinds}
    if len(kinds) > 1:
        told = (
            f"{s} has {'degrees' if kind[0] else 'x and y'} and times in {kind[1]}"
            for kind, s in kinds.items()
        )
        raise InputError(f"{', but '.join(told)}. Use tracks of one kind together.")
    return kinds.popitem()[0]


def _joined(read: list[Fixes]) -> Table:
    """Column by column, here and in sorting, so that the fixes are never held twice."""
    parts = [part for fixes in read for part in fixes.parts]
    table = {name: union_categoricals([part.pop(name) for part in parts], True) for name in LABELS}
    names = [name for name in ("time", "x", "y", "z") if all(name in part for part in parts)]
    return table | {name: np.concatenate([part.pop(name) for part in parts]) for name in names}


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
