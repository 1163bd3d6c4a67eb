"""What a misguided person wants: MaxCausalEnt IRL through the dynamics that they believe in."""

from collections import deque
from collections.abc import Iterator

import torch
from torch import Tensor

from steadyhand.beliefs.tabular import Guess, climb, count_table
from steadyhand.people.tabular import Problem, dynamics_table, table

STEPS = 100
SPREAD = 5.0  # of the prior on a state's reward, in units of the person's temperature
REAL_START = 1.0  # SERD's first logit for an action meaning itself; with none, no gradient would move


def reward_steps(
    dynamics: object, counts: object, ends: object = 0.0, gamma: float = Problem.gamma, serd: bool = False
) -> Iterator[Tensor]:
    """The rewards after each step of `infer_rewards`."""
    dynamics, counts = dynamics_table(dynamics), table("counts", counts)
    arriving = torch.zeros(len(counts) if counts.ndim == 3 else 1, len(dynamics), requires_grad=True)
    problem = Problem(dynamics, arriving.detach(), table("ends", ends), gamma=gamma)
    guess, noise = Guess(dynamics, prior=True), torch.ones(())
    guess.weights[0].data.fill_diagonal_(REAL_START)

    def model() -> tuple[Tensor, Tensor, Tensor, Tensor]:
        penalty = arriving.square().sum() / (2 * SPREAD**2)
        if serd:
            return guess.dynamics(), arriving, noise, penalty + guess.penalty()
        return problem.dynamics, arriving, noise, penalty

    for _ in climb(problem, count_table(counts, problem), [arriving, *guess.weights], model, STEPS):
        yield arriving.detach().clone()


def infer_rewards(
    dynamics: object, counts: object, ends: object = 0.0, gamma: float = Problem.gamma, serd: bool = False
) -> Tensor:
    """The rewards for arriving in each state [T, S] under which counts[task, s, a] are likeliest.

    Give the dynamics [S, A, S] of `fit_belief`; with the real ones this is plain MaxCausalEnt IRL (Ziebart,
    2010). With `serd`, give the real ones: the belief is then fitted along with the rewards, under the
    action-intent prior (after Herman and others, 2016). `ends` [S] or [T, S] marks known terminal states.
    Rewards come in units of the person's temperature.
    """
    return deque(reward_steps(dynamics, counts, ends, gamma, serd), maxlen=1)[0]


def plan(problem: Problem) -> Tensor:
    """The action with the highest soft Q in each state of each task: [T, S]."""
    return problem.logits(problem.solve()).argmax(-1)


def expected_return(problem: Problem, policy: Tensor) -> Tensor:
    """The exact discounted return from each state, of actions [T, S] or their chances [T, S, A]: [T, S]."""
    if policy.ndim == 2:
        policy = torch.eye(problem.dynamics.shape[1])[policy]
    rewards = problem.q(torch.zeros_like(problem.arriving), problem.dynamics, problem.arriving)
    return problem.accumulate((policy * rewards).sum(-1), policy, problem.dynamics)
