"""Infer the goal through the person's belief; act well for it under the real physics."""

import torch
from torch import Tensor

from steadyhand.assist.assistant import Transfer
from steadyhand.assist.tolerance import nearest_good, tolerance
from steadyhand.core.delay import delayed
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.people.person import SoftOptimal, choice_probabilities
from steadyhand.planning.dynamics import World

CHANGE_OF_MIND = 1e-3  # the chance, each decision, that the person picks a goal afresh
LEAST_LAPSE = 0.05  # no single input rules a goal out
TIE = 0.01  # of τ: far above rounding, and far below any preference


def bayes(posterior: Tensor, likelihood: Tensor) -> Tensor:
    """One step of Bayes' rule over goals. An all-zero posterior starts afresh.  [N, goals] each."""
    joint = (posterior + CHANGE_OF_MIND / int(posterior.shape[1])) * likelihood
    return joint / joint.sum(1, keepdim=True)


def evidence(chances: Tensor, options: DiscretizedActions, meant: Tensor) -> Tensor:
    """The input's likelihood under each of H hypotheses, summing to 1.  [N, H, G, K], [N, A] -> [N, H]."""
    likelihood = (chances * options.one_hot(options.nearest(meant))[:, None]).sum(-1) + 1e-6
    return likelihood.log().sum(-1).softmax(-1)


def corrected(q: Tensor, distance: Tensor, allowed: Tensor, alpha: Tensor) -> Tensor:
    """The tolerance rule, with ties going to the input: before a certain crash, only rounding parts Qs."""
    return nearest_good(q - TIE * distance, distance, allowed, alpha)


class EveryGoal:
    """A state beside each goal.  [..., S] -> [..., goals, D]."""

    def __init__(self, world: World) -> None:
        # Placing by product and sum keeps the graph free of shapes computed at run time.
        self.place = torch.cat([torch.eye(world.state_size), world.goal_drift], 1)
        self.goals = torch.nn.functional.pad(world.goals, (world.state_size, 0))

    def __call__(self, state: Tensor) -> Tensor:
        return (state @ self.place).unsqueeze(state.ndim - 1) + self.goals


class GoalTransfer(Transfer):
    """Memory holds the posterior over goals, then the states that a late person has yet to react to."""

    def __init__(self, person: SoftOptimal, alpha: float) -> None:
        super().__init__()
        self.person, self.value, self.alpha = person, person.value, alpha
        world = self.value.world
        self.goal_count = len(world.goals)
        self.physics = torch.stack([person.physics, torch.ones_like(person.physics)])[:, None]
        self.memory_size = self.goal_count + person.delay * world.state_size if self.goal_count > 1 else 0
        self.every_goal = EveryGoal(world)

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        options, person = self.value.world.options, self.person
        distance = options.distance(meant)
        if self.goal_count == 1:
            q = self.value.q(self.every_goal(state)[:, 0], self.physics[1])
        else:
            seen, line = delayed(state, memory[:, self.goal_count :], first)
            x = self.every_goal(torch.stack([seen, state], 1))  # [N, 2, goals, D]
            believed, real = self.value.q(x, self.physics).unbind(1)
            chances = choice_probabilities(
                believed, allowed[:, None], person.noise, max(person.lapse, LEAST_LAPSE)
            )
            posterior = bayes(memory[:, : self.goal_count], evidence(chances, options, meant))
            q = (posterior[..., None, None] * real).sum(1)
            memory = torch.cat([posterior, line], 1) if person.delay else posterior
        return corrected(q, distance, allowed, tolerance(assistance, self.alpha)), memory
