"""What the assistant makes of the person, from the states and inputs so far."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from steadyhand.core.encoding import products, products_size
from steadyhand.core.spec import Spec
from steadyhand.nn.network import Network
from steadyhand.nn.sequences import Batch
from steadyhand.nn.settings import NetworkSettings

RECURRENT, DECODER = NetworkSettings(64, 1, memory_size=128, sequence_length=32), NetworkSettings(96, 2)
SUMMARY = 32
STICK_WEIGHT = 2.0  # in the loss, beside the keys' cross-entropy


class Guess(NamedTuple):
    """Each is [N, ·]."""

    summary: Tensor  # of the history
    sticks: Tensor  # what they would do without their limits
    keys: list[Tensor]  # the same for each branch, as logits
    wants: Tensor  # whether they idle, their goal, and the parts of their wish that say what they are after


class PlayerModel(nn.Module):
    """An LSTM that is taught, on simulated players, what they would do without their limits and why.

    A step of history is the normalized state, the encoded input and the encoded action last executed.
    `wants` holds the weight of each want in the loss.
    """

    def __init__(self, spec: Spec, state_size: int, wants: Tensor) -> None:
        super().__init__()
        encoded = spec.continuous + sum(spec.branches)
        self.step_parts, self.parts = (
            [state_size, encoded, encoded],
            [spec.continuous, *spec.branches, len(wants)],
        )
        self.weights = wants
        self.inputs = sum(self.step_parts)
        self.recurrent = Network(self.inputs + products_size(state_size, encoded), SUMMARY, RECURRENT)
        self.decoder = Network(SUMMARY + self.inputs, sum(self.parts), DECODER, head_gain=0.1)

    def forward(self, step: Tensor, memory: Tensor) -> tuple[Guess, Tensor]:
        summary, memory = self.recurrent(self._widened(step), memory)
        return self._decode(summary, step), memory

    def _widened(self, step: Tensor) -> Tensor:
        """An input that goes with an observed value tells what the player is heading for."""
        state, pressed, _ = step.split(self.step_parts, 1)
        return torch.cat([step, *products(state, pressed)], 1)

    def _decode(self, summary: Tensor, step: Tensor) -> Guess:
        x = torch.cat([summary, step], 1)
        sticks, *keys, wants = self.decoder(x, x)[0].split(self.parts, 1)
        return Guess(summary, sticks, keys, wants)

    def losses(
        self, batches: list[Batch], steps: Tensor, memories: Tensor, labels: Tensor
    ) -> Iterator[Tensor]:
        """One for each batch: squared errors for sticks and wants, and cross-entropy for keys."""
        widened = self._widened(steps)
        for batch in batches:
            guess = self._decode(self.recurrent.on(batch, widened, memories), steps[batch.rows])
            sticks, *chances, wants = labels[batch.rows].split(self.parts, 1)
            total = STICK_WEIGHT * (guess.sticks - sticks).square().sum()
            total = total + ((guess.wants - wants).square() * self.weights).sum()
            for logits, true in zip(guess.keys, chances, strict=True):
                total = total - (true * logits.log_softmax(1)).sum()
            yield total / len(batch.rows)
