"""ML-Agents' `behavioral_cloning`: PPO's own actor also learns to give the recorded actions."""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.nn.cloning import BATCH, EPOCHS, cloning_loss, gathered, in_reaches
from steadyhand.nn.optimizer import Adam
from steadyhand.nn.ppo import PolicyNetwork
from steadyhand.nn.sequences import Batch, Sequences, shuffled_rows
from steadyhand.nn.settings import CloningSettings, PPOSettings
from steadyhand.progress import track

WARM_ROUNDS, ROUND_UPDATES, HELD_OUT_BATCHES = 10, 100, 8


class BehavioralCloning:
    """Its learning rate is `strength` times PPO's first one, and falls to 0 over `steps`, if that is given.

    `inputs` turns recorded situations into what the actor reads. Each sequence begins with an empty memory.
    """

    def __init__(
        self,
        actor: PolicyNetwork,
        demos: Demonstrations,
        inputs: Callable[[Tensor], Tensor],
        settings: CloningSettings,
        ppo: PPOSettings,
    ) -> None:
        self.actor, self.demos, self.inputs, self.settings = actor, demos, inputs, settings
        self.rate, self.optimizer = settings.strength * ppo.learning_rate, Adam(actor.network.parameters())
        self.batch_size, self.epochs = (
            settings.batch_size or ppo.batch_size,
            settings.num_epoch or ppo.num_epoch,
        )
        self.length = ppo.network.sequence_length if ppo.recurrent else None

    def warm_up(self) -> None:
        """Before PPO's first step: clone for as long as that explains held-out play better."""
        held_out, least = self.demos.held_out, torch.inf
        tests = self._batches(held_out, BATCH)[:HELD_OUT_BATCHES]
        batches = (batch for _ in range(EPOCHS) for batch in self._batches(~held_out, BATCH))
        for _ in track(range(WARM_ROUNDS), "Copying the recordings"):
            for batch in itertools.islice(batches, ROUND_UPDATES):
                self.optimizer.step(self._loss(batch), self.rate)
            with torch.no_grad():
                error = sum(self._loss(batch).item() for batch in tests)
            if error >= least:
                return
            least = error

    def update(self, step: int) -> dict[str, float]:
        """After each of PPO's updates."""
        steps, most = self.settings.steps, self.settings.samples_per_update
        rate, losses = self.rate * (1 - step / steps if steps else 1), []
        if rate <= 0:
            return {}
        for _ in range(self.epochs):
            batches = self._batches(torch.ones_like(self.demos.held_out), self.batch_size)
            for batch in batches[: most // self.batch_size or None]:
                self.optimizer.step(loss := self._loss(batch), rate)
                losses.append(loss.detach())
        return {"Losses/Pretraining Loss": torch.stack(losses).mean().item()}

    def _batches(self, among: Tensor, size: int) -> list[Batch]:
        """Sequences are cut at other places each time, or some decisions would never have a past."""
        if not self.length:
            return shuffled_rows(among.nonzero()[:, 0], size)
        steps, shift = self.demos.steps, torch.randint(self.length, ())
        sequences = Sequences((steps == 0) | (steps == shift), self.length)
        return sequences.shuffled(size, among) if among[sequences.firsts].any() else []

    def _loss(self, batch: Batch) -> Tensor:
        axes, x = self.actor.axes, self.inputs(self.demos.situations(batch.rows))
        out = self.actor.on(gathered(batch), x, x.new_zeros(len(x), self.actor.network.memory_size))
        return cloning_loss(axes, out, in_reaches(axes, self.demos.inputs[batch.rows]), self.demos.unusable)
