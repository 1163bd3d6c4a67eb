"""What a misguided person wants: MaxCausalEnt IRL through the dynamics that they believe in."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from steadyhand.beliefs.tabular import Guess, climb, count_table
from steadyhand.people.tabular import Problem, dynamics_table, table

STEPS = 100
SPREAD = 5.0  # of the prior on a state's reward, in units of the person's temperature
COLD = 1e-3  # the temperature of a plan, as a share of the rewards' range


def reward_steps(
    dynamics: object,
    counts: object,
    ends: object = 0.0,
    gamma: float = Problem.gamma,
    serd: bool = False,
    steps: int = STEPS,
) -> Iterator[Tensor]:
    """The rewards for arriving [T, S] after each step of `infer_rewards`."""
    dynamics, counts = dynamics_table(dynamics), table("counts", counts)
    arriving = torch.zeros(len(counts) if counts.ndim == 3 else 1, len(dynamics), requires_grad=True)
    problem = Problem(dynamics, arriving.detach(), table("ends", ends), gamma=gamma)
    guess, noise = Guess(dynamics, prior=True), torch.ones(())

    def model() -> tuple[Tensor, Tensor, Tensor, Tensor]:
        penalty = arriving.square().sum() / (2 * SPREAD**2)
        if serd:
            return guess.dynamics(), arriving, noise, penalty + guess.penalty()
        return problem.dynamics, arriving, noise, penalty

    for _ in climb(problem, count_table(counts, problem), [arriving, *guess.weights], model, steps):
        yield arriving.detach().clone()


def infer_rewards(
    dynamics: object,
    counts: object,
    ends: object = 0.0,
    gamma: float = Problem.gamma,
    serd: bool = False,
    steps: int = STEPS,
) -> Tensor:
    """The rewards for arriving in each state [T, S] under which counts[task, s, a] are likeliest.

    Give the dynamics [S, A, S] of `fit_belief`; with the real ones this is plain MaxCausalEnt IRL (Ziebart,
    2010). With `serd`, give the real ones: the belief is then fitted along with the rewards, under the
    action-intent prior (after Herman and others, 2016). `ends` [S] or [T, S] marks known terminal states.
    """
    return deque(reward_steps(dynamics, counts, ends, gamma, serd, steps), maxlen=1)[0]


def best_policy(problem: Problem) -> Tensor:
    """The action to take in each state of each task, as chances of 0 or 1: [T, S, A]."""
    span = (
        problem.arriving.max() - problem.arriving.min() + torch.as_tensor(problem.acting).abs().max()
    ).item()
    cold = replace(problem, temperature=COLD * (span or 1.0))
    q = cold.logits(cold.solve())
    return torch.nn.functional.one_hot(q.argmax(-1), q.shape[-1]).float()


def expected_return(problem: Problem, policy: Tensor) -> Tensor:
    """The exact discounted return from each state.  [T, S, A] -> [T, S]."""
    rewards = problem.q(torch.zeros_like(problem.arriving), problem.dynamics, problem.arriving)
    return problem.accumulate((policy * rewards).sum(-1), policy, problem.dynamics)
