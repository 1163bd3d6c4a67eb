"""The nine moves on a grid, and a journey as a sequence of them."""

from dataclasses import dataclass

import numpy as np

MOVES = np.array([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1)])
STAY = 4


def moves_of(cells: np.ndarray) -> np.ndarray:
    """Indices into MOVES. [..., T + 1, 2] -> [..., T]."""
    steps = np.diff(cells, axis=-2)
    return 3 * steps[..., 0] + steps[..., 1] + STAY


def chased(cells: np.ndarray) -> np.ndarray:
    """At most one cell a step: whoever was faster falls behind, and catches up. [T + 1, 2] -> [T + 1, 2]."""
    cells, done = cells.copy(), 0
    for t in np.flatnonzero(np.abs(np.diff(cells, axis=0)).max(1, initial=0) > 1) + 1:
        while done < t < len(cells) and np.abs(step := cells[t] - cells[t - 1]).max() > 1:
            cells[t], done, t = cells[t - 1] + step.clip(-1, 1), t, t + 1
    return cells


@dataclass(frozen=True)
class Leg:
    cells: np.ndarray  # [T + 1, 2] rows and columns
    phases: np.ndarray  # [T] which weights hold for each move
    individual: int = 0

    def __len__(self) -> int:
        return len(self.phases)
