"""Cells and steps: the scale at which tracks are modelled."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from steadyhand.errors import InputError

SIDE, MOST_CELLS = 128, 250_000  # cells: along the tracks' longer side by default, and in all
MARGIN = 0.15  # around the tracks, as a share of that side
FAST = 0.98  # a cell is as wide as this quantile of the steps
LEAST_STEPS = 16  # in a typical track, by default
MOST_MOVES = 5_000_000
GAP_STEPS, GAP_INTERVALS = 6, 3  # a longer silence, by both measures, is not interpolated
ROUND_SECONDS = [1, 2, 3, 5, 10, 15, 20, 30]
ROUND_SECONDS += [60 * n for n in ROUND_SECONDS] + [3600 * n for n in (1, 2, 3, 4, 6, 8, 12, 24, 48, 96, 168)]

Series = tuple[np.ndarray, np.ndarray]  # a track's times [N] and places [N, 2]


@dataclass(frozen=True)
class Plane:
    """Degrees as kilometres on an azimuthal equidistant map about `centre`. Without one, x and y stay."""

    centre: tuple[float, float] | None

    @classmethod
    def about(cls, longitudes: np.ndarray, latitudes: np.ndarray) -> "Plane":
        """The mean direction is right on both sides of the date line, and at the poles."""
        lon, lat = (
            np.radians(degrees[:: 1 + len(degrees) // 100_000]) for degrees in (longitudes, latitudes)
        )
        mean = (np.cos(lat) * np.exp(1j * lon)).mean()
        return cls((math.degrees(np.angle(mean)), math.degrees(math.atan2(np.sin(lat).mean(), abs(mean)))))

    @cached_property
    def _projection(self) -> Any:
        from pyproj import Proj

        assert self.centre
        return Proj(proj="aeqd", lon_0=self.centre[0], lat_0=self.centre[1], R=6371.0088)

    def places(self, points: np.ndarray) -> np.ndarray:
        return np.stack(self._projection(points[..., 0], points[..., 1]), -1) if self.centre else points

    def points(self, places: np.ndarray) -> np.ndarray:
        if not self.centre:
            return places
        return np.stack(self._projection(places[..., 0], places[..., 1], inverse=True), -1)


@dataclass(frozen=True)
class Grid:
    """Rows run along y and columns along x."""

    plane: Plane
    origin: tuple[float, float]  # the middle of the first cell
    cell: float
    shape: tuple[int, int]

    @classmethod
    def over(cls, plane: Plane, low: np.ndarray, high: np.ndarray, cell: float) -> "Grid":
        columns, rows = (np.ceil((high - low) / cell - 1e-9) + 1).tolist()
        if rows * columns > MOST_CELLS:
            fits = max(cell, float((high - low).max()) / MOST_CELLS)
            while np.prod(np.ceil((high - low) / fits) + 8) > MOST_CELLS:
                fits = float(f"{1.06 * fits:.2g}")
            raise InputError(
                f"Cells of {cell:g} make a grid of {rows:g}×{columns:g}, over the limit of "
                f"{MOST_CELLS:,} cells. Use --cell {fits:g} or more."
            )
        return cls(plane, (float(low[0]), float(low[1])), cell, (int(rows), int(columns)))

    def exact(self, places: np.ndarray) -> np.ndarray:
        """As rows and columns, with their fractions."""
        return ((places - self.origin) / self.cell)[..., ::-1]

    def cells(self, places: np.ndarray) -> np.ndarray:
        return np.rint(self.exact(places)).clip(-1, self.shape).astype(np.int32)

    def holds(self, cells: np.ndarray) -> np.ndarray:
        return ((cells >= 0) & (cells < self.shape)).all(-1)

    def places(self, cells: np.ndarray) -> np.ndarray:
        return cells[..., ::-1] * self.cell + self.origin

    def points(self, cells: np.ndarray) -> np.ndarray:
        return self.plane.points(self.places(cells))

    def all_cells(self) -> np.ndarray:
        return np.indices(self.shape).transpose(1, 2, 0)


def interval(series: Iterable[Series]) -> float:
    """The usual time between fixes."""
    return float(np.median(np.concatenate([np.diff(times) for times, _ in series])))


def interpolated(moments: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """[M], [N], [N, K] -> [M, K]."""
    return np.stack([np.interp(moments, times, column) for column in values.T], 1)


def resampled(times: np.ndarray, places: np.ndarray, step: float) -> Iterable[Series]:
    """The stretches between long silences, at a fixed step."""
    silent = np.diff(times) > max(GAP_STEPS * step, GAP_INTERVALS * interval([(times, places)]))
    cuts = np.flatnonzero(silent) + 1
    for some, there in zip(np.split(times, cuts), np.split(places, cuts), strict=True):
        if steps := int((some[-1] - some[0]) / step + 1e-6):
            moments = some[0] + step * np.arange(steps + 1)
            yield moments, interpolated(moments, some, there)


def counts_cells(series: list[Series]) -> bool:
    """Whether the tracks are already moves between neighbouring cells, one for each unit of time."""
    return all(
        (np.diff(times) == 1).mean() > 0.9
        and (places % 1 == 0).all()
        and (np.abs(np.diff(places, axis=0)).max(1) <= np.diff(times)).all()
        for times, places in series
    )


def _stride(series: list[Series], step: float) -> float:
    lengths = [np.abs(np.diff(p, axis=0)).max(1) for track in series for _, p in resampled(*track, step)]
    moved = np.concatenate([[], *lengths])
    return float(np.quantile(moved[moved > 0], FAST)) if moved.any() else 0.0


def choose_scale(
    series: list[Series], side: float, seconds: bool, cell: float | None, step: float | None
) -> tuple[float, float]:
    """A cell and a step, such that few steps cross more than one cell. `side` is the tracks' extent."""
    usual, spans = interval(series), [times[-1] - times[0] for times, _ in series]
    if step and sum(spans) / step > MOST_MOVES:
        raise InputError(
            f"That step makes {sum(spans) / step:,.0f} moves, over the limit of {MOST_MOVES:,}. Use --step "
            f"{1.1 * sum(spans) / MOST_MOVES:.2g}{'s' * seconds} or more."
        )
    if not step:
        ladder = ROUND_SECONDS if seconds and usual >= 1 else usual * np.unique(np.rint(1.4 ** np.arange(40)))
        steps = [float(s) for s in ladder if s >= max(0.9 * usual, sum(spans) / MOST_MOVES)] or [usual]
        steps = [s for s in steps if s <= np.median(spans) / LEAST_STEPS] or steps[:1]
        wide = next(
            (i for i, s in enumerate(steps) if _stride(series, s) > (cell or side / SIDE)), len(steps)
        )
        step = steps[max(wide - 1, 0) if cell else min(wide, len(steps) - 1)]
    return cell or float(f"{max(_stride(series, step), side / (2 * SIDE)):.2g}"), step
