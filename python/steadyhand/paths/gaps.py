"""Bridge a logger's gaps: a straight line, bent by the model's routes or by the momentum at its ends."""

import logging
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from steadyhand.errors import InputError
from steadyhand.paths.grid import GAP_INTERVALS, Series, interpolated, interval
from steadyhand.paths.heading import HeadingModel, Memory
from steadyhand.paths.layout import Duration, read_duration
from steadyhand.paths.model import PathModel
from steadyhand.paths.moves import chased, moves_of
from steadyhand.paths.routes import MOST_POINTS, MOST_STEPS
from steadyhand.paths.solver import Field, Journey
from steadyhand.paths.tracks import Source, Track, Tracks, presented, read_tracks
from steadyhand.paths.trips import LONGEST
from steadyhand.progress import track as with_progress

ROUTES, HISTORY = 96, 40  # from each end of a gap, and the steps that their walkers remember
BLUR = 0.7  # cells; a smaller bend is mostly the grid's rounding
MOMENTUM, RUN_UP, FADING = 0.35, 2, 4  # the share of an end's velocity that carries on; steps; steps

log = logging.getLogger(__name__)


def fill(
    model: PathModel,
    tracks: Source | Sequence[Source] | Tracks,
    *,
    min_gap: Duration | None = None,
    max_gap: Duration | None = None,
    use: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The fixes, with more at each track's usual interval inside its gaps.

    `source` is fix, model, or line where a gap leaves the model's map. `spread` is how far the model's routes
    lie from a filled point, as a root mean square.
    """
    tracks, calendar = read_tracks(tracks), model.calendar
    clocked = replace(calendar, clock=tracks.clock)
    alike = clocked.unit == calendar.unit and clocked.periods >= calendar.periods
    if tracks.geographic != bool(model.grid.plane.centre) or not alike:
        raise InputError(
            f"{tracks.source} has other coordinates or another kind of time than the model's tracks had. "
            "Read both with the same --columns, or fit a model to these."
        )
    least = min_gap and read_duration(min_gap, calendar.clock, "--min-gap")
    most = LONGEST * calendar.step if max_gap is None else read_duration(max_gap, calendar.clock, "--max-gap")
    most = min(most, MOST_STEPS * calendar.step)
    bridges, parts, room, left_open = (
        _Bridges(model, *model.planner(use), np.random.default_rng(seed)),
        [],
        MOST_POINTS,
        0,
    )
    for track in with_progress([track for track in tracks if len(track.times) > 1], "Filling gaps"):
        series = track.times, model.grid.plane.places(track.points)
        lengths, usual = np.diff(track.times), interval([series])
        counts = np.rint(lengths / usual).astype(int)
        gaps = (counts > 1) & (lengths >= least if least else counts > GAP_INTERVALS)
        left_open += int((gaps & (lengths > most)).sum())
        gaps &= lengths <= most
        if (room := room - counts[gaps].sum()) < 0:
            raise InputError(f"Filling {tracks.source} takes over {MOST_POINTS:,} points. Lower --max-gap.")
        parts += [bridges.across(track, series, i, counts[i]) for i in np.flatnonzero(gaps).tolist()]
    if left_open:
        log.warning(
            "Left %d gaps open that are longer than --max-gap, %.4g.", left_open, most / calendar.unit
        )
    rows = pd.concat([tracks.fixes.assign(source="fix"), *parts]).sort_values(
        ["id", "trip", "time"], ignore_index=True
    )
    return presented(
        rows.reindex(columns=[*tracks.fixes, "source", "spread"]), tracks.geographic, tracks.clock
    )


@dataclass
class _Bridges:
    model: PathModel
    field: Field
    heading_model: HeadingModel
    rng: np.random.Generator

    def across(self, track: Track, series: Series, before: int, count: int) -> pd.DataFrame:
        """`count` − 1 points after the fix `before`."""
        grid, (times, places) = self.model.grid, series
        (begin, end), (start, goal) = times[before : before + 2], places[before : before + 2]
        shares = np.arange(1, count) / count
        bend, spread = self._momentum(series, before, shares), np.full(len(shares), np.nan)
        if on_map := grid.holds(grid.cells(places[before : before + 2])).all():
            detour, spread = self._detour(series, before, track.group, shares)
            along = (goal - start) / (np.linalg.norm(goal - start) or 1)
            size = ((detour - np.outer(detour @ along, along)) ** 2).sum(1).mean()
            bend += (detour - bend) * size / (size + (BLUR * grid.cell) ** 2)
        x, y = grid.plane.points(start + np.outer(shares, goal - start) + bend).T
        labels = {"id": track.id, "trip": track.trip, "group": track.group}
        rest = {"source": "model" if on_map else "line", "spread": spread}
        return pd.DataFrame(labels | {"time": begin + shares * (end - begin), "x": x, "y": y} | rest)

    def _momentum(self, series: Series, before: int, shares: np.ndarray) -> np.ndarray:
        """Off the straight line, by how the velocity at each end differs from the line's. [M] -> [M, 2]."""
        (times, places), step = series, self.model.calendar.step
        begin, end = times[before : before + 2]
        moments = np.array([begin - RUN_UP * step, begin, end, end + RUN_UP * step]).clip(times[0], times[-1])
        spans = np.diff(moments)[:, None]
        entering, line, leaving = np.diff(interpolated(moments, times, places), axis=0) / np.where(
            spans, spans, 1
        )

        def carried(share: np.ndarray, velocity: np.ndarray) -> np.ndarray:
            reach = FADING * step * -np.expm1(-share * (end - begin) / (FADING * step))
            return MOMENTUM * np.outer(reach * (1 - share), velocity - line)

        return (spans[0] > 0) * carried(shares, entering) - (spans[2] > 0) * carried(1 - shares, leaving)

    def _routes(self, series: Series, here: int, there: int, group: str) -> np.ndarray:
        """From one fix to the next or back, by walkers who remember the track that leads up to the first."""
        (times, places), grid, calendar = series, self.model.grid, self.model.calendar
        start, goal = grid.cells(places[[here, there]])
        steps = max(2, round(abs(times[there] - times[here]) / calendar.step), np.abs(goal - start).max())
        moments = times[here] + (np.arange(steps) + (there < here)) * (times[there] - times[here]) / steps
        past = times[here] - (there - here) * calendar.step * np.arange(HISTORY)[::-1]
        past = past[(times[0] <= past) & (past <= times[-1])]
        memory = Memory.after(moves_of(chased(grid.cells(interpolated(past, times, places)))), ROUTES)
        field, heading_model = copy(self.field), self.heading_model
        if there < here:  # backward in time, each move stands for its opposite
            field.moves, heading_model = (
                field.moves[:, ::-1],
                heading_model._replace(bias=heading_model.bias[:, ::-1].copy()),
            )
        journey = Journey(field, start, goal, calendar.phases(moments, group) % len(field.moves))
        return journey.travel(ROUTES, self.rng, None, heading_model, memory)

    def _detour(
        self, series: Series, before: int, group: str, shares: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The middle route less the line between its ends, [M, 2], and the routes' spread about it, [M].

        Routes are drawn from both ends, and count for more near their own.
        """
        onward, back = (
            self._routes(series, *ends, group) for ends in ((before, before + 1), (before + 1, before))
        )
        routes, progress = np.concatenate([onward, back[:, ::-1]]), np.linspace(0, 1, onward.shape[1])
        weights = np.repeat([1 - progress, progress], ROUTES, 0)[..., None] + 1e-6
        middle, cell = _middle(routes, weights), self.model.grid.cell
        if self._ashore(np.rint(middle).astype(int)) > self._ashore(routes).mean() + 1:
            # They pass something on both sides, and their middle runs over it. Keep to the busiest side.
            distances = cdist(*[routes.reshape(len(routes), -1)] * 2)
            reach = np.quantile(distances, 0.3, 1)
            weights[distances[reach.argmin()] > reach.min()] = 0
            middle = _middle(routes, weights)
        detour = cell * (middle - middle[0] - np.outer(progress, middle[-1] - middle[0]))
        spread = cell * np.sqrt(((routes - middle) ** 2).sum(2).mean(0) + 1 / 6)  # ⅙ lies within a cell
        return interpolated(shares, progress, detour[:, ::-1]), np.interp(shares, progress, spread)

    def _ashore(self, routes: np.ndarray) -> np.ndarray:
        """Steps on the kind of ground that the routes' first cell is not."""
        ground = self.model.land[routes[..., 0], routes[..., 1]]
        return (ground != ground[..., :1]).sum(-1)


def _middle(routes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each step's geometric median, softened by half a cell. [N, T, 2], [N, T, 1] -> [T, 2]."""
    pulls = weights
    for _ in range(8):
        middle = (pulls * routes).sum(0) / pulls.sum(0)
        pulls = weights / np.sqrt(((routes - middle) ** 2).sum(2, keepdims=True) + 0.25)
    return middle
