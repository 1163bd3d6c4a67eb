"""A quasi-Newton search: exact losses and gradients, with an estimate of the Hessian."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

MOST_EVALUATIONS = 80
LONGEST_STEP = 3.0  # in any one weight


class Slope(NamedTuple):
    loss: float  # ∞ where the weights give no distribution
    gradient: np.ndarray
    hessian: np.ndarray


def total(slopes: Iterable[Slope]) -> Slope:
    return Slope._make(sum(parts) for parts in zip(*slopes, strict=True))


def descend(
    objective: Callable[[np.ndarray], Slope],
    x: np.ndarray,
    prior: np.ndarray,
    tolerance: float,
    known: Slope | None = None,
) -> np.ndarray:
    """Minimises a convex objective + Σ prior·x² / 2, until a step promises less than `tolerance`.

    `known` is the objective at x. A step that does not pay is cut back, and shortens the next.
    """

    def with_prior(slope: Slope, x: np.ndarray) -> Slope:
        return total([slope, Slope(prior @ x**2 / 2, prior * x, np.diag(prior))])

    here, reach = with_prior(known or objective(x), x), LONGEST_STEP
    for _ in range(MOST_EVALUATIONS):
        step = -np.linalg.solve(here.hessian, here.gradient)
        if -here.gradient @ step / 2 < tolerance:
            break
        length = np.abs(step).max()
        step *= min(1.0, reach / length)
        there, promised = with_prior(objective(x + step), x + step), here.gradient @ step
        if there.loss < here.loss + 0.01 * promised:
            x, here, reach = x + step, there, min(3 * reach, LONGEST_STEP)
        else:
            reach = min(reach, length) * max(0.2, -promised / (2 * (there.loss - here.loss - promised)))
    return x
