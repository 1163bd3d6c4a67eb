"""The assistant that `assist` exports: it passes the input through, unless a change is worth its price."""

from typing import NamedTuple

import torch
from torch import Tensor

from steadyhand.assist.player_model import RECURRENT, SUMMARY, PlayerModel
from steadyhand.assist.settings import Settings
from steadyhand.core.discretized import NEVER
from steadyhand.core.encoding import ActionEncoder
from steadyhand.core.policy import Policy
from steadyhand.core.spec import DEFAULT_ASSISTANCE, Spec
from steadyhand.nn.axes import Axes
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.ppo import PolicyNetwork
from steadyhand.nn.sequences import Batch
from steadyhand.nn.settings import PPOSettings

# Before any learning, in logits: the input's lead; the weight of the player model's advice; a gate's start.
TRUST, ADVICE, SHUT, OPENING = 2.5, 0.6, 1.5, 3.0
IDLE = 8.0  # the further lead of an input that someone seems to be holding whatever happens
STICK_SCALE, LOGIT_SCALE = 0.5, 3.0  # of the actor's outputs
RELUCTANCE = 4.0  # in logits, at a strength of 0.25
RAMP = 4.0  # the logits over which a gate goes from shut to open
INSIDE = 1 - 1e-4  # keeps a bounded correction within its bound after rounding


class GatedAxes(Axes):
    """A target for each stick, then the branches, then a gate for each stick, which lets it through."""

    def __init__(self, spec: Spec) -> None:
        gated = Spec(spec.behavior, (), spec.continuous, spec.branches + (2,) * spec.continuous)
        super().__init__(gated, range(gated.action_size))

    def credit(self, action: Tensor) -> Tensor:
        """The target of a stick whose gate stayed shut had no effect, so it earns no credit."""
        return action[:, action.shape[1] - self.continuous :]


class ResidualNetwork(PolicyNetwork):
    """Adds to outputs that it is given. A rollout's row holds those, its inputs, and then the critic's."""

    def __init__(self, inputs: int, axes: Axes, settings: PPOSettings) -> None:
        super().__init__(inputs, axes, settings, normalize=False)
        self.inputs = inputs
        self.scale = torch.where(torch.arange(axes.outputs) < axes.continuous, STICK_SCALE, LOGIT_SCALE)

    def on(self, batch: Batch, x: Tensor, memories: Tensor) -> Tensor:
        rows = x[:, : self.axes.outputs + self.inputs].index_select(0, batch.rows)
        return self.outputs(*rows.tensor_split([self.axes.outputs], 1))

    def outputs(self, prior: Tensor, features: Tensor) -> Tensor:
        return prior + self.scale * self.network(features, features)[0]


class Proposal(NamedTuple):
    """Each is [N, ·]."""

    out: Tensor  # along GatedAxes
    masks: Tensor  # the same
    prior: Tensor
    features: Tensor  # they begin with the player model's step of history
    recurrent: Tensor  # the player model's next memory
    idle: Tensor  # the input's further lead, for seeming to be held whatever happens


class Corrector(Policy):
    """Memory holds the player model's, then the last action and the last input, encoded.

    The slider only moves the lead that a change needs over the input. So, in any one situation, a higher
    setting changes all that a lower one does. `strength` is the setting that `assistance` 0.5 stands for.
    """

    def __init__(self, spec: Spec, wants: Tensor, settings: Settings) -> None:
        super().__init__()
        state, every = spec.state_columns(settings.goal_indices), range(spec.action_size)
        self.spec, self.columns, self.state_size = spec, state + spec.pilot_columns(), len(state)
        self.settings = settings.for_assistant(has_goal=bool(spec.goal_columns(settings.goal_indices)))
        self.scaler, self.encode = Normalizer(len(state)), ActionEncoder(spec)
        self.model = PlayerModel(spec, len(state), wants)
        inputs = self.model.inputs + 2 * self.encode.size + 2 * spec.continuous + SUMMARY + len(wants)
        self.actor = ResidualNetwork(inputs, GatedAxes(spec), self.settings)
        self.memory_parts = [RECURRENT.memory_size, self.encode.size, self.encode.size]
        self.memory_size, self.strength = sum(self.memory_parts), DEFAULT_ASSISTANCE
        self.assisted = torch.tensor([axis in (settings.assisted_actions or every) for axis in every])
        self.bound = settings.max_correction
        self.is_stick = (torch.arange(spec.action_size) < spec.continuous).float()
        self.branch_of = torch.eye(spec.action_size)[self.encode.axes[spec.continuous :]]  # of each key

    def see_as(self, scaler: Normalizer) -> None:
        """Normalize the state as this does, which goes on to the goal."""
        self.scaler.mean, self.scaler.spread = (
            t[: self.state_size].clone() for t in (scaler.mean, scaler.spread)
        )

    def propose(self, state: Tensor, pressed: Tensor, mask: Tensor, memory: Tensor) -> Proposal:
        recurrent, executed, before = memory.split(self.memory_parts, 1)
        now, n = self.encode(pressed), self.spec.continuous
        step = torch.cat([self.scaler(state), now, executed], 1)
        guess, recurrent = self.model(step, recurrent)
        advice, gaps, prior, masks = [], [], [], []
        idle = IDLE * guess.wants[:, :1].clamp(0, 1)
        if n:
            sticks = guess.sticks.clamp(-1, 1)
            gap = sticks - now[:, :n]
            advice, gaps, prior = [sticks], [2 * gap, 2 * gap.abs()], [sticks]
        if self.spec.branches:
            logs = torch.cat([logits.log_softmax(1) for logits in guess.keys], 1).clamp(min=-6)
            advice, prior = [*advice, logs / 3], [*prior, (TRUST + idle) * now[:, n:] + ADVICE * logs]
            masks = [torch.maximum(mask * self.assisted[self.encode.axes[n:]], now[:, n:])]
        if n:
            prior.append(torch.stack([0 * gap, OPENING * gap.abs() - SHUT - idle], 2).flatten(1))
            masks.append(0 * prior[-1] + torch.stack([torch.ones(n), self.assisted[:n]], 1).flatten())
        features = torch.cat([step, before, *advice, *gaps, guess.summary, guess.wants], 1)
        out = self.actor.outputs(joined := torch.cat(prior, 1), features)
        return Proposal(out, torch.cat(masks, 1), joined, features, recurrent, idle)

    def corrected(self, sticks: Tensor, targets: Tensor, shares: Tensor) -> Tensor:
        """The sticks, moved by these shares of the way to their targets.  [N, continuous] each."""
        change = shares * (targets.clamp(-1, 1) - sticks.clamp(-1, 1))
        if self.bound is None:
            return sticks + change
        moved = sticks + change.clamp(-INSIDE * self.bound, INSIDE * self.bound)
        return torch.where((moved - sticks).abs() < self.bound, moved, sticks)

    def remember(self, recurrent: Tensor, executed: Tensor, pressed: Tensor) -> Tensor:
        return torch.cat([recurrent, self.encode(executed), self.encode(pressed)], 1)

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        state, pressed, assistance, first = seen.split([self.state_size, self.spec.action_size, 1, 1], 1)
        proposal = self.propose(state, pressed, mask, torch.where(first > 0.5, 0.0, memory))
        # This is RELUCTANCE (½ / setting − 1), where the setting is `strength` at an assistance of ½.
        scale = torch.tensor(RELUCTANCE * DEFAULT_ASSISTANCE**2 / self.strength)
        reluctance = scale / assistance.clamp(min=1e-3) - RELUCTANCE
        n, size, out, parts = self.spec.continuous, self.encode.size, proposal.out, []
        free = assistance  # above 0 where an action may be changed
        if n:
            # A gate that training leaves ajar would show as drift, so an idle player's is pushed shut again.
            lead = out[:, size + 1 :: 2] - out[:, size::2] - (reluctance + proposal.idle)
            parts.append(self.corrected(pressed[:, :n], out[:, :n], (0.5 + lead / RAMP).clamp(0, 1)))
        if self.spec.branches:
            masks = proposal.masks[:, : size - n] if n else proposal.masks
            logits = (out[:, n:size] if n else out) + reluctance * self.encode(pressed)[:, n:]
            branches = torch.where(masks > 0.5, logits, NEVER).split(self.spec.branches, 1)
            parts.append(torch.cat([branch.argmax(1, keepdim=True) for branch in branches], 1).float())
            # Where a branch allows nothing, the input stays.
            free = free * torch.addmm(self.is_stick, masks, self.branch_of)
        action = torch.where((free > 0) & self.assisted, torch.cat(parts, 1), pressed)
        return action, self.remember(proposal.recurrent, action, pressed)
