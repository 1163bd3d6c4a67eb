"""The likelihood of legs that are given their duration, and its derivatives."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numba
import numpy as np

from steadyhand.nn.newton import Slope, total
from steadyhand.paths.moves import Leg, moves_of
from steadyhand.paths.solver import Field, Journey
from steadyhand.paths.sweeps import PAD

MOST_THREADS = 8
SAMPLES, LEAST_SAMPLES, MOST_SAMPLES = 2500, 4, 128  # routes for a Hessian: in all, and for a leg

T = TypeVar("T")
U = TypeVar("U")


def in_parallel(work: Callable[[list[U]], T], legs: list[U]) -> list[T]:
    """Deals the legs out in turn, to as many threads as NUMBA_NUM_THREADS allows."""
    threads = min(numba.config.NUMBA_NUM_THREADS, MOST_THREADS, len(legs))  # type: ignore[attr-defined]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, [legs[i::threads] for i in range(threads)]))


@dataclass(frozen=True)
class Timed:
    """Weights are C rows, each with a weight for every feature and, if `per_move`, for every move.

    A phase's weights are its row of `contexts` times those. The paper's model has one phase and one row.
    """

    features: np.ndarray  # [rows, columns, F]
    allowed: np.ndarray  # [9]
    contexts: np.ndarray  # [phases, C]
    per_move: bool
    blocked: np.ndarray | None = None  # [rows, columns]

    @property
    def width(self) -> int:
        return self.features.shape[2] + 9 * self.per_move

    def field(self, weights: np.ndarray) -> Field:
        places, moves = np.split(self.contexts @ weights.reshape(-1, self.width), self.features.shape[2:], 1)
        rewards = np.tensordot(places, self.features, (1, 2))
        if self.blocked is not None:
            rewards[:, self.blocked] = -np.inf
        return Field(
            rewards, np.where(self.allowed, moves if self.per_move else np.zeros((len(places), 9)), -np.inf)
        )

    def phases(self, leg: Leg) -> np.ndarray:
        return leg.phases % len(self.contexts)

    def counts(self, routes: np.ndarray, phases: np.ndarray) -> np.ndarray:
        """What each weight multiplies along routes. [N, T + 1, 2] -> [N, C · width]."""
        rows, columns, features = self.features.shape
        contexts, cells = self.contexts[phases].T, routes[:, 1:, 0] * np.intp(columns) + routes[:, 1:, 1]
        parts = [contexts @ self.features.reshape(rows * columns, features).take(cells, 0)]
        if self.per_move:
            parts.append(contexts @ np.eye(9).take(moves_of(routes), 0))
        return np.concatenate(parts, 2).reshape(len(routes), -1)

    def slope(self, weights: np.ndarray, legs: list[Leg], curved: bool = True) -> Slope:
        """Σ (log Z − θ·counts), and expected less observed counts, both exact.

        The Hessian is the counts' covariance, which a few sampled routes give closely enough to aim a step.
        """
        field, stride = self.field(weights), -(-len(legs) * LEAST_SAMPLES // SAMPLES)
        samples = curved * min(MOST_SAMPLES, SAMPLES * stride // len(legs))

        def work(some: list[Leg]) -> Slope:
            visits, flows = np.zeros_like(field.rewards), np.zeros_like(field.moves)
            log_z, observed, spreads, rng = 0.0, np.zeros(len(weights)), [], np.random.default_rng(len(some))
            for i, leg in enumerate(some):
                journey = Journey(field, leg.cells[0], leg.cells[-1], self.phases(leg))
                routes = journey.travel(samples * (i % stride == 0), rng, (visits, flows))
                counts = self.counts(np.concatenate([leg.cells[None], routes]), journey.phases)
                log_z, observed = log_z + journey.log_z, observed + counts[0]
                spreads.append(counts[1:] - counts[1:].sum(0) / max(1, len(routes)))
            spread = np.concatenate(spreads)
            hessian = spread.T @ spread * (stride / (samples - 1))
            places = np.tensordot(visits[:, PAD:-PAD, PAD:-PAD], self.features, 2)
            expected = self.contexts.T @ np.hstack([places, flows])[:, : self.width]
            return Slope(log_z - float(weights @ observed), expected.ravel() - observed, hessian)

        return total(in_parallel(work, legs))

    def policies(self, weights: np.ndarray, legs: list[Leg]) -> list[np.ndarray]:
        """log π along each leg, [T, 9]."""
        field = self.field(weights)

        def along(leg: Leg) -> np.ndarray:
            journey = Journey(field, leg.cells[0], leg.cells[-1], self.phases(leg))
            return journey.policy_along(leg.cells).astype(np.float32)

        dealt = in_parallel(lambda some: [along(leg) for leg in some], legs)
        return [dealt[i % len(dealt)][i // len(dealt)] for i in range(len(legs))]

    def loss(self, weights: np.ndarray, legs: list[Leg]) -> float:
        policies = zip(self.policies(weights, legs), legs, strict=True)
        return -sum(float(logs[np.arange(len(leg)), moves_of(leg.cells)].sum()) for logs, leg in policies)
