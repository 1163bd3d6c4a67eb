"""Equation 8 in the grid world, where it is a table."""

import torch
from torch import Tensor

from steadyhand.assist.assistant import Transfer
from steadyhand.core.discretized import NEVER
from steadyhand.scenes.gridworld import cell


class TableTransfer(Transfer):
    """Executes the best allowed action by scores[cell, pressed, action]."""

    def __init__(self, scores: Tensor) -> None:
        super().__init__()
        self.scores, self.controls = scores.flatten(0, 1), scores.shape[1]

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        row = cell(state)[:, None] * self.controls + meant.clamp(0, self.controls - 1).long()
        scores = torch.nn.functional.embedding(row, self.scores)
        return torch.where(allowed, scores, NEVER).argmax(-1), memory
