"""The copilot as it is exported: infer the pilot's goal, value the actions, keep the nearest good one."""

from typing import Any

import torch
from torch import Tensor, nn

from steadyhand.assist.assistant import Assistant, Transfer
from steadyhand.assist.goals import Goals
from steadyhand.assist.tolerance import highest_stakes, nearest_good, tolerance
from steadyhand.copilot.inference import INFERENCES, KINDS, Inference
from steadyhand.copilot.replay import Entry, Rows
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.nn.mlp import MLP
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.settings import NetworkSettings

ADVANTAGE_SIZE = 0.2  # beside values, which are of about unit size
CRITICAL = 0.02  # the share of decisions that count as moments that matter


class QNetwork(nn.Module):
    """Q(state, posterior, input, action) = V + Σ over groups of A, in units of `unit`."""

    unit: Tensor

    def __init__(
        self, situation_size: int, extras: int, options: DiscretizedActions, network: NetworkSettings
    ) -> None:
        super().__init__()
        self.options, width = options, network.hidden_units
        self.situation, self.extras = nn.Linear(situation_size, width), nn.Linear(extras, width, bias=False)
        self.layers = MLP([width] * network.num_layers, residual=True)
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
        out = self.head(self.layers(nn.functional.silu(self.situation(scaled) + self.extras(extras))))
        return out[:, 0], (out[:, 1:] @ self.centring).reshape(-1, self.options.groups, self.options.width)


class CopilotPolicy(Transfer):
    """The posterior is the inferred goal's mean, its spread, and the chance of each kind of pilot.

    Each kind has a tolerance of its own, so whoever flies well is left alone.
    """

    prior: Tensor  # each kind's chance before any input; 0 for a place that nobody has
    alphas: Tensor
    stakes: Tensor  # the gap between the best and the worst option at a moment that matters

    def __init__(
        self, state_size: int, goal_size: int, options: DiscretizedActions, network: NetworkSettings
    ) -> None:
        super().__init__()
        goal_size = max(1, goal_size)
        self.options, self.state_size, self.goal_size = options, state_size, goal_size
        self.scaler, self.goals = Normalizer(state_size + goal_size), Goals(state_size, goal_size)
        self.q = QNetwork(state_size + goal_size, goal_size + KINDS + options.valid.numel(), options, network)
        self.inference = Inference(self.goals, self.scaler, options)
        self.register_buffer("prior", torch.zeros(KINDS))
        self.register_buffer("alphas", torch.ones(KINDS))
        self.register_buffer("stakes", torch.zeros(()))

    def infer_by(self, name: str) -> None:
        self.inference = INFERENCES[name](self.goals, self.scaler, self.options)
        self.memory_size = self.inference.memory_size

    @property
    def helps(self) -> bool:
        """With every pilot's tolerance at 1, it would change nothing."""
        return bool((self.alphas[self.prior > 0] < 1).any())

    def assistant(self, columns: list[int]) -> Assistant:
        return Assistant(columns, self.options, self if self.helps else None)

    def calibrate(self, rows: Rows) -> None:
        """Set the units of inputs and values, once, from the first steps."""
        self.scaler.update(rows.entry.x)
        self.scaler.spread[self.scaler.spread < 1e-3] = 1.0  # It may vary once the agent gets further.
        self.q.unit.fill_(rows.rewards.abs().max().item() or 1.0)

    def padded(self, x: Tensor) -> Tensor:
        """The state and goal. A scene with no goal gets one that is always 0."""
        return nn.functional.pad(x, (0, self.state_size + self.goal_size - x.shape[1]))

    def certain(self, x: Tensor) -> Tensor:
        """The posterior of a copilot that flies alone with the goal in view."""
        return nn.functional.pad(x[:, self.state_size :], (0, self.goal_size + KINDS))

    def infer(self, state: Tensor, pressed: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The posterior, and the next memory."""
        anchor, spread, kinds, memory = self.inference(state, pressed, memory, self.prior)
        return torch.cat([anchor + state @ self.goals.drift, spread, kinds], 1), memory

    def inputs(self, state: Tensor, posterior: Tensor, pressed: Tensor) -> tuple[Tensor, Tensor]:
        """The arguments of `q`: the normalized state and inferred goal, and everything else."""
        situation = torch.cat([state, posterior[:, : self.goal_size]], 1)
        return self.scaler(situation), torch.cat([posterior[:, self.goal_size :], pressed], 1)

    def advantages(self, state: Tensor, posterior: Tensor, pressed: Tensor) -> Tensor:
        return self.q(*self.inputs(state, posterior, pressed))[1]

    def pressed(self, action: Tensor) -> Tensor:
        return self.options.one_hot(self.options.nearest(action)).flatten(1)

    def alpha(self, posterior: Tensor, assistance: Tensor) -> Tensor:
        return tolerance(assistance, posterior[:, -KINDS:] @ self.alphas[:, None])

    def choose(
        self, state: Tensor, posterior: Tensor, meant: Tensor, pressed: Tensor, allowed: Tensor, alpha: Tensor
    ) -> Tensor:
        advantages = self.advantages(state, posterior, pressed)
        return nearest_good(advantages, self.options.distance(meant), allowed, alpha, self.stakes)

    @torch.no_grad()
    def measure_stakes(self, entry: Entry) -> None:
        advantages = self.advantages(entry.x[:, : self.state_size], entry.posterior, entry.pressed)
        self.stakes.copy_(highest_stakes(advantages, self.options.allowed(entry.masks), CRITICAL))

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        pressed = self.pressed(meant)
        posterior, memory = self.infer(state, pressed, memory)
        return self.choose(
            state, posterior, meant, pressed, allowed, self.alpha(posterior, assistance)
        ), memory

    def saved(self) -> dict[str, Any]:
        return {
            "inference": self.inference.name,
            "weights": {k: v.clone() for k, v in self.state_dict().items()},
        }

    def restore(self, saved: dict[str, Any]) -> "CopilotPolicy":
        """Take up what `saved` gave. With no stakes in it, the paper's rule holds."""
        weights = saved["weights"]
        self.goals.count.copy_(weights["goals.count"])
        self.infer_by(saved["inference"])
        self.load_state_dict({"stakes": torch.zeros(())} | weights)
        return self
