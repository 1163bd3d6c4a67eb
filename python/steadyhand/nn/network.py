"""ML-Agents' network shape: encoders, dense layers, an optional LSTM, and a linear head."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from steadyhand.nn.encoders import Encoder, Layout
from steadyhand.nn.mlp import MLP
from steadyhand.nn.sequences import Batch, Sequences
from steadyhand.nn.settings import NetworkSettings

CHUNK = 1024  # rows a pass; more fall out of the cache
FEWEST_COMPILED = 32  # rows; a few decisions at a time are not worth importing numba for


class Network(nn.Module):
    """Memory is the LSTM's hidden state, then its cell state."""

    def __init__(
        self, inputs: int, outputs: int, network: NetworkSettings, head_gain: float = 1.0, layout: Layout = ()
    ) -> None:
        super().__init__()
        self.memory_size, self.sequence_length = network.memory_size, network.sequence_length
        encoder = Encoder(inputs, layout, network.vis_encode_type)
        widths = [encoder.size] + [network.hidden_units] * network.num_layers
        self.layers = MLP(widths, nn.functional.relu)
        self.lstm = nn.LSTM(widths[-1], self.memory_size // 2) if self.memory_size else None
        self.head = nn.Linear(self.memory_size // 2 or widths[-1], outputs)
        for name, weight in self.named_parameters():
            if weight.ndim == 1:
                nn.init.zeros_(weight)
            else:
                nn.init.orthogonal_(
                    weight, head_gain if "head" in name else 1.0 if "lstm" in name else 2**0.5
                )
        self.encoder = encoder  # only now, since it has set its own weights
        if self.lstm:
            self.lstm.get_parameter("bias_hh_l0").data.chunk(4)[1].fill_(1.0)  # remember, to begin with

    def forward(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One decision. [N, D], [N, M] -> [N, outputs], [N, M]."""
        if _runs_compiled(x) and not (self.lstm and torch.is_grad_enabled()):  # its memory has no gradient
            return self._compiled(x, np.array([len(x)]), memory)
        x = self._hidden(x)
        if not self.lstm:
            return self.head(x), memory
        width, (of_x, of_h, x_bias, h_bias) = self.memory_size // 2, self.lstm.parameters()
        h, c = memory.split(width, 1)
        gates = nn.functional.linear(x, of_x, x_bias) + nn.functional.linear(h, of_h, h_bias)
        input_gate, forget_gate, candidate, output_gate = gates.split(width, 1)
        c = forget_gate.sigmoid() * c + input_gate.sigmoid() * candidate.contiguous().tanh()
        h = output_gate.sigmoid() * c.tanh()
        return self.head(h), torch.cat([h, c], 1)

    def _hidden(self, x: Tensor) -> Tensor:
        return self.layers(self.encoder(x))

    def _compiled(self, x: Tensor, sizes: np.ndarray, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The same network for packed rows, several times faster on the CPU."""
        from steadyhand.nn.dense import dense  # only now, since numba takes a while to import

        weights = [part for layer in self.layers for part in (layer.weight, layer.bias)]
        x, head = self.encoder(x), [self.head.weight, self.head.bias]
        if not self.lstm:
            return dense(x, weights + head), memory

        from steadyhand.nn.lstm import recur

        of_x, of_h, x_bias, h_bias = self.lstm.parameters()
        hidden, memory = recur(dense(x, [*weights, of_x, x_bias + h_bias]), of_h, sizes, memory)
        return dense(hidden, head), memory

    def on(self, batch: Batch, x: Tensor, memories: Tensor) -> Tensor:
        """The outputs for a batch's rows. Only the memories of its sequences' first rows are read."""
        return self._unroll(batch, x, memories)[0]

    def _unroll(self, batch: Batch, x: Tensor, memories: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs, and the memory after each of the batch's sequences."""
        x = x.index_select(0, batch.rows)
        if not self.lstm or batch.sizes is None:
            return self(x, memories)
        memory = memories.index_select(0, batch.rows[: int(batch.sizes[0])])
        if _runs_compiled(x):
            return self._compiled(x, batch.sizes.numpy(), memory)
        states = [part.contiguous() for part in memory[None].chunk(2, 2)]
        hidden, states = self.lstm(PackedSequence(self._hidden(x), batch.sizes), states)
        return self.head(hidden.data), torch.cat(states, 2)[0]

    @torch.no_grad()
    def through(self, x: Tensor, sequences: Sequences | None, memories: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs for all rows, and the memory after each sequence's last row, both [N, ·].

        `memories` gives the memory where each run begins, and gains the one where each sequence does.
        """
        if not sequences or not self.lstm:
            parts = torch.arange(len(x), device=x.device).split(CHUNK)
            return torch.cat([self.on(Batch(rows), x, memories) for rows in parts]), memories
        out, after = x.new_empty(len(x), self.head.out_features), torch.empty_like(memories)
        for depth in range(int(sequences.depths.max()) + 1):
            at_depth = sequences.longest_first((sequences.depths == depth).nonzero()[:, 0])
            usual_length = int(sequences.lengths[at_depth].float().mean())
            for chosen in at_depth.split(max(1, 2 * CHUNK // usual_length)):
                batch, firsts = sequences.batch(chosen), sequences.firsts[chosen]
                if depth:
                    memories[firsts] = after[firsts - 1]
                lasts = firsts + sequences.lengths[chosen] - 1
                out[batch.rows], after[lasts] = self._unroll(batch, x, memories)
        return out, after


def _runs_compiled(x: Tensor) -> bool:
    """Torch's own layers serve for an export, on a GPU, and for a few rows."""
    return not torch.jit.is_tracing() and x.is_cpu and len(x) >= FEWEST_COMPILED
