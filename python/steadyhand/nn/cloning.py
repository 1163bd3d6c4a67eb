"""Learning some axes from a person's recordings."""

import copy
import itertools
from collections.abc import Collection, Iterator

import torch
from torch import Tensor, nn

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.nn.axes import Axes
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.optimizer import Adam
from steadyhand.nn.popart import change_units
from steadyhand.nn.ppo import PolicyNetwork
from steadyhand.nn.sequences import Batch, Sequences, shuffled_rows
from steadyhand.progress import track

MOST_DECISIONS = 200_000
BATCH, RATE, EPOCHS, CHECKS = 256, 3e-3, 60, 10
FEWEST_UPDATES, MOST_UPDATES = 1000, 4000
SURE = 10.0  # the logit of a constant branch's option


def stretch(axes: Axes, reach: Tensor) -> None:
    """Make an output of 1 along each of these axes stand for this much of its action.  reach: [axes]."""
    axes.place = (axes.place != 0) * reach.to(axes.place.device)[:, None]


def reach_of(axes: Axes) -> Tensor:
    return axes.place.sum(1)


def in_reaches(axes: Axes, actions: Tensor) -> Tensor:
    """Whole actions, as outputs along these axes would give them.  [N, A] -> [N, axes]."""
    return axes.bounded(actions[:, axes.indices] / reach_of(axes))


def gathered(batch: Batch) -> Batch:
    """The same batch, for inputs that hold its rows alone, since all of them may not fit in memory."""
    return batch._replace(rows=torch.arange(len(batch.rows)))


def cloning_loss(axes: Axes, out: Tensor, wanted: Tensor, skipped: Collection[int] = ()) -> Tensor:
    """Robust errors on sticks, and cross-entropy on the branches that are not among the `skipped` actions.

    Masks are left out, since people press what is not allowed.
    """
    count = axes.continuous
    total = nn.functional.smooth_l1_loss(out[:, :count], wanted[:, :count], reduction="sum") / len(out)
    for axis, logits in enumerate(out[:, count:].split(axes.branches, 1) if axes.branches else (), count):
        if axes.indices[axis] not in skipped:
            total = total + nn.functional.cross_entropy(logits, wanted[:, axis].long())
    return total


class Cloning:
    """Trains `actor` on three quarters of the play, and keeps the weights that best explained the rest."""

    def __init__(self, actor: PolicyNetwork, demos: Demonstrations) -> None:
        self.demos = demos = demos.thinned(MOST_DECISIONS)
        self.scaler, self.axes, self.network = actor.scaler, actor.axes, actor.network
        self.held_out, self.inputs, self.begins = (
            demos.held_out,
            demos.inputs[:, self.axes.indices],
            demos.steps == 0,
        )
        assert isinstance(self.scaler, Normalizer)
        for rows in demos.parts():
            self.scaler.update(demos.situations(rows))
            self.begins[rows[0]] = True  # memory is not carried from one part to the next
        self.units = Normalizer(self.axes.continuous)
        self.units.update(self.inputs[:, : self.axes.continuous])
        self.wanted = self.inputs.clone()
        self.wanted[:, : self.axes.continuous].sub_(self.units.mean).div_(self.units.spread)
        stretch(self.axes, demos.reach(self.axes.indices[: self.axes.continuous])[self.axes.indices])
        self.memories = torch.zeros(len(demos), self.network.memory_size)
        self.sequences = self._sequences(self.begins)

    def _sequences(self, begins: Tensor) -> Sequences | None:
        return Sequences(begins, self.network.sequence_length) if self.network.lstm else None

    def _x(self, rows: Tensor) -> Tensor:
        return self.scaler(self.demos.situations(rows))

    def fit(self) -> list[dict[str, float]]:
        """Gives each axis's held-out score. An axis that a constant guesses better becomes that constant."""
        self.train()
        count, trained = self.axes.continuous, self.inputs[~self.held_out]
        constants = torch.cat([trained[:, :count].mean(0), trained[:, count:].mode(0).values])
        guesses = self.axes.best(self._held_out_outputs(), self.demos.masks[self.held_out])
        guesses = self.axes.bounded(guesses) * reach_of(self.axes)
        scores = [self._score(axis, guesses[:, axis], constant) for axis, constant in enumerate(constants)]
        for axis, score in enumerate(scores):
            if score["constant"]:
                self._hold(axis, constants[axis])
        return scores

    def train(self) -> None:
        updates = min(max(EPOCHS * len(self.demos) // BATCH, FEWEST_UPDATES), MOST_UPDATES)
        optimizer, least = Adam(self.network.parameters()), torch.inf
        best, test = copy.deepcopy(self.network.state_dict()), self.held_out.nonzero()[:, 0]
        batches = track(itertools.islice(self._batches(), updates), "Copying the recordings", updates)
        for update, batch in enumerate(batches, 1):
            out = self.network.on(gathered(batch), self._x(batch.rows), self.memories[batch.rows])
            optimizer.step(self._loss(out, batch.rows), RATE * (1 - update / updates))
            if update % (updates // CHECKS):
                continue
            if (error := self._loss(self._held_out_outputs(), test).item()) < least:
                best, least = copy.deepcopy(self.network.state_dict()), error
        self.network.load_state_dict(best)
        self._into_reaches()

    def _held_out_outputs(self) -> Tensor:
        """An LSTM plays through every row, which also updates the memories that sequences start from."""
        outputs = []
        for part in self.demos.parts():
            if len(rows := part if self.sequences else part[self.held_out[part]]):
                memories = self.memories[rows]
                out = self.network.through(self._x(rows), self._sequences(self.begins[rows]), memories)[0]
                self.memories[rows] = memories
                outputs.append(out[self.held_out[rows]])
        return torch.cat(outputs)

    def _batches(self) -> Iterator[Batch]:
        while True:
            if self.sequences:
                yield from self.sequences.shuffled(BATCH, ~self.held_out)
            else:
                yield from shuffled_rows((~self.held_out).nonzero()[:, 0], BATCH)

    def _loss(self, out: Tensor, rows: Tensor) -> Tensor:
        return cloning_loss(self.axes, out, self.wanted[rows])

    def _into_reaches(self) -> None:
        """It has learned each stick in units of that stick's spread."""
        sticks, spreads = slice(self.axes.continuous), (self.units.mean, self.units.spread)
        change_units(self.network.head, spreads, (0.0, reach_of(self.axes)[sticks]), sticks)

    def _score(self, axis: int, guesses: Tensor, constant: Tensor) -> dict[str, float]:
        """The share of the error of the best constant guess that the clone avoids: R², for a stick."""
        truth, stick = self.inputs[self.held_out, axis], axis < self.axes.continuous
        error, baseline = (
            ((truth - guess).square() if stick else (truth != guess).float()).mean().item()
            for guess in (guesses, constant)
        )
        return {
            "action": self.axes.indices[axis],
            "score": 1 - error / baseline if baseline > 1e-12 else 0.0,
            "error": error,
            "constant_error": baseline,
            "constant": error > baseline,
        }

    @torch.no_grad()
    def _hold(self, axis: int, value: Tensor) -> None:
        """Make this axis give one value, whatever it sees."""
        head, widths = self.network.head, [1] * self.axes.continuous + self.axes.branches
        weight, bias = head.weight.split(widths)[axis], head.bias.split(widths)[axis]
        weight.zero_()
        if axis < self.axes.continuous:
            bias.fill_(value / reach_of(self.axes)[axis])
        else:
            bias.copy_(SURE * (torch.arange(len(bias)) == value))
