"""Calibration while playing: infer the belief and the goal together, from this episode's inputs alone."""

import torch
from torch import Tensor, nn

from steadyhand.assist.assistant import Transfer
from steadyhand.assist.bayes import ChoiceModel
from steadyhand.assist.goal_transfer import LEAST_LAPSE, corrected, updated
from steadyhand.assist.goals import with_each_goal
from steadyhand.assist.tolerance import tolerance
from steadyhand.nn.mlp import accept_fewer_inputs
from steadyhand.people.person import choice_probabilities
from steadyhand.planning.dynamics import Dynamics
from steadyhand.planning.soft_value import SoftValue

KINDS = 32  # of people; the first has correct beliefs and a steady hand
HIDDEN, LAYERS = 96, 3


class PlayerModel(nn.Module):
    """The logits of every kind of person's choice, in one pass where the value would need many."""

    def __init__(self, dynamics: Dynamics) -> None:
        super().__init__()
        self.features = dynamics.features
        self.network = ChoiceModel([dynamics.feature_size, *[HIDDEN] * LAYERS], KINDS, dynamics.options)
        accept_fewer_inputs(self.network[0])

    def forward(self, x: Tensor) -> Tensor:
        """[..., D] -> [..., KINDS, G, K]."""
        return self.network(self.features(x))


def marginals(memory: Tensor, goal_count: int) -> tuple[Tensor, Tensor]:
    """The posterior over goals [N, goals], and the need for help [N, 1], from 0 to 1.

    The model starts by assuming a good player, and helps more as their input shows otherwise: the need is the
    share of its prior probability that the first kind of person has lost.
    """
    posterior = memory.reshape(-1, goal_count, KINDS)
    return posterior.sum(2), (1 - KINDS * posterior[:, :, :1].sum(1)).clamp(min=0)


class OnlineTransfer(Transfer):
    """Memory holds the posterior over goals × kinds of people. The tolerance is 1 − need · (1 − α)."""

    def __init__(self, value: SoftValue, player_model: PlayerModel, alpha: float) -> None:
        super().__init__()
        self.value, self.player_model, self.alpha = value, player_model, alpha
        self.real = torch.ones(len(value.dynamics.physics))
        self.goal_count = len(value.dynamics.goals)
        self.memory_size = self.goal_count * KINDS

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        dynamics = self.value.dynamics
        options, x = dynamics.options, with_each_goal(state, dynamics.goals, dynamics.goal_drift)
        logits = self.player_model(x).reshape(-1, self.memory_size, options.groups, options.width)
        chances = choice_probabilities(logits, allowed[:, None], 1.0, LEAST_LAPSE)
        memory = updated(memory, chances, options, meant)
        goals, need = marginals(memory, self.goal_count)
        q = (goals[..., None, None] * self.value.q(x, self.real)).sum(1)
        alpha = 1 - need * (1 - tolerance(assistance, self.alpha))
        return corrected(q, options.distance(meant), allowed, alpha), memory
