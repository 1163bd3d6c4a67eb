"""Inverse soft Q-learning on tables, with the Bellman constraint solved exactly at every step."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from steadyhand.errors import InputError
from steadyhand.people.tabular import Problem, table

STEPS, RATE = 200, 0.5
LAPSE = 0.01  # so that one fatal slip does not bend the fit
SPREAD = 3.0  # of the prior on each logit of the dynamics
FIRST_NOISE = 2.0  # as a logarithm; starting noisy keeps early guesses from looking impossible
FAR = 1.02  # times the surprise, past what overfitting explains, at which certainty is given up


def count_table(values: object, problem: Problem) -> Tensor:
    counts, shape = table("counts", values), [*problem.arriving.shape, problem.dynamics.shape[1]]
    if list(counts.shape) != shape:
        raise InputError(f"counts has shape {list(counts.shape)}. Give [tasks, states, actions]: {shape}.")
    if (counts < 0).any() or not counts.any():
        raise InputError("counts must say how often each action was taken: none below 0, and some above.")
    return counts


def log_chances(logits: Tensor) -> Tensor:
    """ln π with lapses. [..., A] -> [..., A]."""
    return ((1 - LAPSE) * logits.softmax(-1) + LAPSE / logits.shape[-1]).log()


class Guess:
    """Believed dynamics, as logits to be fitted.

    With the action-intent prior (Equation 7), T_φ(s′ | s, a) = Σ T_real(s′ | s, a′) f(a′ | s, a). The logits
    of f are the sum of a table that all states share and one for each state, so a mix-up that holds
    everywhere is learned from anywhere. Without the prior, any state may follow any other.
    """

    def __init__(self, real: Tensor, prior: bool) -> None:
        states, actions = real.shape[:2]
        shapes = [(actions, actions), (states, actions, actions)] if prior else [real.shape]
        self.real, self.prior = real, prior
        self.weights = [torch.zeros(shape, requires_grad=True) for shape in shapes]

    def _logits(self) -> Tensor:
        return self.weights[0] + self.weights[1] if self.prior else self.weights[0]

    def dynamics(self) -> Tensor:
        chances = self._logits().softmax(-1)
        return chances @ self.real if self.prior else chances

    def penalty(self) -> Tensor:
        """Small logits, and definite beliefs: a control that is never pressed may as well be wholly fatal."""
        logs = self._logits().log_softmax(-1)
        return self.weights[-1].square().sum() / (2 * SPREAD**2) - (logs.exp() * logs).sum()


def climb(
    problem: Problem,
    counts: Tensor,
    weights: Sequence[Tensor],
    model: Callable[[], tuple[Tensor, Tensor, Tensor, Tensor]],
    steps: int,
) -> Iterator[None]:
    """Minimise −Σ counts · ln π + penalty by Adam, and yield after each step.

    `model` makes the dynamics, the rewards for arriving, the noise and the penalty out of `weights`.
    """
    adam = torch.optim.Adam(weights, RATE, betas=(0.9, 0.9), fused=True)
    value = torch.zeros_like(problem.arriving)
    for step in range(steps):
        with torch.enable_grad():
            dynamics, arriving, noise, penalty = model()
            value = problem.improved(value, dynamics, arriving)
            logits = problem.q(value, dynamics, arriving) / (problem.temperature * noise)
            # Lapses come late, since they would excuse a guess that makes common actions fatal.
            logs = log_chances(logits) if step > 0.7 * steps else logits.log_softmax(-1)
            adam.zero_grad()
            (penalty - (counts * logs).sum()).backward()
        adam.param_groups[0]["lr"] = RATE * min(1.0, 2 * (1 - step / steps))
        adam.step()
        value = value.detach()
        yield


@dataclass
class TabularBelief:
    dynamics: Tensor  # [S, A, S]
    noise: float  # the person's temperature, as a multiple of the problem's
    shared: Tensor | None = None  # [A, A]: under the prior, f(a′ | a) in a state that was never seen

    def logits(self, problem: Problem) -> Tensor:
        """Of the person's choices in these tasks: [T, S, A]."""
        believed = replace(problem, dynamics=self.dynamics)
        return believed.logits(believed.solve()) / self.noise


def fit_belief(problem: Problem, counts: object, prior: bool = True) -> TabularBelief:
    """The dynamics under which the person's actions are likeliest, in tasks whose rewards are known.

    counts[task, s, a] says how often they took a in s. `prior` restricts each action's believed outcome to
    those that some action really has.
    """
    counts = count_table(counts, problem)
    belief = fit_chances(problem, counts, prior)
    return belief if prior else made_certain(problem, counts, belief)


def fit_chances(problem: Problem, counts: Tensor, prior: bool) -> TabularBelief:
    """Starts from a belief in which all actions are alike."""
    guess, log_noise = Guess(problem.dynamics, prior), torch.tensor(FIRST_NOISE, requires_grad=True)

    def model() -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return guess.dynamics(), problem.arriving, log_noise.exp(), guess.penalty() + log_noise**2 / 8

    deque(climb(problem, counts, [*guess.weights, log_noise], model, STEPS), maxlen=0)
    shared = guess.weights[0].detach().softmax(-1) if prior else None
    return TabularBelief(guess.dynamics().detach(), log_noise.exp().item(), shared)


def made_certain(problem: Problem, counts: Tensor, free: TabularBelief) -> TabularBelief:
    """A belief with one outcome for each action, unless `free` explains the play far better.

    Free chances can blur or shift all of a state's outcomes alike, at almost no cost in likelihood. Here
    each state's outcomes are searched for among all states, judging those by their real values.
    """
    visited, value = counts.sum((0, 2)).nonzero()[:, 0], problem.solve()

    def certain(noise: float) -> TabularBelief:
        ahead = problem.ahead(value, problem.arriving) / (problem.temperature * noise)
        acting = torch.as_tensor(problem.acting) / (problem.temperature * noise)
        wins = torch.nn.functional.logsigmoid(ahead[:, :, None] - ahead[:, None])
        outcomes = torch.stack([_outcomes(counts[:, s], acting[:, s], ahead, wins) for s in visited])
        return TabularBelief(free.dynamics.index_put((visited,), torch.eye(ahead.shape[1])[outcomes]), noise)

    def height(belief: TabularBelief) -> float:
        return (counts * log_chances(belief.logits(problem))).sum().item()

    best = max((certain(free.noise * factor) for factor in (0.8, 1.0, 1.2, 1.4)), key=height)
    overfit = len(visited) * counts.shape[2] * math.log(counts.shape[1])
    return best if height(best) > FAR * height(free) - overfit else free


def _outcomes(counts: Tensor, acting: Tensor, ahead: Tensor, wins: Tensor) -> Tensor:
    """The likeliest next state for each action of one state.  [T, A], [T, A], [T, S], [T, S, S] -> [A].

    For each action a and outcome i, every other action b takes the outcome j that best explains the choices
    between the two. wins[t, i, j] is ln P(i is preferred to j).
    """
    fit, actions = torch.einsum("ta,tij->aij", counts, wins), torch.arange(counts.shape[1])
    proposals = (fit[:, None] + fit.mT).argmax(-1)  # [a, b, i]
    proposals[actions, actions] = torch.arange(ahead.shape[1])
    proposals = proposals.transpose(0, 1).flatten(1)  # [b, a · i]
    logs = (ahead[:, proposals] + acting[..., None]).log_softmax(1)
    return proposals[:, (counts[..., None] * logs).sum((0, 1)).argmax()]


def transfer_scores(believed: Tensor, real: Tensor) -> Tensor:
    """−KL(T_φ(· | s, pressed) ‖ T_real(· | s, a)) up to a constant: Equation 8 executes the best a.

    The real chances are kept above 0, or every divergence could be infinite.  -> [S, pressed, a].
    """
    return believed @ (real + 1e-6).log().mT
