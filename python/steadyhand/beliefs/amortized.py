"""Fit a belief by likelihood alone, through a value that already solves the Bellman constraint."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.grounds import Ground
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.people.soft_value import LOG_RANGE
from steadyhand.scenes.controls import possible_swaps

PRIOR_SPREAD = 0.6  # of a physics value's logarithm around the real one
NOISE_RANGE, LAPSE_RANGE = (math.log(0.05), math.log(200.0)), (math.log(1e-3), math.log(0.9))
MAX_DELAY, MAX_SWAPS = 15, 4
STARTS, CLIMBS, START_DECISIONS, MAX_STEPS = 32, 4, 500, 30
CLEARLY = 3.0  # standard errors by which a swap or a delay must help


def prior_precision(size: int) -> Tensor:
    return torch.tensor([PRIOR_SPREAD**-2] * size + [0.1, 0.1])


def bounds(size: int) -> Tensor:
    """[2, P + 2]."""
    return torch.tensor([LOG_RANGE] * size + [NOISE_RANGE, LAPSE_RANGE]).T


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
    return belief


def polish(likelihood: Likelihood, belief: Belief, ground: Ground) -> Belief:
    """The last fit, through a value that has practised on this very person."""
    value = ground.value_near(likelihood.play.x, belief.physics)
    return refine(Likelihood(value, likelihood.play, likelihood.rows), belief)


def _search(likelihood: Likelihood, belief: Belief) -> Belief:
    """The likelihood has several peaks: climb from the best few of many starts, on a sample of the play."""
    few = likelihood.sample(START_DECISIONS)
    size, seen, meant = len(belief.physics), few.seen(belief), few.meant(belief)
    spread = 1.6 * torch.quasirandom.SobolEngine(size, scramble=True, seed=0).draw(STARTS) - 0.9
    starts = [
        _best_noise(few, few.q(seen, start.exp()), meant, start) for start in [torch.zeros(size), *spread]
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
    play, options = likelihood.play, likelihood.options
    q = likelihood.q(play.x, belief.physics)
    candidates = possible_swaps(options.continuous, options.branches) if swaps else []

    def scored(candidate: Belief) -> tuple[Tensor, Belief]:
        seen = q[play.seen_rows(candidate.delay)[likelihood.rows]]
        logs, theta = _best_noise(likelihood, seen, likelihood.meant(candidate), belief.theta[:-2])
        return likelihood.by_block(logs), replace(candidate, theta=theta)

    def improved(present: tuple[Tensor, Belief], others: list[Belief]) -> tuple[Tensor, Belief]:
        best = max(map(scored, others), key=lambda pair: pair[0].sum().item(), default=present)
        gain = best[0] - present[0]
        return best if gain.sum() > CLEARLY * (1 + gain.std().nan_to_num() * len(gain) ** 0.5) else present

    present = scored(replace(belief, delay=0, swaps=()))
    for _ in range(MAX_SWAPS):
        before = present
        present = improved(before, [replace(before[1], swaps=(*before[1].swaps, s)) for s in candidates])
        if present is before:
            break
    return improved(present, [replace(present[1], delay=d) for d in range(1, MAX_DELAY + 1)])[1]


def refine(likelihood: Likelihood, belief: Belief, physics: bool = True) -> Belief:
    """Maximise the posterior by damped scoring steps, with Σ s sᵀ of the decisions' scores as curvature."""
    size = len(belief.physics)
    precision, (low, high), centre = prior_precision(size), bounds(size), Belief.real(size).theta
    movable = torch.tensor([physics] * size + [True, True])

    def at(theta: Tensor) -> tuple[float, Tensor, Tensor]:
        logs, scores = likelihood.scores(replace(belief, theta=theta))
        pull = precision * (theta - centre)
        return float(logs.sum() - pull @ (theta - centre) / 2), scores.sum(0) - pull, scores.T @ scores

    theta, damping = belief.theta, 1e-3
    height, slope, information = at(theta)
    for _ in range(MAX_STEPS):
        free = movable & ~((theta <= low) & (slope < 0)) & ~((theta >= high) & (slope > 0))
        curvature = information + torch.diag(precision + damping * information.diag() + damping * 10)
        step = torch.zeros_like(theta)
        step[free] = torch.linalg.solve(curvature[free][:, free], slope[free])
        if step @ slope < 0.05:
            break
        trial = (theta + step / step.abs().max().clamp(min=1.0)).clamp(low, high)
        there = at(trial)
        if there[0] > height:
            theta, (height, slope, information), damping = trial, there, damping / 4
        else:
            damping = max(10 * damping, 0.03)
    return replace(belief, theta=theta)
