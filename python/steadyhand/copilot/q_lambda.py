"""Gradient steps for a copilot's Q-values and for its inference of goals and pilots."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from steadyhand.copilot.policy import CopilotPolicy
from steadyhand.copilot.replay import Rows
from steadyhand.copilot.settings import Settings
from steadyhand.core.discretized import NEVER
from steadyhand.errors import InputError
from steadyhand.nn.optimizer import Optimizer
from steadyhand.nn.popart import change_units
from steadyhand.nn.sequences import advantages

Source = Callable[[int, int], Rows]  # of so many sequences, each at most so long

TRACE, SEQUENCE, BATCHES_AT_ONCE = 0.9, 24, 24
INFERENCE_RATE = 1.5  # as a multiple of the learning rate


class QLambda:
    """Peng's Q(λ): Q(sₜ, aₜ) ← Gₜ = rₜ + γ ((1 − λ) maxₐ Q(sₜ₊₁, a) + λ Gₜ₊₁).

    The trace is never cut. That keeps a margin from what a clumsy pilot would ruin, and with cuts the
    maximum's optimism makes hovering look better than landing. Targets are worked out in bulk and stand
    still for some batches, as a target network's do.
    """

    def __init__(
        self, policy: CopilotPolicy, settings: Settings, values_from: Source, inference_from: Source
    ) -> None:
        self.policy, self.settings, self.values_from, self.inference_from = (
            policy,
            settings,
            values_from,
            inference_from,
        )
        self.optimizer, self.batches = Optimizer(policy.q.parameters()), self._batches()
        self.most = 10 * policy.q.unit.item()  # bounds the size of a value; larger rewards raise it
        self.inference_optimizer: Optimizer | None = None

    def improve_values(self, rate: float) -> float:
        scaled, extras, choice, wanted = next(self.batches)
        value, advantage = self.policy.q(scaled, extras)
        taken = value + advantage.gather(2, choice.long()[..., None]).sum((1, 2))
        loss = nn.functional.smooth_l1_loss(taken, wanted, beta=0.5)
        self.optimizer.step(loss, rate)
        return loss.item()

    def improve_inference(self, rate: float) -> float:
        inference = self.policy.inference
        self.inference_optimizer = self.inference_optimizer or Optimizer(inference.parameters())
        loss = inference.loss(self.inference_from(inference.batch_size, inference.length))
        self.inference_optimizer.step(loss, INFERENCE_RATE * rate)
        return loss.item()

    def _batches(self) -> Iterator[list[Tensor]]:
        size = self.settings.batch_size
        while True:
            sequences = self.values_from(max(64, BATCHES_AT_ONCE * size // SEQUENCE), SEQUENCE)
            *columns, usable = self._targets(sequences)
            rows = usable.nonzero()[:, 0]
            if not len(rows):
                raise InputError("Every episode is cut short after one decision. Raise the agent's Max Step.")
            for some in rows[torch.randperm(len(rows))].tensor_split(max(1, len(rows) // size)):
                yield [column.index_select(0, some) for column in columns]

    @torch.no_grad()
    def _targets(self, rows: Rows) -> tuple[Tensor, ...]:
        """A sequence that stops short of a termination has no target for its last row, only its value."""
        policy, entry, gamma, q = self.policy, rows.entry, self.settings.gamma, self.policy.q
        inputs = policy.inputs(entry.x[:, : policy.state_size], entry.posterior, entry.pressed)
        value, advantage = map(torch.cat, zip(*map(q, *(part.split(2048) for part in inputs)), strict=True))
        best = torch.where(policy.options.allowed(entry.masks), advantage, NEVER).amax(2).sum(1)
        # With few endings to anchor them, values can feed on each other and grow without limit.
        self.most = max(self.most, rows.rewards.abs().max().item() / max(1 - gamma, 1e-3))
        value = (value + best).clamp(-self.most / q.unit, self.most / q.unit)
        valid = entry.valid[:, 0] > 0
        goes_on = ~rows.begins.roll(-1) & ~rows.terminated & valid
        usable = (goes_on | rows.terminated) & valid
        td_errors = (rows.rewards / q.unit + gamma * value.roll(-1) * goes_on - value) * usable
        wanted = value + advantages(td_errors, gamma * TRACE * goes_on)
        # The unit follows the targets' size, and the head is rescaled so that values stay.
        growth = (0.9 + 0.1 * wanted.square().mean()).sqrt()
        change_units(q.head, (0.0, 1.0), (0.0, growth))
        q.unit *= growth
        return *inputs, entry.choice, wanted / growth, usable
