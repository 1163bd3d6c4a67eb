"""Columns that may not hold what their names suggest, judged by the tracks that they make.

Each judge gives the roles to recast, or nothing. Where the fixes leave it open, it asks.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.clocks import OWN
from steadyhand.paths.columns import plain
from steadyhand.paths.dates import SERIALS
from steadyhand.paths.sheets import Sheet

FASTEST = 350 / 111_000  # degrees a second: an airliner with the wind behind it
FLATTER = 3  # how many times less a height varies than a position on the ground
PLANAR = re.compile(r"ing|utm|pos|(?<![a-z])[xy]?(k?m|cm|mm|px|ft)\b")  # in a header
MOST_JUDGED = 200_000  # fixes, where their order matters

Table = Mapping[str, Any]
Recast = dict[str, str | None]


def second_look(table: Table, geographic: bool, clock: str, sheets: list[Sheet]) -> Recast:
    def guessed(role: str) -> set[str]:
        return {sheet.heading(role).casefold() for sheet in sheets}

    if any(guessed("id")) and _numbers_rows(table["id"]):
        return {"id": None}
    if "track" in map(plain, guessed("trip")) and _is_heading(table):
        return {"trip": None}
    axes = guessed("x") | guessed("y")
    if all(name and not PLANAR.search(name) for name in axes) and _are_degrees(table, clock, sheets[0]):
        return {"x": "lon", "y": "lat"}
    if "z" in table and all(name and "ing" not in name for name in guessed("y")):
        return {"z": "y"} if _y_is_height(table, sheets[0]) else {}
    if clock == OWN and all(guessed("time")) and pd.Series(table["time"]).between(*SERIALS).all():
        named_so = all("date" in name for name in guessed("time"))
        return {"time": "date"} if named_so or (geographic and _speed(table) > FASTEST) else {}
    return {}


def _numbers_rows(ids: pd.Categorical) -> bool:
    """As the `id` of a GIS export does."""
    return len(ids.categories) == len(ids) > 2 and ids.categories.str.isdecimal().all()


def _steps(table: Table, by: list[str]) -> pd.DataFrame:
    """From each fix to the next with the same labels: the time, the length, and whether the trip changes."""
    fixes = pd.DataFrame({name: table[name][:MOST_JUDGED] for name in ("id", "trip", "time", "x", "y")})
    fixes = fixes.assign(label=fixes["trip"].cat.codes.astype(int))
    groups = fixes.sort_values("time", kind="stable").groupby(by, observed=True)
    steps = groups[["time", "x", "y", "label"]].diff().dropna()
    return steps.assign(length=np.hypot(steps["x"], steps["y"]), changes=steps["label"] != 0)


def _speed(table: Table) -> float:
    """The usual one while moving."""
    steps = _steps(table, ["id", "trip"]).query("time > 0 and length > 0")
    return (steps["length"] / steps["time"]).median()


def _is_heading(table: Table) -> bool:
    """Receivers call the course `track`. Its values come and go, while the fixes make one smooth path."""
    values = pd.to_numeric(pd.Series(table["trip"].categories).str.replace(",", "."), errors="coerce")
    if values.count() < max(2, len(values) - 1) or not values.dropna().between(-180, 360).all():
        return False
    joined, apart = _steps(table, ["id"]), _steps(table, ["id", "trip"])
    if ((joined["time"] == 0) & joined["changes"]).mean() > 0.1:
        return False
    turns = joined[joined["changes"]]
    fleeting, recurs = len(apart) < 0.7 * len(joined), len(turns) > len(joined) - len(apart)
    seamless = len(turns) > 0 and turns["time"].max() <= 1.5 * apart["time"].median()
    numbered = (np.diff(values.dropna().sort_values()) == 1).all()  # as trips are
    smooth = joined["length"].mean() <= 1.2 * apart["length"].mean()
    return fleeting or (smooth and (recurs or (seamless and not numbered)))


def _are_degrees(table: Table, clock: str, sheet: Sheet) -> bool:
    """A GIS calls them X and Y. Planar positions lie around their origin, or change too fast for degrees."""
    known = (table["x"] != 0) | (table["y"] != 0)
    ends = [
        (table[a].min(where=known, initial=np.inf), table[a].max(where=known, initial=-np.inf)) for a in "xy"
    ]
    low, high = np.transpose(ends)
    if not (known.any() and (low >= [-180, -90]).all() and (high <= [360, 90]).all()):
        return False
    extent, distance = np.hypot(*(high - low)), np.hypot(*np.clip(0, low, high))
    if 10 * distance < extent or not any((table[axis] % 1).any() for axis in "xy"):
        return False
    if extent > 0.05 * distance if clock == OWN else not _speed(table) < FASTEST:
        return False
    if clock != OWN and 2 * extent < distance:
        return True
    x, y = sheet.heading("x"), sheet.heading("y")
    raise InputError(
        f"{sheet.source} has {x} and {y}, which may be degrees or planar positions. Say which, with "
        f"--columns lon={x},lat={y} or --columns x={x},y={y}."
    )


def _y_is_height(table: Table, sheet: Sheet) -> bool:
    """As in Unity. Elsewhere z is."""
    x, y, z = (pd.Series(table[axis]).std() for axis in "xyz")
    if not FLATTER * z > y:
        return False
    if FLATTER * y <= z and 2 * y <= x + 1e-9:
        return True
    height, ground = (sheet.header[sheet.columns[axis][0]] for axis in "yz")
    raise InputError(
        f"{sheet.source} has three axes, and either {height} or {ground} may be the height. Name the one on "
        f"the ground: --columns y={ground} for Unity, or --columns y={height}."
    )
