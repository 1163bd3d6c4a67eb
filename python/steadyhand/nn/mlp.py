"""The multilayer perceptron that every network here is built on."""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

from torch import Tensor, nn


class MLP(nn.ModuleList):
    """Dense layers of the given widths, of which the first is the input's.  [..., first] -> [..., last].

    Each layer is h ← f(Wh + b), or h ← h + f(Wh + b) if `residual`. With `linear_output`, the last has no f.
    """

    def __init__(
        self,
        widths: Sequence[int],
        activation: Callable[..., Tensor] = nn.functional.silu,
        residual: bool = False,
        linear_output: bool = False,
    ) -> None:
        super().__init__(map(nn.Linear, widths, widths[1:]))
        self.activation, self.residual, self.linear_output = activation, residual, linear_output
        self._register_load_state_dict_pre_hook(_renumber)

    def __iter__(self) -> Iterator[nn.Linear]:
        return cast(Iterator[nn.Linear], super().__iter__())

    def forward(self, h: Tensor) -> Tensor:
        for depth, layer in enumerate(self, 1):
            if self.linear_output and depth == len(self):
                return layer(h)
            out = self.activation(layer(h), inplace=True)
            h = h + out if self.residual else out
        return h


def mlp(inputs: int, hidden: int, layers: int, outputs: int) -> MLP:
    """`layers` hidden layers with SiLU, and a linear output."""
    return MLP([inputs, *[hidden] * layers, outputs], linear_output=True)


def accept_fewer_inputs(layer: nn.Module) -> None:
    """Let a dense layer load a checkpoint that lacks its last inputs, which it then ignores."""

    def pad(weights: dict[str, Tensor], prefix: str, *_: object) -> None:
        saved = weights[f"{prefix}weight"]
        missing = layer.get_parameter("weight").shape[1] - saved.shape[1]
        weights[f"{prefix}weight"] = nn.functional.pad(saved, (0, max(0, missing)))

    layer._register_load_state_dict_pre_hook(pad)


def _renumber(weights: dict[str, Tensor], prefix: str, *_: object) -> None:
    """Some checkpoints count the activations as layers, and so number the dense ones 0, 2, 4."""
    if f"{prefix}2.weight" in weights and f"{prefix}1.weight" not in weights:
        for key in sorted(key for key in weights if key.startswith(prefix)):
            number, name = key.removeprefix(prefix).split(".")
            weights[f"{prefix}{int(number) // 2}.{name}"] = weights.pop(key)
