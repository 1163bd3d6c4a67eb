"""Where a traveller goes between a start and a goal, given the time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.clocks import OWN
from steadyhand.paths.dates import DAY
from steadyhand.paths.heading import NO_HEADING_MODEL, Memory
from steadyhand.paths.layout import Duration, read_duration
from steadyhand.paths.model import PathModel
from steadyhand.paths.solver import Journey
from steadyhand.paths.sweeps import PAD
from steadyhand.paths.tracks import presented

MOST_STEPS, MOST_POINTS = 20_000, 10_000_000
HEAT_ROUTES = 1000  # that the heat map of `full` is counted from

Point = Sequence[float]


@dataclass
class Prediction:
    model: PathModel
    stops: np.ndarray  # [stops, 2] as given: the start, any places on the way, the goal
    cells: np.ndarray  # [routes, steps + 1, 2]
    heat: np.ndarray  # [rows, columns] the expected time in each cell; it sums to the duration
    duration: float  # in hours, or the tracks' own unit

    @cached_property
    def points(self) -> np.ndarray:
        """[routes, steps + 1, 2] the middles of the cells, but for the exact start and goal."""
        points = self.model.grid.points(self.cells)
        points[:, 0], points[:, -1] = self.stops[0], self.stops[-1]
        return points

    @property
    def time_name(self) -> str:
        return "time" if self.model.calendar.clock == OWN else "hours"

    def _frame(self, before: dict[str, np.ndarray], points: np.ndarray, **after: np.ndarray) -> pd.DataFrame:
        frame = pd.DataFrame({**before, "x": points[:, 0], "y": points[:, 1], **after})
        return presented(frame, bool(self.model.grid.plane.centre), OWN)

    def routes(self) -> pd.DataFrame:
        """route, hours since the start (or time), and lon and lat (or x and y)."""
        route, step = np.indices(self.cells.shape[:2]).reshape(2, -1)
        elapsed = step * self.duration / step[-1]
        return self._frame({"route": route, self.time_name: elapsed}, self.points.reshape(-1, 2))

    @property
    def warm_cells(self) -> np.ndarray:
        """Those that count, [N, 2]."""
        return np.argwhere(self.heat > 1e-6 * self.heat.max())

    def heat_map(self) -> pd.DataFrame:
        """The middle of each cell that counts, and the expected hours (or time) in it."""
        cells = self.warm_cells
        return self._frame({}, self.model.grid.points(cells), **{self.time_name: self.heat[tuple(cells.T)]})


def predict(
    model: PathModel,
    start: Point,
    goal: Point,
    duration: Duration,
    *,
    via: Sequence[Point] = (),
    depart: str | None = None,
    group: str | None = None,
    routes: int = 20,
    use: str | None = None,
    seed: int = 0,
) -> Prediction:
    """Points are (longitude, latitude) or (x, y). The time is shared among the legs by their lengths."""
    calendar, stops = model.calendar, _stops(model, [start, *via, goal])
    time = read_duration(duration, calendar.clock, "--duration")
    ends = model.grid.cells(model.grid.plane.places(stops))
    edges = _schedule(model, ends, time)
    if not 0 < routes * edges[-1] <= MOST_POINTS:
        raise InputError(f"--routes is {routes}. For this journey, use 1 to {MOST_POINTS // edges[-1]}.")
    field, heading_model = model.planner(use)
    moments = _departure(model, depart) + calendar.step * np.arange(edges[-1])
    phases = calendar.phases(moments, _group(model, group)) % len(field.moves)

    exact, rng = heading_model is NO_HEADING_MODEL, np.random.default_rng(seed)
    walkers, tally = routes if exact else max(routes, HEAT_ROUTES), (0 * field.rewards, 0 * field.moves)
    memory, legs = Memory.blank(walkers), []
    for i in range(len(ends) - 1):
        journey = Journey(field, ends[i], ends[i + 1], phases[edges[i] : edges[i + 1]])
        legs.append(
            journey.travel(walkers, rng, tally if exact else None, heading_model, memory)[:, bool(i) :]
        )
    cells = np.concatenate(legs, 1)
    if exact:
        heat = tally[0].sum(0)[PAD:-PAD, PAD:-PAD]
    else:
        visited = cells[:, 1:, 0] * model.grid.shape[1] + cells[:, 1:, 1]
        heat = np.bincount(visited.ravel(), minlength=model.land.size).reshape(model.grid.shape)
    time /= calendar.unit
    return Prediction(model, stops, cells[:routes].copy(), heat * (time / heat.sum()), time)


def _stops(model: PathModel, points: list[Point]) -> np.ndarray:
    grid = model.grid
    order = "longitude,latitude" if grid.plane.centre else "x,y"
    for point in points:
        place = grid.plane.places(np.array(point, float)) if len(point) == 2 else np.full(2, np.nan)
        if not (np.isfinite(place).all() and grid.holds(grid.cells(place))):
            low, high = (
                ",".join(f"{v:.5g}" for v in p) for p in grid.points(np.outer((0, 1), grid.shape) - 0.5)
            )
            raise InputError(
                f"{','.join(f'{v:g}' for v in point)} is not on the model's map, whose corners are {low} and "
                f"{high}. Give a point inside as {order}."
            )
    return np.array(points, float)


def _schedule(model: PathModel, ends: np.ndarray, time: float) -> np.ndarray:
    """The step at which each stop is reached."""
    calendar, lengths = model.calendar, np.abs(np.diff(ends, axis=0)).max(1)
    least = np.where(lengths == 0, 2 - model.stays, lengths)
    steps, name = round(min(time / calendar.step, MOST_STEPS + 1)), "" if calendar.clock == OWN else " hours"

    def told(steps: float) -> str:
        return f"{steps * calendar.step / calendar.unit:.4g}{name}"

    if steps < least.sum():
        raise InputError(
            f"That journey cannot be made in {told(time / calendar.step)}: at the tracks' top speed it takes "
            f"{told(least.sum())}. Allow at least that."
        )
    if steps > MOST_STEPS:
        raise InputError(
            f"--duration is over the limit of {MOST_STEPS:,} steps. Use {told(MOST_STEPS)} or less."
        )
    return np.append(0, least.cumsum() * steps // least.sum())


def _departure(model: PathModel, depart: str | None) -> float:
    if depart is None:
        return model.calendar.departure
    if model.calendar.periods == 1:
        raise InputError("The model knows no times of day, as its tracks had none. Leave out --depart.")
    try:
        if ":" not in str(depart):
            raise ValueError
        return pd.Timestamp(depart).timestamp() % DAY
    except ValueError:
        raise InputError(
            f"--depart is {depart!r}. Give a time of day on the tracks' clock, as 05:30."
        ) from None


def _group(model: PathModel, group: str | None) -> str:
    name, groups = (group or "").strip().casefold(), model.calendar.groups
    if name and name not in groups:
        raise InputError(f"The model has no group {group!r}. It has: {', '.join(groups) or 'none'}.")
    return name
