"""From tracks to an unfitted model, and legs on its grid."""

import logging
import math
import re
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths import trips
from steadyhand.paths.clocks import OWN
from steadyhand.paths.dates import DAY
from steadyhand.paths.grid import (
    MARGIN,
    MOST_CELLS,
    Grid,
    Plane,
    Series,
    choose_scale,
    counts_cells,
    resampled,
)
from steadyhand.paths.land import Picture, world_land
from steadyhand.paths.model import Calendar, PathModel
from steadyhand.paths.moves import STAY, Leg, chased, moves_of
from steadyhand.paths.tracks import Tracks

MOST_GROUPS = 8
WIDEST = 15_000  # kilometres from the middle; beyond, the map's distortion takes over

Duration: TypeAlias = float | str | pd.Timedelta

log = logging.getLogger(__name__)


def read_duration(duration: Duration, clock: str, option: str) -> float:
    """In the tracks' own time. A plain number counts hours, where they have a clock."""
    text = str(duration).strip().lower()
    try:
        if re.fullmatch(r"[-+\d.e]+", text):
            value = float(text) * Calendar(clock, 1).unit
        else:
            value = math.nan if clock == OWN or "," in text else pd.Timedelta(text).total_seconds()
    except (ValueError, OverflowError):
        value = math.nan
    if not 0 < value < math.inf:
        fix = (
            "a number, in the unit of the tracks' time column" if clock == OWN else "hours, or such as 90min"
        )
        raise InputError(f"{option} is {text!r}. Give {fix}, above 0.")
    return value


def _bounds(series: list[Series]) -> tuple[np.ndarray, np.ndarray]:
    return np.min([p.min(0) for _, p in series], 0), np.max([p.max(0) for _, p in series], 0)


def lay_out(
    tracks: Tracks, picture: Picture | None, cell: float | None, step: Duration | None
) -> tuple[PathModel, list[Leg]]:
    fixes = tracks.fixes
    plane = Plane.about(fixes["x"].to_numpy(), fixes["y"].to_numpy()) if tracks.geographic else Plane(None)
    labels, series, spikes = [], [], 0
    for track in (track for track in tracks if len(track.times) > 2):
        labels.append((track.id, track.group))
        series.append(trips.without_spikes(track.times, plane.places(track.points)))
        spikes += len(track.times) - len(series[-1][0])
    if spikes:
        log.warning("Left out %d lone fixes that lie far off their tracks.", spikes)
    if not any(np.ptp(places, axis=0).any() for _, places in series):
        raise InputError(f"{tracks.source} has no track of three fixes or more that moves. Check --columns.")
    if cell is not None and not 0 < cell < math.inf:
        raise InputError(f"--cell is {cell}. Give a width above 0.")
    if picture:
        picture.require_under(fixes[["x", "y"]].to_numpy(), tracks.geographic)
    grid, period, lattice = _grid(tracks, series, plane, picture, cell, step)

    groups = tuple(sorted({group for _, group in labels} - {""}))
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"{tracks.source} has {len(groups)} groups, over the limit of {MOST_GROUPS}. Name another column "
            "with --columns group=NAME, or none with group=."
        )
    calendar, legs, departures = Calendar(tracks.clock, period, groups), [], []
    individuals = {name: i for i, name in enumerate(dict.fromkeys(name for name, _ in labels))}
    for (name, group), one in zip(labels, series, strict=True):
        for moments, cells in _legs(one, grid, period, whole=lattice):
            legs.append(Leg(cells, calendar.phases(moments[:-1], group), individuals[name]))
            departures.append(moments[0])
    if not legs:
        raise InputError(f"No stretch of {tracks.source} lasts two steps. Use a shorter --step.")
    usual = np.angle(np.exp(2j * np.pi * np.array(departures) / DAY).mean()) / (2 * np.pi) % 1 * DAY
    land = picture.on(grid) if picture else world_land(grid) if plane.centre else np.zeros(grid.shape, bool)
    stays = not lattice or any((moves_of(leg.cells) == STAY).any() for leg in legs)
    y_down = bool(picture and picture.edges[2] > picture.edges[3])
    return PathModel(grid, replace(calendar, departure=float(usual)), land, stays, y_down), legs


def _grid(
    tracks: Tracks,
    series: list[Series],
    plane: Plane,
    picture: Picture | None,
    cell: float | None,
    step: Duration | None,
) -> tuple[Grid, float, bool]:
    """The grid, the step, and whether the tracks came as cells."""
    low, high = _bounds(series)
    side = float((high - low).max())
    period = None if step is None else read_duration(step, tracks.clock, "--step")
    if tracks.geographic and np.abs([low, high]).max() > WIDEST:
        raise InputError(f"{tracks.source} spans most of the globe. Fit each region's tracks by themselves.")
    lattice = not plane.centre and {cell, period} <= {None, 1} and counts_cells(series)
    if picture and picture.in_pixels and (not lattice or picture.land.size <= MOST_CELLS):
        low, high = np.minimum(low, 0), np.maximum(high, np.array(picture.land.shape[::-1]) - 1)
    else:
        low, high = np.floor(low - MARGIN * side) if lattice else low - MARGIN * side, high + MARGIN * side
    if cell:
        Grid.over(plane, low, high, cell)  # refuses too fine a grid before any work is done
    if lattice and np.prod(high - low + 2) <= 1.02 * MOST_CELLS:
        return Grid.over(plane, low, high, 1.0), 1.0, True
    cell, period = choose_scale(series, side, tracks.clock != OWN, cell, period)
    return Grid.over(plane, low, high, cell), period, False


def _legs(series: Series, grid: Grid, step: float, whole: bool) -> list[Series]:
    """Moments and cells. Tracks that came as cells are taken `whole`, as their makers cut them."""
    stretches = [(moments, chased(grid.cells(places))) for moments, places in resampled(*series, step)]
    home = None if whole or not stretches else trips.find_home(np.concatenate([c for _, c in stretches]))
    return [
        (moments[first : last + 1], cells[first : last + 1].astype(np.int32))
        for moments, cells in stretches
        for leg in ([(0, len(cells) - 1)] if whole else trips.cut(cells, home))
        for first, last in trips.shortened(*leg)
        if last - first >= 2
    ]
