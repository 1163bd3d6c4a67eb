"""Kitani's baseline: the same reward, over routes of any duration.

With M(s, s′) = R(s′) for neighbours, the timed model's Z is Mᵀ(start, goal). Here it is the sum over all T,
(I − M)⁻¹(start, goal), which one sparse factorisation gives for every leg.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from steadyhand.paths.moves import MOVES, Leg
from steadyhand.paths.newton import Slope

BARRIER = 1.0  # the weight of a journey from anywhere to anywhere, which keeps the sum finite everywhere
CURVED_LEGS = 8  # that the Hessian is taken from


class Untimed:
    def __init__(self, features: np.ndarray, allowed: np.ndarray) -> None:
        rows, self.columns, self.width = features.shape
        self.features, self.side = features.reshape(-1, self.width), max(rows, self.columns)
        self.links = sum(
            sparse.kron(sparse.eye(rows, k=down), sparse.eye(self.columns, k=right), "csc")
            for down, right in MOVES[allowed]
        )

    def start(self) -> np.ndarray:
        """Far from where the sum diverges, short of where it underflows. The last feature is −1."""
        margin = min(0.3, (200 / self.side) ** 2)
        return np.append(np.zeros(self.width - 1), np.log(self.links.sum(0).max()) + margin)

    def _factors(self, weights: np.ndarray) -> tuple[SuperLU, np.ndarray]:
        """Of R⁻¹ − links, which is symmetric, and R⁻¹. Then (I − M)⁻¹ = R⁻¹ (R⁻¹ − links)⁻¹."""
        inverse = np.exp(-self.features @ weights)
        matrix = sparse.diags(inverse, format="csc") - self.links
        return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}), inverse

    def _cells(self, leg: Leg) -> np.ndarray:
        return leg.cells @ np.array([self.columns, 1])

    def slope(self, weights: np.ndarray, legs: list[Leg], barrier: float = BARRIER) -> Slope:
        """Z = G(start, goal) / R(start), with G = (R⁻¹ − links)⁻¹. The Hessian is exact for a few legs."""
        (factors, inverse), features = self._factors(weights), self.features
        loss, gradient, hessian = 0.0, np.zeros(self.width), np.zeros((self.width,) * 2)
        nowhere = Slope(np.inf, gradient, hessian)

        def add(alpha: np.ndarray, beta: np.ndarray, z: float, share: float, curved: float) -> None:
            nonlocal loss, gradient, hessian
            visits = inverse * alpha * beta / z
            expected = visits @ features
            loss, gradient = loss + share * np.log(z), gradient + share * expected
            if curved:
                later = factors.solve(features * (inverse * beta)[:, None])
                pairs = (features * (inverse * alpha / z)[:, None]).T @ later
                square = pairs + pairs.T - (features.T * visits) @ features
                hessian += curved * (square - np.outer(expected, expected))

        anywhere = factors.solve(np.ones(len(inverse)))
        if not (anywhere > 0).all():
            return nowhere
        add(anywhere, anywhere, anywhere.sum(), barrier, barrier)
        stride = -(-len(legs) // CURVED_LEGS)
        for i, leg in enumerate(sorted(legs, key=len, reverse=True)):
            cells, ends = self._cells(leg), np.zeros((len(inverse), 2))
            ends[cells[[0, -1]], (0, 1)] = 1
            alpha, beta = factors.solve(ends).T
            if not beta[cells[0]] > 1e-290:
                return nowhere
            add(alpha, beta, beta[cells[0]], 1, stride * (i % stride == 0))
            observed = features[cells].sum(0)
            loss, gradient = loss - weights @ observed, gradient - observed
        return Slope(loss, gradient, hessian)

    def loss(self, weights: np.ndarray, legs: list[Leg]) -> float:
        return self.slope(weights, legs, 0).loss
