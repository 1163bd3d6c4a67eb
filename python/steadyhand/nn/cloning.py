"""Learning some axes from a person's recordings."""

import copy
import itertools
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.optimizer import Adam
from steadyhand.nn.ppo import PolicyNetwork
from steadyhand.nn.sequences import Batch, Sequences, shuffled_rows

MOST_DECISIONS = 200_000
BATCH, RATE, EPOCHS, CHECKS = 256, 3e-3, 60, 10
FEWEST_UPDATES, MOST_UPDATES = 1000, 4000


class Cloning:
    """Trains `actor` on three quarters of the play, and keeps the weights that best explained the rest."""

    def __init__(self, actor: PolicyNetwork, demos: Demonstrations) -> None:
        demos, self.actor, self.axes, self.brain = (
            demos.thinned(MOST_DECISIONS),
            actor,
            actor.axes,
            actor.brain,
        )
        x, self.held_out = demos.x, demos.held_out
        assert isinstance(actor.scaler, Normalizer)
        actor.scaler.update(x)
        self.x, self.inputs, self.masks = actor.scaler(x), demos.inputs[:, self.axes.indices], demos.masks
        self.units = Normalizer(self.axes.continuous)
        self.units.update(self.inputs[:, : self.axes.continuous])
        self.sticks = (self.inputs[:, : self.axes.continuous] - self.units.mean) / self.units.spread
        self.memories = x.new_zeros(len(x), self.brain.memory_size)
        self.sequences = Sequences(demos.steps == 0, self.brain.sequence_length) if self.brain.lstm else None

    def fit(self) -> list[dict[str, float]]:
        """Gives each axis's held-out score."""
        updates = min(max(EPOCHS * len(self.x) // BATCH, FEWEST_UPDATES), MOST_UPDATES)
        optimizer, least = Adam(self.brain.parameters()), torch.inf
        best, test = copy.deepcopy(self.brain.state_dict()), self.held_out.nonzero()[:, 0]
        for update, batch in enumerate(itertools.islice(self._batches(), updates), 1):
            loss = self._loss(self.brain.on(batch, self.x, self.memories), batch.rows)
            optimizer.step(loss, RATE * (1 - update / updates))
            if (
                update % (updates // CHECKS) == 0
                and (error := self._loss(self._all()[test], test).item()) < least
            ):
                best, least = copy.deepcopy(self.brain.state_dict()), error
        self.brain.load_state_dict(best)
        self.held_out_loss = least
        self._into_action_units()
        return self._scores(self.axes.best(self._all(), self.masks))

    def _all(self) -> Tensor:
        """It also brings the memories that sequences start from up to date."""
        return self.brain.through(self.x, self.sequences, self.memories)[0]

    def _batches(self) -> Iterator[Batch]:
        while True:
            if self.sequences:
                yield from self.sequences.shuffled(BATCH, ~self.held_out)
            else:
                yield from shuffled_rows((~self.held_out).nonzero()[:, 0], BATCH)

    def _loss(self, out: Tensor, rows: Tensor) -> Tensor:
        """Robust errors on sticks. Masks are left out, since people press what is not allowed."""
        count = self.axes.continuous
        total = nn.functional.smooth_l1_loss(out[:, :count], self.sticks[rows], reduction="sum") / len(rows)
        for axis, logits in enumerate(self.axes.logits(out, torch.ones_like(self.masks[rows])), count):
            total = total + nn.functional.cross_entropy(logits, self.inputs[rows, axis].long())
        return total

    @torch.no_grad()
    def _into_action_units(self) -> None:
        head, count = self.brain.head, self.axes.continuous
        head.weight[:count] *= self.units.spread[:, None]
        head.bias[:count] = head.bias[:count] * self.units.spread + self.units.mean

    def _scores(self, guesses: Tensor) -> list[dict[str, float]]:
        """The share of the error of the best constant guess that the clone avoids: R², for a stick."""
        scores = []
        for axis, index in enumerate(self.axes.indices):
            trained, truth = self.inputs[~self.held_out, axis], self.inputs[self.held_out, axis]
            stick = axis < self.axes.continuous
            error, baseline = (
                ((truth - guess).square() if stick else (truth != guess).float()).mean().item()
                for guess in (
                    guesses[self.held_out, axis],
                    trained.mean() if stick else trained.mode().values,
                )
            )
            score = 1 - error / baseline if baseline > 1e-12 else 0.0
            scores.append({"action": index, "score": score, "error": error, "constant_error": baseline})
        return scores
