"""A quasi-Newton search: exact losses and gradients, with an estimate of the Hessian."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np


class Slope(NamedTuple):
    loss: float  # ∞ where the weights give no distribution
    gradient: np.ndarray
    hessian: np.ndarray


def total(slopes: Iterable[Slope]) -> Slope:
    return Slope._make(sum(parts) for parts in zip(*slopes, strict=True))


def with_secants(
    objective: Callable[[np.ndarray], Slope], x: np.ndarray, known: Slope
) -> Callable[[np.ndarray], Slope]:
    """For a convex objective that gives no Hessian: the one `known` at x, corrected by BFGS at each call."""

    def corrected(trial: np.ndarray) -> Slope:
        nonlocal x, known
        found = objective(trial)
        step, change = trial - x, found.gradient - known.gradient
        foreseen = known.hessian @ step
        if np.isfinite(found.loss) and min(step @ change, step @ foreseen) > 0:
            seen, expected = (np.outer(way, way) / (step @ way) for way in (change, foreseen))
            x, known = trial, found._replace(hessian=known.hessian + seen - expected)
        return found._replace(hessian=known.hessian)

    return corrected


def descend(
    objective: Callable[[np.ndarray], Slope],
    x: np.ndarray,
    prior: np.ndarray,
    tolerance: float,
    known: Slope | None = None,
    bounds: tuple[np.ndarray | float, np.ndarray | float] = (-np.inf, np.inf),
    longest_step: float = 3.0,
    most_evaluations: int = 80,
) -> np.ndarray:
    """Minimises objective + Σ prior·x² / 2 within `bounds`, until a step promises less than `tolerance`.

    `known` is the objective at x, and `longest_step` is in any one weight. A step that does not pay is cut
    back, and shortens the next. A weight stays at a bound for as long as its gradient or its step leads out.
    """

    def with_prior(slope: Slope, x: np.ndarray) -> Slope:
        return total([slope, Slope(prior @ x**2 / 2, prior * x, np.diag(prior))])

    def leaves(way: np.ndarray) -> np.ndarray:
        return (np.where(way < 0, x - bounds[0], bounds[1] - x) < 1e-5) & (way != 0)

    def newton_step(free: np.ndarray) -> np.ndarray:
        step = np.zeros(len(x))
        step[free] = -np.linalg.solve(here.hessian[np.ix_(free, free)], here.gradient[free])
        return newton_step(free & ~leaves(step)) if leaves(step).any() else step

    here, reach = with_prior(known or objective(x), x), longest_step
    for _ in range(most_evaluations):
        step = newton_step(~leaves(-here.gradient))
        length = np.abs(step).max(initial=1e-300)
        if -here.gradient @ step * min(0.5, reach / length) < tolerance:
            break
        step *= min(1.0, reach / length)
        trial = np.clip(x + step, *bounds)
        promised = min(here.gradient @ (trial - x), 0.01 * here.gradient @ step)
        there = with_prior(objective(trial), trial)
        if there.loss < here.loss + 0.01 * promised:
            x, here, reach = trial, there, min(3 * reach, longest_step)
        else:
            reach = min(reach, length) * max(0.2, -promised / (2 * (there.loss - here.loss - promised)))
    return x
