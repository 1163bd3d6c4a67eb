"""ML-Agents' network shape: dense layers, an optional LSTM, and a linear head."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from steadyhand.nn.sequences import Batch, Sequences
from steadyhand.nn.settings import NetworkSettings

CHUNK = 1024  # rows a pass; more fall out of the cache


class Network(nn.Module):
    """Memory is the LSTM's hidden state, then its cell state."""

    def __init__(self, inputs: int, outputs: int, network: NetworkSettings, head_gain: float = 1.0) -> None:
        super().__init__()
        self.memory_size, self.sequence_length = network.memory_size, network.sequence_length
        widths = [inputs] + [network.hidden_units] * network.num_layers
        self.layers = nn.ModuleList(map(nn.Linear, widths, widths[1:]))
        self.lstm = nn.LSTM(widths[-1], self.memory_size // 2) if self.memory_size else None
        self.head = nn.Linear(self.memory_size // 2 or widths[-1], outputs)
        for name, weight in self.named_parameters():
            if weight.ndim == 1:
                nn.init.zeros_(weight)
            else:
                nn.init.orthogonal_(
                    weight, head_gain if "head" in name else 1.0 if "lstm" in name else 2**0.5
                )
        first = self.get_parameter("layers.0.weight")
        first.data = first.data.t().contiguous().t()  # its gradient is three times faster in this layout
        if self.lstm:
            self.lstm.get_parameter("bias_hh_l0").data.chunk(4)[1].fill_(1.0)  # remember, to begin with

    def _encode(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x).relu_()
        return x

    def forward(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One decision. [N, D], [N, M] -> [N, outputs], [N, M]."""
        x = self._encode(x)
        if not self.lstm:
            return self.head(x), memory
        (h, c), (of_x, of_h, x_bias, h_bias) = memory.split(self.memory_size // 2, 1), self.lstm.parameters()
        gates = nn.functional.linear(x, of_x, x_bias) + nn.functional.linear(h, of_h, h_bias)
        write, keep, news, show = gates.split(self.memory_size // 2, 1)
        c = keep.sigmoid() * c + write.sigmoid() * news.contiguous().tanh()
        h = show.sigmoid() * c.tanh()
        return self.head(h), torch.cat([h, c], 1)

    def on(self, batch: Batch, x: Tensor, memories: Tensor) -> Tensor:
        """The outputs for a batch's rows, and none for its padding. Only first rows' memories are read."""
        if batch.grid is None or batch.real is None or not self.lstm:
            return self.head(self._encode(x.index_select(0, batch.rows)))
        encoded = self._encode(x.index_select(0, batch.grid.flatten())).unflatten(0, batch.grid.shape)
        h = self.lstm(encoded, _states(memories[batch.grid[0]]))[0]
        return self.head(h.flatten(0, 1)).index_select(0, batch.real)

    @torch.no_grad()
    def through(self, x: Tensor, sequences: Sequences | None, memories: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs for all rows, and the memory after each sequence's last row, both [N, ·].

        `memories` gives the memory where each run begins, and gains the one where each sequence does.
        """
        if not sequences or not self.lstm:
            return torch.cat([self.head(self._encode(part)) for part in x.split(CHUNK)]), memories
        out, after = x.new_empty(len(x), self.head.out_features), torch.empty_like(memories)
        for depth in range(int(sequences.depths.max()) + 1):
            chosen = (sequences.depths == depth).nonzero()[:, 0]
            (rows, grid, real), lengths = sequences.batch(chosen), sequences.lengths[chosen]
            assert grid is not None and real is not None
            if depth:
                memories[grid[0]] = after[grid[0] - 1]
            packed = pack_padded_sequence(x[grid], lengths.cpu(), enforce_sorted=False)
            h, states = self.lstm(packed._replace(data=self._encode(packed.data)), _states(memories[grid[0]]))
            out[rows] = pad_packed_sequence(h._replace(data=self.head(h.data)))[0].flatten(0, 1)[real]
            after[grid[-1]] = torch.cat(states, 2)[0]
        return out, after


def _states(memory: Tensor) -> tuple[Tensor, Tensor]:
    h, c = memory[None].chunk(2, 2)
    return h.contiguous(), c.contiguous()
