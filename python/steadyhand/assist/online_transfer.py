"""Calibration while playing: infer the belief and the goal together, from this episode's inputs alone."""

import torch
from torch import Tensor, nn

from steadyhand.assist.assistant import Transfer
from steadyhand.assist.goal_transfer import LEAST_LAPSE, EveryGoal, bayes, corrected, evidence
from steadyhand.assist.tolerance import tolerance
from steadyhand.nn.mlp import mlp
from steadyhand.people.person import choice_probabilities
from steadyhand.planning.dynamics import World
from steadyhand.planning.soft_value import SoftValue

KINDS = 32  # of people; the first has correct beliefs and a steady hand
HIDDEN, LAYERS = 96, 3


class Reader(nn.Module):
    """The logits of every kind of person's choice, in one pass where the value would need KINDS × options."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self.features, self.shape = world.features, (KINDS, *world.options.valid.shape)
        self.network = mlp(world.feature_size, HIDDEN, LAYERS, KINDS * world.options.valid.numel())

    def forward(self, x: Tensor) -> Tensor:
        """[..., D] -> [..., KINDS, G, K]."""
        return self.network(self.features(x)).unflatten(-1, self.shape)


def marginals(memory: Tensor, goal_count: int) -> tuple[Tensor, Tensor]:
    """The posterior over goals [N, goals], and how sure it is that the person needs help [N, 1].

    That is the share of its prior which the first kind of person has lost.
    """
    posterior = memory.reshape(-1, goal_count, KINDS)
    return posterior.sum(2), (1 - KINDS * posterior[:, :, :1].sum(1)).clamp(min=0)


class OnlineTransfer(Transfer):
    """Memory holds the posterior over goals × kinds of people. The tolerance is 1 − sureness · (1 − α)."""

    def __init__(self, value: SoftValue, reader: Reader, alpha: float) -> None:
        super().__init__()
        self.value, self.reader, self.alpha = value, reader, alpha
        self.every_goal, self.real = EveryGoal(value.world), torch.ones(len(value.world.physics))
        self.goal_count = len(value.world.goals)
        self.memory_size = self.goal_count * KINDS

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        options, x = self.value.world.options, self.every_goal(state)
        logits = self.reader(x).reshape(-1, self.memory_size, options.groups, options.width)
        chances = choice_probabilities(logits, allowed[:, None], 1.0, LEAST_LAPSE)
        memory = bayes(memory, evidence(chances, options, meant))
        goals, sureness = marginals(memory, self.goal_count)
        q = (goals[..., None, None] * self.value.q(x, self.real)).sum(1)
        alpha = 1 - sureness * (1 - tolerance(assistance, self.alpha))
        return corrected(q, options.distance(meant), allowed, alpha), memory
