"""A user's room as a grid: where one can walk, what lies there, and how the controls move a walker."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from steadyhand.errors import InputError
from steadyhand.paths.moves import MOVES, STAY, Leg, chased

SIDE, MOST_CELLS = 24, 1600  # cells: across a room by default, and in all
FINE = 5  # spots along a cell; a wall must keep walkers a spot apart to be seen
ISLAND = 0.1  # the share of the largest connected part under which a part is dropped
LEAST_EXPLAINED = 0.5  # of the variance: of a stride by the controls, and of a feature by the place


@dataclass
class Strides:
    """Decisions, and where each led."""

    here: np.ndarray  # [N, 2]
    there: np.ndarray
    around: np.ndarray  # [N, F] the features here
    controls: np.ndarray  # [N, K] stick axes, or a discrete option as one-hot


def fit_controls(strides: Strides, source: str) -> np.ndarray:
    """[K, 2], with stride = controls @ this. Those that fit worst hit something, and are dropped."""
    pushes = np.linalg.norm(strides.controls, axis=1)
    inside = pushes <= max(1, np.quantile(pushes, 0.25))  # many scenes clamp a stick to a disc
    controls, moved = strides.controls[inside], (strides.there - strides.here)[inside]
    kept = np.ones(len(moved), bool)
    for _ in range(4):
        effects = np.linalg.lstsq(controls[kept], moved[kept], rcond=None)[0]
        errors = ((controls @ effects - moved) ** 2).sum(1)
        kept = errors <= np.quantile(errors, 0.75)
    widths = np.linalg.svd(effects, compute_uv=False)
    if errors[kept].sum() >= (1 - LEAST_EXPLAINED) * (moved[kept] ** 2).sum() or widths[-1] < 0.1 * widths[0]:
        raise InputError(
            f"{source} does not move the same way for the same action. Let its actions set the velocity "
            "along the room's two axes, whichever way it faces, and check position_indices."
        )
    return effects


def _means(index: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Of the rows that share an index. [N], [N, K] -> [size, K]."""
    members = csr_matrix((np.ones(len(index)), (index, np.arange(len(index)))), (size, len(index)))
    return members @ values / np.bincount(index, minlength=size).clip(1)[:, None]


class Room:
    """A step lasts `decisions` decisions and crosses at most one cell. Only visited cells are open."""

    open: np.ndarray  # [rows, columns]; rows run along the first axis of a position
    waypoints: np.ndarray  # [open cells, 2]
    regions: np.ndarray  # [spots, 2] the open cell that each spot belongs to
    passable: np.ndarray  # [rows, columns, 9]

    def __init__(self, walks: list[np.ndarray], strides: Strides, cell_size: float | None) -> None:
        """`walks` are the person's: each [T, 2 + F], a position and the features there."""
        walked = np.concatenate(walks)
        low, high = walked[:, :2].min(0), walked[:, :2].max(0)
        near = (np.abs(strides.here - (low + high) / 2) <= 1.5 * (high - low).max()).all(1)
        seen = np.concatenate([walked, np.hstack([strides.here, strides.around])[near]])
        self.origin, extent = seen[:, :2].min(0), np.ptp(seen[:, :2], axis=0)

        paces = np.concatenate([np.abs(np.diff(walk[:, :2], axis=0)).max(1) for walk in walks])
        diagonal = np.quantile(np.abs(strides.there - strides.here).mean(1), 0.97)
        pace = min(np.quantile(paces[paces > 0], 0.95), 0.9 * diagonal)  # the agent must keep up
        self.decisions = max(1, math.ceil((cell_size or extent.max() / SIDE) / pace))
        self.cell = float(cell_size or self.decisions * pace)
        self.shape = tuple(int(n) + 1 for n in extent // self.cell)
        if math.prod(self.shape) > MOST_CELLS:
            raise InputError(
                f"cell_size {self.cell:g} cuts the room into {self.shape[0]}×{self.shape[1]} cells, over the "
                f"limit of {MOST_CELLS}. Use {1.05 * extent.max() / math.isqrt(MOST_CELLS):.2g} or more."
            )
        pairs = [np.stack([walk[:-1, :2], walk[1:, :2]]) for walk in walks]
        links = self._links(*np.concatenate([*pairs, np.stack([strides.here, strides.there])[:, near]], 1))
        self._place_waypoints(seen[:, :2])
        self._divide(links)
        # A cell that was barely visited may be cut off from the rest. Its neighbours take over its spots.
        parts = connected_components(self.matrix(self.passable[self.open]), directed=False)[1]
        kept = np.bincount(parts)[parts] >= ISLAND * np.bincount(parts).max()
        self.open[self.open.copy()], self.waypoints = kept, self.waypoints[kept]
        self._divide(links)
        self._survey(seen)

    def _spot(self, positions: np.ndarray) -> np.ndarray:
        """The index in a grid that is FINE times finer."""
        rows, columns = FINE * np.array(self.shape)
        spots = ((positions - self.origin) * FINE // self.cell).astype(int).clip(0, (rows - 1, columns - 1))
        return spots @ (columns, 1)

    def _links(self, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        """The pairs of spots that someone walked between, [2, links]. A jump is no walk."""
        lengths = np.abs(there - here).max(1)
        longest = 1.5 * np.quantile(lengths, 0.99)
        here, there = here[lengths <= longest], there[lengths <= longest]
        shares = np.linspace(0, 1, min(2 + int(longest * FINE / self.cell), 8 * FINE))
        spots = np.stack([self._spot(here + share * (there - here)) for share in shares])
        size = FINE**2 * math.prod(self.shape)
        return np.stack(np.divmod(np.unique(spots[:-1] * size + spots[1:]), size))

    def _place_waypoints(self, positions: np.ndarray) -> None:
        """In each open cell, the visit that is nearest to its visits' mean."""
        size = math.prod(self.shape)
        row, column = np.divmod(self._spot(positions), FINE * self.shape[1])
        index = row // FINE * self.shape[1] + column // FINE
        off = positions - _means(index, positions, size)[index]
        order = np.lexsort(((off**2).sum(1), index))
        cells, firsts = np.unique(index[order], return_index=True)
        self.open = np.isin(np.arange(size), cells).reshape(self.shape)
        self.waypoints = positions[order[firsts]]

    def _divide(self, links: np.ndarray) -> None:
        """Each spot belongs to the waypoint that is nearest on foot, so no region spans a wall."""
        fine = FINE * self.shape[0], FINE * self.shape[1]
        lengths = np.hypot(*np.diff(np.divmod(links, fine[1]), axis=1)[:, 0])
        graph = csr_matrix((lengths, links), (math.prod(fine),) * 2)
        sources = dijkstra(graph, False, self._spot(self.waypoints), True, min_only=True)[2].reshape(fine)
        nearest = distance_transform_edt(sources < 0, return_distances=False, return_indices=True)
        self.regions = np.stack(np.divmod(sources[tuple(nearest)].ravel(), fine[1]), 1) // FINE
        self.passable = self._passable(*self.regions[links])

    def _survey(self, seen: np.ndarray) -> None:
        """Each cell's mean features. What the place does not decide, such as a velocity, is left out."""
        index, values = self.regions[self._spot(seen[:, :2])] @ (self.shape[1], 1), seen[:, 2:]
        means = _means(index, values, self.open.size)
        self.used = (values - means[index]).var(0) < (1 - LEAST_EXPLAINED) * values.var(0)
        self.used &= np.ptp(values, axis=0) > 0
        maps, visited = means[:, self.used], means[self.open.ravel()][:, self.used]
        maps = ((maps - visited.max(0)) / np.ptp(visited, axis=0)).clip(-1, 0)
        self.features = maps.reshape(*self.shape, self.used.sum())

    def _passable(self, here: np.ndarray, there: np.ndarray) -> np.ndarray:
        """[rows, columns, 9]: moves that someone made, either way. Diagonals keep clear of corners."""
        close, made = np.abs(there - here).max(1) == 1, np.zeros((*self.shape, 3, 3), bool)
        for a, b in ((here[close], there[close]), (there[close], here[close])):
            made[tuple(np.hstack([a, b - a + 1]).T)] = True
        for down, right in MOVES[MOVES.all(1)]:
            one = made[..., 1 + down, 1] & np.roll(made[..., 1, 1 + right], -down, 0)
            other = made[..., 1, 1 + right] & np.roll(made[..., 1 + down, 1], -right, 1)
            made[..., 1 + down, 1 + right] = np.where(
                one | other, one & other, made[..., 1 + down, 1 + right]
            )
        made = made.reshape(*self.shape, 9)
        made[..., STAY] = self.open
        return made

    def numbers(self, cells: np.ndarray) -> np.ndarray:
        """Open cells, counted from 0. [..., 2] -> [...]."""
        return (self.open.cumsum() - 1)[cells @ (self.shape[1], 1)]

    def beside(self) -> np.ndarray:
        """Where each move leads from each open cell; nowhere, if it is not passable. [cells, 9]."""
        return self.numbers(np.argwhere(self.open)[:, None] + MOVES * self.passable[self.open][..., None])

    def matrix(self, weights: np.ndarray) -> csr_matrix:
        """Weights of moves, [cells, 9], as a matrix between open cells."""
        rows, moves = np.nonzero(weights)
        return csr_matrix((weights[rows, moves], (rows, self.beside()[rows, moves])), (len(weights),) * 2)

    def leg(self, walk: np.ndarray) -> Leg:
        cells = chased(self.regions[self._spot(walk[:: self.decisions, :2])])
        return Leg(cells, np.zeros(len(cells) - 1, int))
