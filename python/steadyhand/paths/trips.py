"""A track as legs: each from somewhere to somewhere else, and of a length that can be fitted."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from steadyhand.paths.grid import Series

LONGEST = 600  # moves
NEAR, FAR = 1, 4  # cells: still at home, and clearly on a trip
HAUNT = 0.25  # the share of its time that makes a cell a home
SPIKE = 10  # times the 95th percentile of speeds, both out and back


def without_spikes(times: np.ndarray, places: np.ndarray) -> Series:
    """A lone fix far off the track is the logger's mistake."""
    lengths = np.linalg.norm(np.diff(places, axis=0), axis=1)
    speeds = lengths / np.diff(times)
    fast = speeds > SPIKE * np.quantile(speeds, 0.95, method="lower")
    across = np.linalg.norm(places[2:] - places[:-2], axis=1)
    spike = (
        fast[:-1]
        & fast[1:]
        & (SPIKE * across < lengths[1:])
        & (lengths[1:] > 0.2 * np.ptp(places, axis=0).max())
    )
    kept = np.concatenate([[True], ~spike, [True]])
    return (times[kept], places[kept]) if spike.any() else (times, places)


def _outings(cells: np.ndarray, home: np.ndarray) -> list[tuple[int, int]]:
    """First and last index of each stretch that leaves home for somewhere far."""
    distances = np.abs(cells - home).max(1)
    edges = np.flatnonzero(np.diff(distances > NEAR, prepend=False, append=False)).reshape(-1, 2)
    return [(max(a - 1, 0), min(b, len(cells) - 1)) for a, b in edges if distances[a:b].max() >= FAR]


def find_home(cells: np.ndarray) -> np.ndarray | None:
    """A place that the track comes back to again and again: its first, its last, or where it mostly is."""
    visited, counts = np.unique(cells, axis=0, return_counts=True)
    haunts = visited[counts > HAUNT * len(cells)]

    def returns(home: np.ndarray) -> int:
        return sum(a > 0 and b < len(cells) - 1 for a, b in _outings(cells, home))

    home = max((*haunts, cells[0], cells[-1]), key=returns)
    return home if returns(home) >= 2 else None


def cut(cells: np.ndarray, home: np.ndarray | None) -> Iterator[tuple[int, int]]:
    """Trips from home, without the time there. A round trip is two legs, which meet at its farthest point."""
    for first, last in [(0, len(cells) - 1)] if home is None else _outings(cells, home):
        distances = np.linalg.norm(cells[first : last + 1] - cells[first], axis=1)
        turn = first + int(distances.argmax())
        round_trip = distances.max() >= max(FAR, 2 * distances[-1])
        yield from [(first, turn), (turn, last)] if round_trip else [(first, last)]


def shortened(first: int, last: int) -> Iterator[tuple[int, int]]:
    edges = np.linspace(first, last, 1 - (first - last) // LONGEST).round().astype(int).tolist()
    yield from pairwise(edges)
