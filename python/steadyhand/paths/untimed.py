"""Kitani's baseline: the same reward, over routes of any duration.

With M(s, s′) = R(s′) for neighbours, the timed model's Z is Mᵀ(start, goal). Here it is the sum over all T,
(I − M)⁻¹(start, goal), which one sparse factorisation gives for every leg.
"""

from itertools import starmap

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from steadyhand.nn.newton import Slope, total
from steadyhand.paths.moves import MOVES, Leg
from steadyhand.paths.timed import in_parallel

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

    def slope(
        self, weights: np.ndarray, legs: list[Leg], barrier: float = BARRIER, curved: bool = True
    ) -> Slope:
        """Z = G(start, goal) / R(start), with G = (R⁻¹ − links)⁻¹. The Hessian is exact for a few legs."""
        (factors, inverse), features = self._factors(weights), self.features
        flat = np.zeros((self.width,) * 2)
        nowhere = Slope(np.inf, flat[0], flat)

        def part(alpha: np.ndarray, beta: np.ndarray, z: float, share: float, curvature: float) -> Slope:
            before = inverse * alpha / z
            expected, hessian = np.einsum("c,cf->f", before * beta, features), flat
            if curvature:
                later = features * beta[:, None]
                later = factors.solve(later * inverse[:, None]) - later / 2
                pairs = (features * before[:, None]).T @ later
                hessian = curvature * (pairs + pairs.T - np.outer(expected, expected))
            return Slope(share * np.log(z), share * expected, hessian)

        def along(leg: Leg, curvature: int) -> Slope:
            cells, ends = self._cells(leg), np.zeros((len(inverse), 2), order="F")
            ends[cells[[0, -1]], (0, 1)] = 1
            alpha, beta = factors.solve(ends).T
            if not beta[cells[0]] > 1e-290:
                return nowhere
            observed = features[cells].sum(0)
            return total(
                [part(alpha, beta, beta[cells[0]], 1, curvature), Slope(-weights @ observed, -observed, flat)]
            )

        anywhere = factors.solve(np.ones(len(inverse)))
        if not (anywhere > 0).all():
            return nowhere
        legs, stride = sorted(legs, key=len, reverse=True), -(-len(legs) // CURVED_LEGS)
        work = [(leg, curved * stride * (i % stride == 0)) for i, leg in enumerate(legs)]
        parts = in_parallel(lambda some: total(starmap(along, some)), sorted(work, key=lambda pair: pair[1]))
        return total([part(anywhere, anywhere, anywhere.sum(), barrier, curved * barrier), *parts])

    def loss(self, weights: np.ndarray, legs: list[Leg]) -> float:
        return self.slope(weights, legs, 0, curved=False).loss
