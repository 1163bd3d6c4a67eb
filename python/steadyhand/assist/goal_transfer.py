"""Infer the goal through the person's belief; act well for it under the real physics."""

import torch
from torch import Tensor

from steadyhand.assist.assistant import Transfer
from steadyhand.assist.bayes import bayes_filter
from steadyhand.assist.goals import with_each_goal
from steadyhand.assist.tolerance import nearest_good, tolerance
from steadyhand.core.delay import delayed
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.people.person import SoftOptimal, choice_probabilities

CHANGE_OF_MIND = 1e-3  # the chance, each decision, that the person picks a goal afresh
LEAST_LAPSE = 0.05  # no single input rules a goal out
TIE = 0.01  # of τ: far above rounding, and far below any preference


def updated(posterior: Tensor, chances: Tensor, options: DiscretizedActions, meant: Tensor) -> Tensor:
    """The posterior [N, H] after one input [N, A], given each hypothesis's chances [N, H, G, K]."""
    prior = posterior + CHANGE_OF_MIND / int(posterior.shape[1])
    return bayes_filter(prior, chances, options.one_hot(options.nearest(meant)))


def corrected(q: Tensor, distance: Tensor, allowed: Tensor, alpha: Tensor, stakes: float = 0.0) -> Tensor:
    """The tolerance rule, with ties going to the input: before a certain crash, only rounding parts Qs."""
    return nearest_good(q - TIE * distance, distance, allowed, alpha, stakes)


class GoalTransfer(Transfer):
    """Memory holds the posterior over goals, then the states that a late person has yet to react to."""

    def __init__(self, person: SoftOptimal, alpha: float, stakes: float = 0.0) -> None:
        super().__init__()
        self.person, self.value, self.alpha, self.stakes = person, person.value, alpha, stakes
        dynamics = self.value.dynamics
        self.goal_count = len(dynamics.goals)
        self.physics = torch.stack([person.physics, torch.ones_like(person.physics)])[:, None]
        self.memory_size = self.goal_count + person.delay * dynamics.state_size if self.goal_count > 1 else 0

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        options, person = self.value.dynamics.options, self.person
        goals, drift = self.value.dynamics.goals, self.value.dynamics.goal_drift
        distance = options.distance(meant)
        if self.goal_count == 1:
            q = self.value.q(with_each_goal(state, goals, drift)[:, 0], self.physics[1])
        else:
            seen, line = delayed(state, memory[:, self.goal_count :], first)
            x = with_each_goal(torch.stack([seen, state], 1), goals, drift)  # [N, 2, goals, D]
            believed, real = self.value.q(x, self.physics).unbind(1)
            chances = choice_probabilities(
                believed, allowed[:, None], person.noise, max(person.lapse, LEAST_LAPSE)
            )
            posterior = updated(memory[:, : self.goal_count], chances, options, meant)
            q = (posterior[..., None, None] * real).sum(1)
            memory = torch.cat([posterior, line], 1) if person.delay else posterior
        return corrected(q, distance, allowed, tolerance(assistance, self.alpha), self.stakes), memory
