"""The exported assistant: the person's input in, the action to execute out."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from steadyhand.core.controls import Swap, swapped
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.policy import Policy


class Transfer(nn.Module):
    """From what the person meant to what should be done."""

    memory_size = 0

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        """state [N, S], meant [N, A], allowed [N, G, K], assistance and first [N, 1], memory [N, M].

        Gives a choice [N, G] and the next memory. Memory is zero on a first decision.
        """
        raise NotImplementedError


class Assistant(Policy):
    """Undoes swapped controls, then applies a transfer. With neither it passes the input through.

    It reads the state's columns and then the pilot sensor's, so it cannot depend on the goal.
    """

    def __init__(
        self,
        columns: list[int],
        options: DiscretizedActions,
        transfer: Transfer | None = None,
        swaps: Sequence[Swap] = (),
    ) -> None:
        super().__init__()
        self.columns, self.options, self.transfer, self.swaps = columns, options, transfer, swaps
        self.memory_size = transfer.memory_size if transfer else 0
        action_size = len(options.levels)
        self.parts = [len(columns) - action_size - 2, action_size, 1, 1]

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        state, pressed, assistance, first = seen.split(self.parts, 1)
        if not self.transfer and not self.swaps:
            return pressed, memory
        meant, allowed = swapped(pressed, self.swaps), self.options.allowed(mask)
        choice = nearest = self.options.nearest(meant, allowed)
        if self.transfer:
            first = first > 0.5
            memory = torch.where(first, 0.0, memory)
            choice, memory = self.transfer(state, meant, allowed, assistance, first, memory)
            # A wild observation can make every score NaN, and the choice a masked one.
            legal = (self.options.one_hot(choice) * allowed.float()).sum(-1) > 0.5
            choice = torch.where(legal, choice, nearest)
        return torch.where(assistance > 0, executed(self.options, meant, choice), pressed), memory


def executed(options: DiscretizedActions, meant: Tensor, choice: Tensor) -> Tensor:
    """A stick whose option did not change keeps the person's own value, not the nearest level."""
    chosen = options.action(choice)
    if not options.continuous:
        return chosen
    return torch.where(chosen == options.action(options.nearest(meant)), meant, chosen)
