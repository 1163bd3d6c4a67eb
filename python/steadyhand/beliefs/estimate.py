"""A belief with its evidence: the held-out check, intervals and likelihood curves."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from steadyhand.beliefs import amortized
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.planning.dynamics import Dynamics
from steadyhand.planning.soft_value import SoftValue

MOST_DECISIONS = 6000  # past this, the value's error and not the sample limits accuracy
Z90 = 1.645
ENTANGLED = 0.8  # a correlation of two estimates past which one can stand in for the other
DESCRIBED = (
    0.7  # of what a clone explains beyond chance, which a belief must too if it is to be a measurement
)
CURVE_POINTS, CURVE_DECISIONS = 13, 600

Fit = Callable[[Likelihood, Belief], Belief]


@dataclass
class Estimate:
    belief: Belief
    real: Belief  # the best fit with the real physics: a noise, a lapse rate and a delay
    parameters: dict[str, dict[str, float]]  # estimate, low and high, for 90% intervals
    held_out: dict[str, float]  # mean ln π a decision, under "belief", "real", "chance" and perhaps "clone"
    curves: dict[str, tuple[list[float], list[float]]]  # mean ln π as one value varies
    decisions: int
    loose: dict[str, list[str]]  # the values with wide intervals, each with those it cannot be told from
    tied: bool  # whether the physics values were fitted as one
    described: bool  # whether the person plays enough like a planner for the physics to mean anything

    @property
    def beats_reality(self) -> bool:
        return self.held_out["belief"] > self.held_out["real"]

    @property
    def misjudged(self) -> list[str]:
        """The physics values whose intervals leave out the real one."""
        return [
            name
            for name in self.curves
            if not self.parameters[name]["low"] <= 1 <= self.parameters[name]["high"]
        ]


def fitted_part(value: SoftValue, demos: Demonstrations) -> Demonstrations:
    return demos.thinned(MOST_DECISIONS // value.dynamics.breadth)


def measured_error(value: SoftValue, play: Demonstrations) -> Tensor:
    """The spread of each value's estimate that the learned dynamics and value cause by themselves. [P].

    `play` is by a player who learned in the real scene, without either, and so misjudges nothing: any belief
    that is found in it is error. One fit shows a value's error only once, so each is pooled with the others.
    """
    likelihood = Likelihood(value, play, torch.arange(len(play) // value.dynamics.breadth))
    found = amortized.refine(likelihood, Belief.real(len(value.dynamics.physics)))
    squares = likelihood.scale.coordinates(found.physics).square()
    return ((squares + squares.mean()) / 2).sqrt()


def estimate(
    value: SoftValue,
    demos: Demonstrations,
    fit: Fit,
    finish: Fit,
    error: Tensor | None = None,
    clone_score: float | None = None,
) -> Estimate:
    """Fit on three quarters of the play and score on the rest. `finish` then refits on all.

    In a learned scene, `error` is the `measured_error`, and `clone_score` a clone's mean held-out ln π.
    """
    demos = fitted_part(value, demos)
    train, test, everything = (
        Likelihood(value, demos, rows.nonzero()[:, 0])
        for rows in (~demos.held_out, demos.held_out, torch.ones(len(demos), dtype=torch.bool))
    )
    start = Belief.real(len(value.dynamics.physics))
    # Reality gets its own noise and reaction time, so that only the belief can make the difference.
    real = amortized.refine(train, amortized.fit_habits(train, start, swaps=False), "fixed")
    belief = fit(train, start)
    held_out = {
        "belief": test(belief).mean().item(),
        "real": test(real).mean().item(),
        "chance": -test.allowed.sum(-1).clamp(min=1).log().sum(-1).mean().item(),
    }
    described = True
    if clone_score is not None:
        held_out["clone"], chance = clone_score, held_out["chance"]
        described = held_out["belief"] - chance >= DESCRIBED * (clone_score - chance)
    belief = finish(everything, belief)
    covariance = _covariance(everything, belief)
    ends = _ends(everything, belief, covariance, error, described)
    if held_out["belief"] <= held_out["real"]:  # Then reality, at the origin, is not ruled out.
        ends[0, :-2].clamp_(max=0.0)
        ends[1, :-2].clamp_(min=0.0)
    parameters, loose = _parameters(everything, belief, ends), _loose(value.dynamics, ends, covariance)
    tied, curves = amortized.is_tied(belief, everything.scale), _curves(everything, belief)
    return Estimate(belief, real, parameters, held_out, curves, len(demos), loose, tied, described)


def _covariance(likelihood: Likelihood, belief: Belief) -> Tensor:
    """Laplace's, stretched where the sandwich one is wider, which lets an episode's errors go together."""
    scores = likelihood.scores(belief)[1] * min(1.0, likelihood.scale.trusted / len(likelihood)) ** 0.5
    prior = torch.diag(amortized.prior_precision(likelihood.scale, len(belief.physics))).double()
    inverse = torch.linalg.inv(scores.double().T @ scores.double() + prior)
    blocks = likelihood.by_block(scores - scores.mean(0)).double()
    stretch = ((inverse @ (blocks.T @ blocks + prior) @ inverse).diag() / inverse.diag()).clamp(min=1).sqrt()
    return (stretch[:, None] * inverse * stretch).float()


def _ends(
    likelihood: Likelihood, belief: Belief, covariance: Tensor, error: Tensor | None, described: bool
) -> Tensor:
    """The points at the low and high ends of the 90% intervals. [2, P + 2].

    A fit that has run into a corner of the range has found no peak, so its curvature rules nothing out.
    Nor does the fit of someone whom no belief describes.
    """
    scale, point = likelihood.scale, belief.point(likelihood.scale)
    errors = torch.full_like(point, scale.value_error)
    if error is not None:
        errors[:-2] = error
    reach = Z90 * (covariance.diag() + errors**2).sqrt()
    ends = point + torch.stack([-reach, reach])
    if scale.cornered(point[:-2]) or not described:
        ends[0, :-2].clamp_(max=scale.bounds[0])
        ends[1, :-2].clamp_(min=scale.bounds[1])
    return ends


def _parameters(likelihood: Likelihood, belief: Belief, ends: Tensor) -> dict[str, dict[str, float]]:
    names = (*likelihood.value.dynamics.physics, "noise", "lapse")
    points = torch.cat([belief.point(likelihood.scale)[None], ends])
    values = torch.cat([likelihood.scale.possible(points[:, :-2]), points[:, -2:].exp()], 1).T
    values[-1].clamp_(max=1.0)
    rows = dict(zip(names, values.tolist(), strict=True))
    rows["delay"] = [belief.delay, *_delay_range(likelihood, belief)]
    rows |= {str(swap): [1, 1, 1] for swap in belief.swaps}
    return {name: dict(zip(("estimate", "low", "high"), row, strict=True)) for name, row in rows.items()}


def _loose(dynamics: Dynamics, ends: Tensor, covariance: Tensor) -> dict[str, list[str]]:
    names, spread = (*dynamics.physics, "noise"), covariance.diag().sqrt()
    entangled = (covariance / spread / spread[:, None]).abs() > ENTANGLED
    low, high = dynamics.scale.coordinates(dynamics.scale.possible(ends[:, :-2]))
    return {
        name: [other for j, other in enumerate(names) if j != i and entangled[i, j]]
        for i, name in enumerate(dynamics.physics)
        if high[i] - low[i] > dynamics.scale.wide
    }


def _delay_range(likelihood: Likelihood, belief: Belief) -> tuple[int, int]:
    """The delays that explain the play not clearly worse than the estimate does."""
    q, meant = likelihood.q(likelihood.demos.x, belief.physics), likelihood.meant(belief)
    logs = torch.stack(
        [
            likelihood.by_block(
                likelihood.of_q(q[likelihood.demos.seen_rows(d)], meant, likelihood.allowed, belief.theta)
            )
            for d in range(amortized.MAX_DELAY + 1)
        ]
    )
    loss = logs[belief.delay] - logs
    close = (loss.sum(1) <= Z90 * (1 + loss.std(1) * math.sqrt(loss.shape[1]))).nonzero()
    return int(close.min()), int(close.max())


def _curves(likelihood: Likelihood, belief: Belief) -> dict[str, tuple[list[float], list[float]]]:
    few, scale = likelihood.sample(CURVE_DECISIONS), likelihood.scale
    point, curves = belief.point(scale), {}
    for i, name in enumerate(likelihood.value.dynamics.physics):
        grid = torch.cat([torch.linspace(*scale.bounds, CURVE_POINTS), point[i, None]]).sort().values
        points = point.repeat(len(grid), 1)
        points[:, i] = grid
        curves[name] = scale.physics(grid).tolist(), [few(belief.at(p, scale)).mean().item() for p in points]
    return curves
