"""The strengths at which the check tries a copilot."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.tolerance import tolerance
from steadyhand.assist.trial import Arm
from steadyhand.copilot.policy import CopilotPolicy

ALPHAS = (0.7, 0.5, 0.25, 0.1, 0.03)
LIVE_ALPHAS = (0.4, 0.15, 0.0)  # a person's own tolerances are tried last, as they are


class Strengths:
    """Each kind of pilot has a least tolerance. A candidate α raises it by that share of the way to 1.

    The slider does the same, so one model serves every candidate in one batch.
    """

    def __init__(self, least: Tensor, alphas: Sequence[float]) -> None:
        self.least, self.alphas, self.sliders = least, alphas, [(1 - alpha) / 2 for alpha in alphas]

    def arms(self, policy: CopilotPolicy, columns: list[int]) -> list[Arm]:
        tried = copy.deepcopy(policy)
        tried.alphas.copy_(self.least)
        assistant = Assistant(columns, policy.options, tried)
        return [
            Arm(f"tolerance {alpha:g}", assistant, slider)
            for alpha, slider in zip(self.alphas, self.sliders, strict=True)
        ]

    def tolerances(self, chosen: int | None) -> Tensor:
        """Each kind's tolerance under the chosen candidate; with none, everyone flies alone: [kinds]."""
        return tolerance(torch.tensor(0.0 if chosen is None else self.sliders[chosen]), self.least)
