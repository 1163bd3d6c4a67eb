"""The distribution over routes from a start to a goal in exactly T moves, by exact passes.

    p(route) = Πₜ w(aₜ) R(sₜ₊₁) / Z,   R = exp(θ·f)

Time only runs forward, so one backward pass gives Z and the policy, and one forward pass the expected
visits. A pass covers just the cells that can be reached from the start and still reach the goal, and holds
about 2√T slices at a time.
"""

import math
from collections.abc import Iterator

import numpy as np

from steadyhand.paths import sweeps
from steadyhand.paths.heading import NO_HEADING_MODEL, HeadingModel, Memory, walk
from steadyhand.paths.moves import MOVES
from steadyhand.paths.sweeps import PAD

BLOCK_CELLS = 1 << 20  # a journey with no more is held whole
NEAR = 16  # cells; a shorter way needs no tilt
LEAST_LOG = -100.0  # of a reward, below the best cell's


class Field:
    """Log rewards [phases, rows, columns] and log move weights [phases, 9]; −∞ forbids."""

    def __init__(self, log_rewards: np.ndarray, log_moves: np.ndarray) -> None:
        self.shape = log_rewards.shape[1:]
        best_cell, best_move = log_rewards.max((1, 2)), log_moves.max(1)
        self.offsets = best_cell + best_move
        self.rewards = np.pad(_exp(log_rewards - best_cell[:, None, None]), ((0, 0), (PAD, PAD), (PAD, PAD)))
        self.moves = _exp(log_moves - best_move[:, None])


def _exp(logs: np.ndarray) -> np.ndarray:
    return np.exp(logs.clip(min=LEAST_LOG)) * np.isfinite(logs)


def _tilt(weights: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """λ such that weights × exp(λ·a) drift at about this velocity, axis by axis. [9], [2] -> [2].

    All routes have the same displacement, so a tilt leaves their chances alone. It keeps the cells that
    matter within floating point's range of the slice's largest.
    """
    back, still, on = np.stack([weights.reshape(3, 3).sum(1), weights.reshape(3, 3).sum(0)], 1)
    v = np.abs(velocity).clip(max=0.99)
    back, on = np.where(velocity < 0, (on, back), (back, on))
    root = v * still + np.sqrt((v * still) ** 2 + 4 * (1 - v**2) * on * back)
    return np.where(velocity < 0, -1, 1) * np.log(root / (2 * on * (1 - v)))


class Journey:
    """`phases` [T] says which of the field's weights hold at each move. The goal must be within T moves."""

    def __init__(self, field: Field, start: np.ndarray, goal: np.ndarray, phases: np.ndarray) -> None:
        start, goal, steps = start.astype(int), goal.astype(int), len(phases)
        t = np.arange(steps + 1)[:, None]
        low = np.maximum(np.maximum(start - t, goal - t[::-1]), 0)
        high = np.minimum(np.minimum(start + t, goal + t[::-1]) + 1, field.shape)
        self.field, self.phases, self.corner = field, phases.astype(int), low.min(0)
        self.shift = PAD - self.corner  # from the grid's cells to a slice's
        self.start, self.arrivals = start + self.shift, np.append(self.phases[0], self.phases)
        self.windows = np.stack([low + self.shift, high + self.shift], 2).reshape(-1, 4)
        weights = field.moves[phases]
        far = np.abs(goal - start).max() > NEAR
        tilt = _tilt(weights.mean(0), (goal - start) / steps) if far else np.zeros(2)
        self.weights, self.sums = weights * np.exp(MOVES @ tilt), np.empty(steps + 1)

        shape = high.max(0) - self.corner + 2 * PAD
        span = min(steps, max(math.isqrt(steps), BLOCK_CELLS // shape.prod()))
        self.spans = [(first, min(first + span, steps)) for first in range(0, steps, span)]
        self.block, last = np.empty((span + 1, *shape)), np.zeros(shape)
        last[tuple(goal + self.shift)] = self.sums[-1] = field.rewards[phases[-1]][tuple(goal + PAD)]
        self.lasts = {steps: last}
        for first, end in self.spans[::-1]:
            self.lasts[first] = self._solve(first, end)[0].copy()
        self.beta = self.sums[0] / field.rewards[phases[0]][tuple(start + PAD)]
        scales = np.log(self.sums[1:]).sum() + field.offsets[phases].sum() - tilt @ (goal - start)
        self.log_z = float(np.log(self.beta) + scales)

    def _solve(self, first: int, end: int) -> np.ndarray:
        self.block[end - first], self.solved = self.lasts[end], first
        sweeps.backward(*self._arguments(first, end))
        return self.block[: end - first + 1]

    def _arguments(self, first: int, end: int) -> tuple[np.ndarray, ...]:
        steps = (array[first:] for array in (self.sums, self.windows, self.weights, self.arrivals))
        return self.block[: end - first + 1], *steps, self.field.rewards, self.corner

    def _blocks(self) -> Iterator[tuple[int, int]]:
        """Each span of steps in turn, with its slices in `block`."""
        for first, end in self.spans:
            if first != self.solved:
                self._solve(first, end)
            yield first, end

    def policy_along(self, cells: np.ndarray) -> np.ndarray:
        """log π(a | sₜ, t) for every move, at each cell of a route. [T + 1, 2] -> [T, 9]."""
        chances = np.empty_like(self.weights)
        for first, end in self._blocks():
            rows, columns = (cells[first:end, None] + self.shift + MOVES).transpose(2, 0, 1)
            chances[first:end] = self.block[np.arange(1, end - first + 1)[:, None], rows, columns]
        chances *= self.weights
        with np.errstate(divide="ignore"):
            return np.log(chances / chances.sum(1, keepdims=True))

    def travel(
        self,
        routes: int,
        rng: np.random.Generator,
        tally: tuple[np.ndarray, np.ndarray] | None = None,
        heading_model: HeadingModel = NO_HEADING_MODEL,
        memory: Memory | None = None,
    ) -> np.ndarray:
        """Sampled routes, [routes, T + 1, 2], whose walkers begin with `memory`.

        `tally` is shaped like the field's rewards and moves, and gains the exact expected visits and moves.
        """
        cells = np.empty((len(self.sums), routes, 2), np.int32)
        cells[0], memory = self.start, memory or Memory.blank(routes)
        alpha = np.zeros((2, *self.block.shape[1:]))
        alpha[0][tuple(self.start)] = 1 / self.beta
        for first, end in self._blocks():
            if tally:
                sweeps.forward(first, alpha, *tally, *self._arguments(first, end))
            luck = rng.random((end - first, routes))
            walk(
                self.block,
                self.weights[first:],
                self.phases[first:],
                cells[first:],
                luck,
                heading_model,
                memory,
            )
        return cells.transpose(1, 0, 2) - self.shift.astype(np.int32)
