"""A belief with its evidence: the held-out check, intervals and likelihood curves."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from steadyhand.beliefs import amortized
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.people.play import Play
from steadyhand.people.soft_value import LOG_RANGE, SoftValue

MOST_DECISIONS = 6000  # past this, the value's error and not the sample limits accuracy
Z90 = 1.645
VALUE_ERROR = 0.09  # spread in a logarithm that more recordings would not remove, as seen on the lander
CURVE_POINTS, CURVE_DECISIONS = 13, 600

Fit = Callable[[Likelihood, Belief], Belief]


@dataclass
class Estimate:
    belief: Belief
    parameters: dict[str, dict[str, float]]  # estimate, low and high, for 90% intervals
    held_out: dict[str, float]  # mean ln π a decision, under "belief", "real" and "chance"
    curves: dict[str, tuple[list[float], list[float]]]  # mean ln π as one value varies
    decisions: int

    @property
    def beats_reality(self) -> bool:
        return self.held_out["belief"] > self.held_out["real"]


def estimate(value: SoftValue, play: Play, fit: Fit, finish: Fit) -> Estimate:
    """Fit on three quarters of the play and score on the rest. `finish` then refits on all."""
    play = play.thinned(MOST_DECISIONS)
    train, test, everything = (
        Likelihood(value, play, rows.nonzero()[:, 0])
        for rows in (~play.held_out, play.held_out, torch.ones(len(play), dtype=torch.bool))
    )
    start = Belief.real(len(value.world.physics))
    # Reality gets its own noise and reaction time, so that only the belief can make the difference.
    real = amortized.refine(train, amortized.fit_habits(train, start, swaps=False), physics=False)
    belief = fit(train, start)
    held_out = {
        "belief": test(belief).mean().item(),
        "real": test(real).mean().item(),
        "chance": -test.allowed.sum(-1).clamp(min=1).log().sum(-1).mean().item(),
    }
    belief = finish(everything, belief)
    return Estimate(belief, _parameters(everything, belief), held_out, _curves(everything, belief), len(play))


def _parameters(likelihood: Likelihood, belief: Belief) -> dict[str, dict[str, float]]:
    names = (*likelihood.value.world.physics, "noise", "lapse")
    reach = Z90 * (_variance(likelihood, belief) + VALUE_ERROR**2).sqrt()
    ends = torch.stack([belief.theta, belief.theta - reach, belief.theta + reach], 1).exp()
    ends[-1].clamp_(max=1.0)
    rows = dict(zip(names, ends.tolist(), strict=True))
    rows["delay"] = [belief.delay, *_delay_range(likelihood, belief)]
    rows |= {str(swap): [1, 1, 1] for swap in belief.swaps}
    return {name: dict(zip(("estimate", "low", "high"), row, strict=True)) for name, row in rows.items()}


def _variance(likelihood: Likelihood, belief: Belief) -> Tensor:
    """The larger of the Laplace variance and the sandwich one, which lets an episode's errors go together."""
    _, scores = likelihood.scores(belief)
    prior = torch.diag(amortized.prior_precision(len(belief.physics))).double()
    inverse = torch.linalg.inv(scores.double().T @ scores.double() + prior)
    blocks = likelihood.by_block(scores - scores.mean(0)).double()
    return torch.maximum(inverse.diag(), (inverse @ (blocks.T @ blocks + prior) @ inverse).diag()).float()


def _delay_range(likelihood: Likelihood, belief: Belief) -> tuple[int, int]:
    """The delays that explain the play not clearly worse than the estimate does."""
    q, meant = likelihood.q(likelihood.play.x, belief.physics), likelihood.meant(belief)
    logs = torch.stack(
        [
            likelihood.by_block(
                likelihood.of_q(q[likelihood.play.seen_rows(d)], meant, likelihood.allowed, belief.theta)
            )
            for d in range(amortized.MAX_DELAY + 1)
        ]
    )
    loss = logs[belief.delay] - logs
    close = (loss.sum(1) <= Z90 * (1 + loss.std(1) * math.sqrt(loss.shape[1]))).nonzero()
    return int(close.min()), int(close.max())


def _curves(likelihood: Likelihood, belief: Belief) -> dict[str, tuple[list[float], list[float]]]:
    few = likelihood.sample(CURVE_DECISIONS)
    curves = {}
    for i, name in enumerate(likelihood.value.world.physics):
        grid = torch.cat([torch.linspace(*LOG_RANGE, CURVE_POINTS), belief.theta[i, None]]).sort().values
        thetas = belief.theta.repeat(len(grid), 1)
        thetas[:, i] = grid
        curves[name] = grid.exp().tolist(), [few(replace(belief, theta=t)).mean().item() for t in thetas]
    return curves
