"""Three ways to read a pilot: their raw input, Bayes' rule over listed goals, and an LSTM."""

import torch
from torch import Tensor, nn

from steadyhand.assist.bayes import ChoiceModel, bayes_filter
from steadyhand.assist.goals import Goals, with_each_goal
from steadyhand.copilot.replay import Rows
from steadyhand.copilot.settings import MOST_PILOTS
from steadyhand.core.discretized import NEVER, DiscretizedActions
from steadyhand.nn.network import Network
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.sequences import Sequences
from steadyhand.nn.settings import NetworkSettings

KINDS = MOST_PILOTS + 2  # with the expert, and a live person
CHANGE_OF_MIND, CHANGE_OF_PILOT = 2e-3, 1e-3  # chances, each decision
LAPSE = 0.02  # no single input rules a goal or a pilot out
LSTM = NetworkSettings(64, 1, memory_size=96, sequence_length=48)


class Inference(nn.Module):
    """`none`: the copilot has the input of the moment, and knows of goals only what is usual."""

    name, memory_size = "none", 0
    batch_size, length = 0, 1  # the number of sequences in an update's batch, and their length
    replayed_memory = 0  # how much of the memory an update needs from the replay buffer

    def __init__(self, goals: Goals, scaler: Normalizer, options: DiscretizedActions) -> None:
        super().__init__()
        self.shared, self.options = (goals, scaler), options  # in a tuple, so that they are saved only once

    def forward(
        self, state: Tensor, pressed: Tensor, memory: Tensor, prior: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The anchor's mean, its spread as a share of the usual one, each kind's chance, and the next memory.

        state: [N, S]; pressed: one-hot [N, G·K]; memory: zeros at first; prior: each kind's, [kinds].
        """
        goals, zero = self.shared[0], 0.0 * pressed[:, :1]
        return goals.middle + zero, torch.ones_like(goals.spread) + zero, prior + zero, memory

    def loss(self, rows: Rows) -> Tensor:
        raise NotImplementedError

    def adopt(self, kind: int, like: int) -> None:
        """Start a new kind of pilot as a copy of a known one."""


class Bayes(Inference):
    """P(goal, kind | inputs), through a learned π(input | situation, last input, kind).

    Memory holds that posterior, then the last input.
    """

    name, batch_size = "bayes", 512

    def __init__(self, goals: Goals, scaler: Normalizer, options: DiscretizedActions) -> None:
        super().__init__(goals, scaler, options)
        self.count, self.inputs = int(goals.count), options.valid.numel()
        self.pilots = ChoiceModel([len(scaler.mean) + self.inputs, 64, 64, 64], KINDS, options)
        self.memory_size = self.count * KINDS + self.inputs

    def _logits(self, x: Tensor, last: Tensor) -> Tensor:
        """[N, D], [N, G·K] -> [N, kinds, G, K]."""
        return self.pilots(torch.cat([self.shared[1](x), last], 1))

    def forward(
        self, state: Tensor, pressed: Tensor, memory: Tensor, prior: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        goals, count, options = self.shared[0], self.count, self.options
        known, last = memory.split([count * KINDS, self.inputs], 1)
        x = with_each_goal(state, goals.listed, goals.drift)
        logits = self._logits(x.flatten(0, 1), (last[:, None] + torch.zeros(count, 1)).flatten(0, 1))
        odds = (logits - logits.amax(-1, keepdim=True)).exp()  # faster than softmax along a short dimension
        chances = (odds / odds.sum(-1, keepdim=True)).reshape(-1, count * KINDS, *options.valid.shape)
        known = known.reshape(-1, count, KINDS)
        known = known + (CHANGE_OF_MIND * known.sum(1, keepdim=True) + CHANGE_OF_PILOT * prior) / count
        one_hot = pressed.reshape(-1, *options.valid.shape)
        joint = bayes_filter(known.flatten(1), chances, one_hot, LAPSE / options.width).reshape(
            -1, count, KINDS
        )
        weights, scaled = joint.sum(2), (goals.listed - goals.middle) / goals.spread
        mean = weights @ scaled
        spread = (weights @ (scaled * scaled) - mean * mean).clamp(min=0).sqrt()
        return (
            goals.middle + mean * goals.spread,
            spread,
            joint.sum(1),
            torch.cat([joint.flatten(1), pressed], 1),
        )

    def loss(self, rows: Rows) -> Tensor:
        entry = rows.entry
        logits = self._logits(entry.x, entry.last)[torch.arange(len(entry.x)), entry.kind[:, 0].long()]
        return -(logits.log_softmax(-1).flatten(1) * entry.pressed).sum(1).mean()

    @torch.no_grad()
    def adopt(self, kind: int, like: int) -> None:
        for weights in self.pilots[-1].parameters():
            weights.view(KINDS, -1)[kind] = weights.view(KINDS, -1)[like]


class Recurrent(Inference):
    """An LSTM over states and inputs, taught the anchor, as a normal distribution, and the kind."""

    name, memory_size, replayed_memory = "lstm", LSTM.memory_size, LSTM.memory_size
    batch_size, length = 24, LSTM.sequence_length

    def __init__(self, goals: Goals, scaler: Normalizer, options: DiscretizedActions) -> None:
        super().__init__(goals, scaler, options)
        self.parts = [len(goals.middle), len(goals.middle), KINDS]
        self.network = Network(goals.state_size + options.valid.numel(), sum(self.parts), LSTM, head_gain=0.1)

    def _seen(self, state: Tensor, pressed: Tensor) -> Tensor:
        goals, scaler = self.shared
        return torch.cat(
            [scaler(torch.cat([state, state @ goals.drift], 1))[:, : goals.state_size], pressed], 1
        )

    def forward(
        self, state: Tensor, pressed: Tensor, memory: Tensor, prior: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        goals = self.shared[0]
        out, memory = self.network(self._seen(state, pressed), memory)
        mean, raw_spread, kinds = out.split(self.parts, 1)
        kinds = torch.where(prior > 0, kinds, NEVER).softmax(1)
        return goals.middle + mean * goals.spread, _spread(raw_spread), kinds, memory

    def loss(self, rows: Rows) -> Tensor:
        goals, entry, sequences = self.shared[0], rows.entry, Sequences(rows.begins, self.length)
        batch = sequences.batch(torch.arange(len(sequences.firsts)))
        seen = self._seen(entry.x[:, : goals.state_size], entry.pressed)
        mean, raw_spread, kinds = self.network.on(batch, seen, entry.memory).split(self.parts, 1)
        miss, spread = (
            (goals.anchor(entry.x[batch.rows]) - goals.middle) / goals.spread - mean,
            _spread(raw_spread),
        )
        # Weighing by the spread keeps hard cases, such as a change of mind, from being written off.
        nll = (spread.detach() * (0.5 * (miss / spread).square() + spread.log())).mean()
        return nll + 0.1 * nn.functional.cross_entropy(kinds, entry.kind[batch.rows, 0].long())

    @torch.no_grad()
    def adopt(self, kind: int, like: int) -> None:
        for weights in self.network.head.parameters():
            weights[kind - KINDS] = weights[like - KINDS]


def _spread(raw_spread: Tensor) -> Tensor:
    return nn.functional.softplus(raw_spread) + 0.02


INFERENCES = {kind.name: kind for kind in (Inference, Bayes, Recurrent)}
