"""Reading a player by Bayes' rule: a model of what each kind of player would press, and the filter."""

import torch
from torch import Tensor

from steadyhand.core.discretized import NEVER, DiscretizedActions
from steadyhand.nn.mlp import MLP


class ChoiceModel(MLP):
    """π(input | features, kind of player), for all kinds in one pass. `widths` lacks the output's."""

    def __init__(self, widths: list[int], kinds: int, options: DiscretizedActions) -> None:
        super().__init__([*widths, kinds * options.valid.numel()], linear_output=True)
        self.kinds, self.valid = kinds, options.valid

    def forward(self, h: Tensor) -> Tensor:
        """Logits.  [..., features] -> [..., kinds, G, K]."""
        logits = super().forward(h).unflatten(-1, (self.kinds, *self.valid.shape))
        return logits if self.valid.all() else torch.where(self.valid, logits, NEVER)


def bayes_filter(prior: Tensor, chances: Tensor, pressed: Tensor, floor: float = 1e-6) -> Tensor:
    """P(h | input) ∝ prior(h) Π over groups of (π(input | h) + floor), for each of H hypotheses.

    The prior is the last posterior, plus some weight for each hypothesis in case the player has changed their
    mind, so that zeros start afresh.  prior: [N, H]; chances: [N, H, G, K]; pressed: one-hot [N, G, K].
    """
    likelihood = ((chances * pressed[:, None]).sum(-1) + floor).log().sum(-1).softmax(-1)
    joint = prior * (likelihood + 1e-20)
    return joint / joint.sum(1, keepdim=True)
