"""The copilot as it is exported: read the pilot, value the actions, keep the nearest good one."""

from typing import Any

import torch
from torch import Tensor, nn

from steadyhand.assist.assistant import Transfer
from steadyhand.assist.goals import Goals
from steadyhand.assist.tolerance import nearest_good, tolerance
from steadyhand.copilot.inference import INFERENCES, KINDS, Inference
from steadyhand.copilot.journal import Entry
from steadyhand.copilot.settings import Settings
from steadyhand.core.discretized import NEVER, DiscretizedActions
from steadyhand.nn.normalizer import Normalizer

ADVANTAGE_SIZE = 0.2  # beside values, which are of about unit size
CRITICAL = 0.02  # the share of decisions that count as moments that matter


class QNetwork(nn.Module):
    """Q(state, hunch, input, action) = V + Σ over groups of A, in units of `unit`."""

    unit: Tensor

    def __init__(
        self, situation_size: int, extras: int, options: DiscretizedActions, settings: Settings
    ) -> None:
        super().__init__()
        self.options, width = options, settings.hidden_units
        self.situation, self.extras = nn.Linear(situation_size, width), nn.Linear(extras, width, bias=False)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(settings.num_layers - 1))
        self.head = nn.Linear(width, 1 + options.valid.numel())
        self.situation.weight.data *= 2
        self.extras.weight.data.zero_()  # so that at first it acts on a guess as it would on the truth
        self.register_buffer("unit", torch.ones(()))
        # Outputs to options' advantages over their group's mean.
        valid = options.valid.float()
        centring = torch.block_diag(*(torch.eye(options.width) - (v / v.sum())[:, None] for v in valid))
        self.register_buffer("centring", ADVANTAGE_SIZE * centring, persistent=False)

    def forward(self, scaled: Tensor, extras: Tensor) -> tuple[Tensor, Tensor]:
        """V [N] and A [N, G, K]."""
        h = nn.functional.silu(self.situation(scaled) + self.extras(extras))
        for layer in self.layers:
            h = h + nn.functional.silu(layer(h))
        out = self.head(h)
        return out[:, 0], (out[:, 1:] @ self.centring).reshape(-1, self.options.groups, self.options.width)


class Mind(Transfer):
    """A hunch is the guessed goal, the guess's spread, and the chance of each kind of pilot.

    Each kind has a tolerance of its own, so whoever flies well is left alone.
    """

    cast: Tensor  # each kind's chance before any input; 0 for a place that nobody has
    alphas: Tensor
    stakes: Tensor  # the gap between the best and the worst option at a moment that matters

    def __init__(
        self, state_size: int, goal_size: int, options: DiscretizedActions, settings: Settings
    ) -> None:
        super().__init__()
        self.options, self.state_size, self.goal_size = options, state_size, goal_size
        self.scaler, self.goals = Normalizer(state_size + goal_size), Goals(state_size, goal_size)
        self.q = QNetwork(
            state_size + goal_size, goal_size + KINDS + options.valid.numel(), options, settings
        )
        self.inference = Inference(self.goals, self.scaler, options)
        self.register_buffer("cast", torch.zeros(KINDS))
        self.register_buffer("alphas", torch.ones(KINDS))
        self.register_buffer("stakes", torch.zeros(()))

    def infer_by(self, name: str) -> None:
        self.inference = INFERENCES[name](self.goals, self.scaler, self.options)
        self.memory_size = self.inference.memory_size

    def certain(self, x: Tensor) -> Tensor:
        """The hunch of a copilot that flies alone with the goal in view."""
        return nn.functional.pad(x[:, self.state_size :], (0, self.goal_size + KINDS))

    def alone(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """V and A with the goal in view and no pilot."""
        nothing = torch.zeros(len(x), self.options.valid.numel())
        return self.q(*self.inputs(x[:, : self.state_size], self.certain(x), nothing))

    def read(self, state: Tensor, pressed: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The hunch, and the next memory."""
        anchor, spread, kinds, memory = self.inference(state, pressed, memory, self.cast)
        return torch.cat([anchor + state @ self.goals.drift, spread, kinds], 1), memory

    def inputs(self, state: Tensor, hunch: Tensor, pressed: Tensor) -> tuple[Tensor, Tensor]:
        """For `q`."""
        situation = torch.cat([state, hunch[:, : self.goal_size]], 1)
        return self.scaler(situation), torch.cat([hunch[:, self.goal_size :], pressed], 1)

    def pressed(self, action: Tensor) -> Tensor:
        return self.options.one_hot(self.options.nearest(action)).flatten(1)

    def alpha(self, hunch: Tensor, assistance: Tensor) -> Tensor:
        return tolerance(assistance, hunch[:, -KINDS:] @ self.alphas[:, None])

    def choose(
        self, state: Tensor, hunch: Tensor, meant: Tensor, pressed: Tensor, allowed: Tensor, alpha: Tensor
    ) -> Tensor:
        advantages = self.q(*self.inputs(state, hunch, pressed))[1]
        return nearest_good(advantages, self.options.distance(meant), allowed, alpha, self.stakes)

    @torch.no_grad()
    def measure_stakes(self, entry: Entry) -> None:
        advantages = self.q(*self.inputs(entry.x[:, : self.state_size], entry.hunch, entry.pressed))[1]
        allowed = self.options.allowed(entry.masks)
        above, below = (torch.where(allowed, sign * advantages, NEVER).amax(2) for sign in (1, -1))
        self.stakes.copy_((above + below).amax(1).quantile(1 - CRITICAL))

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        pressed = self.pressed(meant)
        hunch, memory = self.read(state, pressed, memory)
        return self.choose(state, hunch, meant, pressed, allowed, self.alpha(hunch, assistance)), memory

    def saved(self) -> dict[str, Any]:
        return {
            "inference": self.inference.name,
            "weights": {k: v.clone() for k, v in self.state_dict().items()},
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.goals.count.copy_(saved["weights"]["goals.count"])
        self.infer_by(saved["inference"])
        self.load_state_dict({"stakes": torch.zeros(())} | saved["weights"])
