"""What ML-Agents' learned reward signals have in common.

Their layers begin as stock's do, so that a reward is as large as there, and a `strength` carries over.
"""

from typing import NamedTuple

from torch import Tensor, nn

from steadyhand.nn.encoders import Encoder, Layout, normalizer
from steadyhand.nn.mlp import MLP
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.settings import NetworkSettings, SignalSettings

Figures = dict[str, Tensor]  # for TensorBoard


class Moves(NamedTuple):
    """One row a step."""

    x: Tensor
    actions: Tensor  # encoded
    after: Tensor

    def rows(self, which: Tensor) -> "Moves":
        return Moves(*(part[which] for part in self))


class RewardSignal(nn.Module):
    """A reward for each step, from networks that learn from the same steps as PPO."""

    endless = False  # whether its value goes on past the end of an episode

    def __init__(self, size: int, layout: Layout, settings: SignalSettings) -> None:
        super().__init__()
        self.settings = settings
        self.scaler = normalizer(size, layout) if settings.network.normalize else nn.Identity()

    def survey(self, x: Tensor) -> None:
        """Take note of a rollout's situations, before it is rewarded."""
        if isinstance(self.scaler, Normalizer):
            self.scaler.update(x)

    def reward(self, moves: Moves) -> Tensor:
        """Before `strength`.  -> [N]."""
        raise NotImplementedError

    def loss(self, moves: Moves) -> tuple[Tensor, Figures]:
        raise NotImplementedError


def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def body(inputs: int, network: NetworkSettings, layout: Layout = ()) -> nn.Sequential:
    """Encoders for `layout`'s sensors, then dense layers with swish.  [N, inputs] -> [N, hidden_units]."""
    encoders = [Encoder(inputs, layout, network.vis_encode_type)] if layout else []
    layers = MLP([encoders[0].size if layout else inputs, *[network.hidden_units] * network.num_layers])
    for layer in layers:
        nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
        nn.init.zeros_(layer.bias)
    return nn.Sequential(*encoders, layers)
