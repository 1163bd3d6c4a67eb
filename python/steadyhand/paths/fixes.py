"""One source's usable fixes, with its other rows counted by cause."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.cells import DATED, ORDERS, OpenOrder, numbers, text_of, times
from steadyhand.paths.sheets import RAGGED

LABELS = ["id", "trip", "group"]
LEAST_USABLE = 0.1  # of the rows; with fewer, the columns are wrong

Sheets = Callable[[], Iterable[pd.DataFrame]]

log = logging.getLogger(__name__)


class Fixes:
    """`parts` hold id, trip, group, time, x and y. `name` stands in where the rows have no id."""

    def __init__(self, sheets: Iterable[pd.DataFrame], source: str, name: str, order: str | None) -> None:
        self.source, self.name, self.order = source, name, order
        self.parts: list[dict[str, np.ndarray | pd.Categorical]] = []
        self.kinds: set[tuple[bool, str]] = set()  # whether in degrees, and how time counts
        self.skipped, self.examples = Counter[str](), dict[str, str]()
        for sheet in sheets:
            if len(sheet):
                self._add(sheet)

    def _add(self, sheet: pd.DataFrame) -> None:
        geographic = "lon" in sheet
        time, clock = times(sheet, self.order, self.source)
        x, y = (
            numbers(sheet[role], self.source, geographic) for role in (("lon", "lat") if geographic else "xy")
        )
        words = {role: _words(sheet, role) for role in (*LABELS, "visible", "ns", "ew")}
        faults = {
            "more cells than the header": sheet.get(RAGGED, False),
            "no readable time": time.isna(),
            "no readable position": x.isna() | y.isna(),
        }
        if geographic:
            x, y = x.mask(words["ew"] == "w", -x.abs()), y.mask(words["ns"] == "s", -y.abs())
            faults["a position off the globe"] = (y.abs() > 90) | (x < -180) | (x > 360)
            faults["the position 0, 0"] = (x == 0) & (y == 0)
            x = x.mask(x > 180, x - 360)
        if (words["id"] == "").all():
            words["id"] = words["id"].rename_categories([self.name])
        elif clock != DATED and "trip" not in sheet:  # such times begin anew in each file
            words["trip"] = words["trip"].rename_categories([self.name])
        faults |= {"no id": words["id"] == "", "an outlier's mark": words["visible"].isin(["false", "0"])}
        if (usable := self._usable(sheet, faults)).any():
            values = {"time": time.to_numpy(float), "x": x.to_numpy(), "y": y.to_numpy()}
            self.parts.append({k: v[usable] for k, v in ({r: words[r] for r in LABELS} | values).items()})
            self.kinds.add((geographic, clock))

    def _usable(self, sheet: pd.DataFrame, faults: dict[str, pd.Series]) -> np.ndarray:
        usable = np.ones(len(sheet), bool)
        for cause, flags in faults.items():
            if (wrong := usable & np.asarray(flags)).any():
                row = sheet.iloc[wrong.argmax()].drop(RAGGED, errors="ignore").dropna()
                cells = ", ".join(f"{role} {str(cell)[:40]!r}" for role, cell in row.items())
                self.examples.setdefault(cause, f"{sheet.index.name} {row.name} ({cells})")
                self.skipped[cause] += int(wrong.sum())
                usable &= ~wrong
        return usable

    def report(self) -> None:
        notes = [
            f"{n} with {cause}, first on {self.examples[cause]}" for cause, n in self.skipped.most_common()
        ]
        rows = self.skipped.total() + sum(len(part["time"]) for part in self.parts)
        if not rows:
            raise InputError(f"{self.source} holds no fixes. Export the tracks again, or leave the file out.")
        if self.skipped.total() > (1 - LEAST_USABLE) * rows:
            raise InputError(
                f"{self.source} has {rows} rows, and {notes[0]}. Write decimal degrees or x and y, and times "
                "such as 2024-06-30 17:05, or name other columns with --columns."
            )
        if notes:
            log.warning("Skipped rows of %s: %s.", self.source, "; ".join(notes))


def _words(sheet: pd.DataFrame, role: str) -> pd.Categorical:
    """Ids and trips keep their letter case."""
    if role not in sheet:
        return pd.Categorical.from_codes(np.zeros(len(sheet), np.int8), [""])
    words = pd.Categorical(text_of(sheet[role]))
    return words if role in ("id", "trip") else pd.Categorical(words.map(str.casefold, na_action=None))


def read_fixes(sheets: Sheets, source: str, name: str, order: str | None) -> Fixes:
    """Where some rows leave the order of dates open, the source is read in each, for others may settle it."""
    try:
        fixes = Fixes(sheets(), source, name, order)
    except OpenOrder:
        readings = []
        for candidate in ORDERS:
            with suppress(InputError):
                readings.append(Fixes(sheets(), source, name, candidate))
        if len(readings) != 1:
            raise
        fixes = readings[0]
    fixes.report()
    return fixes
