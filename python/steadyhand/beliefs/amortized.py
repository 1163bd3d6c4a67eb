"""Fit a belief by likelihood alone, through a value that already solves the Bellman constraint."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from steadyhand.beliefs.belief import LEAST, Belief
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.core.controls import possible_swaps
from steadyhand.core.scale import Scale
from steadyhand.nn.newton import Slope, descend
from steadyhand.planning.dynamics import KnownDynamics
from steadyhand.planning.value_iteration import sharpened

NOISE_RANGE, LAPSE_RANGE = (math.log(0.05), math.log(200.0)), (math.log(1e-3), math.log(0.9))
MAX_DELAY, MAX_SWAPS = 15, 4
STARTS, CLIMBS, START_DECISIONS, MAX_STEPS = 32, 4, 500, 30
CLEARLY = 3.0  # standard errors by which a swap or a delay must help


def prior_precision(scale: Scale, size: int) -> Tensor:
    return torch.tensor([scale.spread**-2] * size + [0.1, 0.1])


def bounds(scale: Scale, size: int) -> Tensor:
    """[2, P + 2]."""
    return torch.tensor([scale.bounds] * size + [NOISE_RANGE, LAPSE_RANGE]).T


def fit(likelihood: Likelihood, real: Belief) -> Belief:
    """Alternate between the physics and the person's habits.

    A wrong physics can pass for a slow reaction, so the delay is looked for only once the physics is near.
    """
    belief = _search(likelihood, replace(fit_habits(likelihood, real), delay=0))
    for _ in range(3):
        again = fit_habits(likelihood, belief)
        if (again.delay, again.swaps) == (belief.delay, belief.swaps):
            break
        belief = refine(likelihood, again)
    return _simplest(likelihood, belief) if likelihood.scale.together else belief


def _simplest(likelihood: Likelihood, belief: Belief) -> Belief:
    """One value for all the physics, unless separate values explain the play clearly better.

    Otherwise a value that sways no action, such as the decay of a velocity that moves nothing, is arbitrary.
    """
    starts = (
        torch.cat([value.expand(len(belief.physics)), belief.theta[-2:]]) for value in belief.theta[:-2]
    )
    few = likelihood.sample(START_DECISIONS)
    peaks = [refine(few, replace(belief, theta=theta), "together") for theta in starts]
    simple = refine(likelihood, max(peaks, key=lambda peak: likelihood(peak).sum().item()), "together")
    return (
        belief
        if _clear(likelihood.by_block(likelihood(belief) - likelihood(simple)), CLEARLY / 2)
        else simple
    )


def _clear(gain: Tensor, errors: float = CLEARLY) -> bool:
    """Whether gains in ln π, one for each block, are more than chance."""
    return bool(gain.sum() > CLEARLY + errors * gain.std().nan_to_num() * len(gain) ** 0.5)


def polish(likelihood: Likelihood, belief: Belief) -> Belief:
    """The last fit, through a value that has practised on this very person.

    With learned dynamics, practice would only bring out those dynamics' errors.
    """
    if isinstance(likelihood.value.dynamics, KnownDynamics):
        value = sharpened(likelihood.value, likelihood.demos.x, belief.physics)
        likelihood = Likelihood(value, likelihood.demos, likelihood.rows)
    return refine(likelihood, belief, "together" if is_tied(belief, likelihood.scale) else "apart")


def is_tied(belief: Belief, scale: Scale) -> bool:
    return scale.together and len(belief.physics.unique()) == 1


def _search(likelihood: Likelihood, belief: Belief) -> Belief:
    """The likelihood has several peaks: climb from the best few of many starts, on a sample of the play."""
    few = likelihood.sample(START_DECISIONS)
    size, seen, meant = len(belief.physics), few.seen(belief), few.meant(belief)
    cube = 0.1 + 0.83 * torch.quasirandom.SobolEngine(size, scramble=True, seed=0).draw(STARTS)
    spread = few.scale.spanning(cube).clamp(min=LEAST)
    starts = [
        _best_noise(few, few.q(seen, start), meant, start.log()) for start in [torch.ones(size), *spread]
    ]
    starts.sort(key=lambda pair: -pair[0].sum().item())
    peaks = [refine(few, replace(belief, theta=theta)) for _, theta in starts[:CLIMBS]]
    return refine(likelihood, max(peaks, key=lambda peak: likelihood(peak).sum().item()))


def _best_noise(
    likelihood: Likelihood, q: Tensor, meant: Tensor, log_physics: Tensor
) -> tuple[Tensor, Tensor]:
    """ln π [N] and θ at the best of a coarse grid of noises."""
    noises = torch.tensor([0.3, 0.6, 1.2, 2.5, 5.0, 12.0, 40.0])
    thetas = torch.stack([noises.log(), torch.full_like(noises, math.log(0.05))], 1)
    logs = likelihood.of_q(q, meant, likelihood.allowed, thetas[:, None])
    best = logs.sum(1).argmax()
    return logs[best], torch.cat([log_physics, thetas[best]])


def fit_habits(likelihood: Likelihood, belief: Belief, swaps: bool = True) -> Belief:
    """Swapped controls and reaction time, one clear improvement after another. Neither changes Q."""
    demos, options = likelihood.demos, likelihood.options
    q = likelihood.q(demos.x, belief.physics)
    candidates = possible_swaps(options.continuous, options.branches) if swaps else []

    def scored(candidate: Belief) -> tuple[Tensor, Belief]:
        seen = q[demos.seen_rows(candidate.delay)[likelihood.rows]]
        logs, theta = _best_noise(likelihood, seen, likelihood.meant(candidate), belief.theta[:-2])
        return likelihood.by_block(logs), replace(candidate, theta=theta)

    def improved(present: tuple[Tensor, Belief], others: list[Belief]) -> tuple[Tensor, Belief]:
        best = max(map(scored, others), key=lambda pair: pair[0].sum().item(), default=present)
        return best if _clear(best[0] - present[0]) else present

    present = scored(replace(belief, delay=0, swaps=()))
    for _ in range(MAX_SWAPS):
        before = present
        present = improved(before, [replace(before[1], swaps=(*before[1].swaps, s)) for s in candidates])
        if present is before:
            break
    return improved(present, [replace(present[1], delay=d) for d in range(1, MAX_DELAY + 1)])[1]


def refine(
    likelihood: Likelihood, belief: Belief, physics: Literal["apart", "together", "fixed"] = "apart"
) -> Belief:
    """Maximise the posterior by Fisher scoring, with Σ s sᵀ of the decisions' scores s as the curvature.

    The physics values move each by itself, all together, or not at all.
    """
    scale, size = likelihood.scale, len(belief.physics)
    ways = {"apart": torch.eye(size), "together": torch.ones(size, 1), "fixed": torch.zeros(size, 0)}
    directions = torch.block_diag(ways[physics], torch.eye(2))  # [P + 2, free weights]
    onto = directions / directions.sum(0)
    # The weights are measured from the prior's centre. What no direction moves stays as it is.
    origin = torch.where(directions.any(1), Belief.real(size).point(scale), belief.point(scale))

    def at(weights: np.ndarray) -> Belief:
        return belief.at(origin + directions @ torch.from_numpy(weights).float(), scale)

    def objective(weights: np.ndarray) -> Slope:
        logs, scores = likelihood.scores(at(weights))
        free = (scores @ directions).double().numpy()
        return Slope(-logs.sum().item(), -free.sum(0), free.T @ free)

    points = torch.cat([belief.point(scale)[None], bounds(scale, size)])
    start, low, high = ((points - origin) @ onto).double().numpy()
    prior = (prior_precision(scale, size) @ directions).double().numpy()
    return at(descend(objective, start, prior, 0.025, None, (low, high), 1.0, MAX_STEPS))
