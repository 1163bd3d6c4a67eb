"""One source's usable fixes, with its other rows counted by cause."""

import logging
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.cells import degrees, numbers, text_of
from steadyhand.paths.clocks import DATED, times
from steadyhand.paths.dates import ORDERS, OpenOrder
from steadyhand.paths.sheets import Sheet
from steadyhand.tables import RAGGED

LABELS = ["id", "trip", "group"]
LEAST_USABLE = 0.1  # of the rows that have a position of their own; with fewer, the columns are wrong

log = logging.getLogger(__name__)


class Fixes:
    """`parts` hold id, trip, group, time, x, y, and z if there is one."""

    def __init__(self, sheet: Sheet, order: str | None) -> None:
        self.sheet, self.source, self.order = sheet, sheet.source, order
        self.parts: list[dict[str, np.ndarray | pd.Categorical]] = []
        self.kinds: set[tuple[bool, str]] = set()  # whether in degrees, and how time counts
        self.skipped, self.examples = Counter[str](), dict[str, str]()
        self.puzzling = 0  # skipped positions, not counting repeats, such as a collar's mark for no fix
        for chunk in sheet.chunks():
            if len(chunk):
                self._add(chunk)

    def _add(self, sheet: pd.DataFrame) -> None:
        geographic = "lon" in sheet
        axes = ["lon", "lat"] if geographic else ["x", "y"]
        time, clock = times(sheet, self.order, self.source)
        words = {role: _words(sheet, role) for role in (*LABELS, "visible", "ns", "ew")}
        x, y = (
            self._degrees(sheet, axis, words[letters]) if geographic else numbers(sheet[axis], self.source)
            for axis, letters in zip(axes, ("ew", "ns"), strict=True)
        )
        faults = {
            "more cells than the header": sheet.get(RAGGED, False),
            "no readable time": time.isna(),
            "no readable position": x.isna() | y.isna(),
        }
        if geographic:
            faults["a position off the globe"] = (y.abs() > 90) | (x < -180) | (x > 360)
            faults["the position 0, 0"] = (x == 0) & (y == 0)
            x = x.mask(x > 180, x - 360)
        if (words["id"] == "").all():
            words["id"] = words["id"].rename_categories([self.sheet.name])
        elif clock != DATED and "trip" not in sheet:  # such times begin anew in each file
            words["trip"] = words["trip"].rename_categories([self.sheet.name])
        faults |= {
            "no id": words["id"] == "",
            "an outlier's mark": words["visible"].isin(["false", "0", "v"]),
        }
        usable = self._usable(sheet, faults)
        if not usable.all():
            self.puzzling += len(sheet.loc[~usable, axes].drop_duplicates())
        if usable.any():
            values = {"time": time.to_numpy(float) - self.sheet.ahead, "x": x.to_numpy(), "y": y.to_numpy()}
            if "z" in sheet and not geographic:
                values["z"] = numbers(sheet["z"], self.source).to_numpy()
            self.parts.append({k: v[usable] for k, v in ({r: words[r] for r in LABELS} | values).items()})
            self.kinds.add((geographic, clock))

    def _degrees(self, sheet: pd.DataFrame, axis: str, hemispheres: pd.Categorical) -> pd.Series:
        values = degrees(sheet[axis], hemispheres)
        for part, unit in {f"{axis}minutes": 60, f"{axis}seconds": 3600}.items():
            if part in sheet and not (degrees(sheet[axis], hemispheres) % 1).any():
                values += np.copysign(numbers(sheet[part], self.source) / unit, values)
        return values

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

    def _notes(self) -> list[str]:
        return [
            f"{n} with {cause}, first on {self.examples[cause]}" for cause, n in self.skipped.most_common()
        ]

    def require_usable(self) -> None:
        usable = sum(len(part["time"]) for part in self.parts)
        if not (rows := usable + self.skipped.total()):
            raise InputError(f"{self.source} holds no fixes. Export the tracks again, or leave the file out.")
        if usable < LEAST_USABLE * (usable + self.puzzling):
            raise InputError(
                f"{self.source} has {rows} rows, and {self._notes()[0]}. Write degrees or x and y, and times "
                "such as 2024-06-30 17:05, or name other columns with --columns."
            )

    def report(self) -> None:
        if self.skipped:
            log.warning("Skipped rows of %s: %s.", self.source, "; ".join(self._notes()))


def _words(sheet: pd.DataFrame, role: str) -> pd.Categorical:
    """Ids and trips keep their letter case."""
    if role not in sheet:
        return pd.Categorical.from_codes(np.zeros(len(sheet), np.int8), [""])
    words = pd.Categorical(text_of(sheet[role]))
    return words if role in ("id", "trip") else pd.Categorical(words.map(str.casefold, na_action=None))


def read_fixes(sheet: Sheet, order: str | None) -> Fixes:
    """Where some rows leave the order of dates open, the source is read in each, for others may settle it."""
    try:
        fixes = Fixes(sheet, order)
    except OpenOrder:
        readings = []
        for candidate in ORDERS:
            with suppress(InputError):
                readings.append(Fixes(sheet, candidate))
        if len(readings) != 1:
            raise
        fixes = readings[0]
    fixes.require_usable()
    return fixes
