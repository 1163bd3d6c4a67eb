"""Gradient steps for a copilot's Q-values and for its reading of pilots."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from steadyhand.copilot.journal import Rows
from steadyhand.copilot.mind import Mind
from steadyhand.copilot.settings import Settings
from steadyhand.core.discretized import NEVER
from steadyhand.errors import InputError
from steadyhand.nn.optimizer import Optimizer
from steadyhand.nn.sequences import advantages

Source = Callable[[int, int], Rows]  # of so many stretches, each at most so long

TRACE, STRETCH, BATCHES_AT_ONCE = 0.9, 24, 24
READING_RATE = 1.5  # as a multiple of the learning rate


class Practice:
    """Peng's Q(λ): Q(sₜ, aₜ) ← Gₜ = rₜ + γ ((1 − λ) maxₐ Q(sₜ₊₁, a) + λ Gₜ₊₁).

    The trace is never cut. That keeps a margin from what a clumsy pilot would ruin, and with cuts the
    maximum's optimism makes hovering look better than landing. Targets are worked out in bulk and stand
    still for some batches, as a target network's do.
    """

    def __init__(self, mind: Mind, settings: Settings, flights: Source, readings: Source) -> None:
        self.mind, self.settings, self.flights, self.readings = mind, settings, flights, readings
        self.optimizer, self.batches = Optimizer(mind.q.parameters()), self._batches()
        self.most = 10 * mind.q.unit.item()  # bounds the size of a value; larger rewards raise it
        self.reader: Optimizer | None = None

    def improve_values(self, rate: float) -> float:
        scaled, extras, choice, wanted = next(self.batches)
        value, advantage = self.mind.q(scaled, extras)
        taken = value + advantage.gather(2, choice.long()[..., None]).sum((1, 2))
        loss = nn.functional.smooth_l1_loss(taken, wanted, beta=0.5)
        self.optimizer.step(loss, rate)
        return loss.item()

    def improve_reading(self, rate: float) -> float:
        inference = self.mind.inference
        self.reader = self.reader or Optimizer(inference.parameters())
        loss = inference.loss(self.readings(inference.stretches, inference.length))
        self.reader.step(loss, READING_RATE * rate)
        return loss.item()

    def _batches(self) -> Iterator[list[Tensor]]:
        size = self.settings.batch_size
        while True:
            flights = self.flights(max(64, BATCHES_AT_ONCE * size // STRETCH), STRETCH)
            *columns, usable = self._targets(flights)
            rows = usable.nonzero()[:, 0]
            if not len(rows):
                raise InputError("Every episode is cut short after one decision. Raise the agent's Max Step.")
            for some in rows[torch.randperm(len(rows))].tensor_split(max(1, len(rows) // size)):
                yield [column.index_select(0, some) for column in columns]

    @torch.no_grad()
    def _targets(self, rows: Rows) -> tuple[Tensor, ...]:
        """A stretch that stops short of a termination has no target for its last row, only its value."""
        mind, entry, gamma, q = self.mind, rows.entry, self.settings.gamma, self.mind.q
        inputs = mind.inputs(entry.x[:, : mind.state_size], entry.hunch, entry.pressed)
        value, advantage = map(torch.cat, zip(*map(q, *(part.split(2048) for part in inputs)), strict=True))
        best = torch.where(mind.options.allowed(entry.masks), advantage, NEVER).amax(2).sum(1)
        # With few endings to anchor them, values can feed on each other and grow without limit.
        self.most = max(self.most, rows.rewards.abs().max().item() / max(1 - gamma, 1e-3))
        value = (value + best).clamp(-self.most / q.unit, self.most / q.unit)
        sincere = entry.sincere[:, 0] > 0
        goes_on = ~rows.begins.roll(-1) & ~rows.terminated & sincere
        usable = (goes_on | rows.terminated) & sincere
        surprises = (rows.rewards / q.unit + gamma * value.roll(-1) * goes_on - value) * usable
        wanted = value + advantages(surprises, gamma * TRACE * goes_on)
        # The unit follows the targets' size, and the head is rescaled so that values stay.
        growth = (0.9 + 0.1 * wanted.square().mean()).sqrt()
        for weights in q.head.parameters():
            weights.div_(growth)
        q.unit *= growth
        return *inputs, entry.choice, wanted / growth, usable
