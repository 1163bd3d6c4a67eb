"""Soft-optimal play in a problem small enough to list, with S states, A actions and T tasks."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from steadyhand.errors import InputError

MOST_ENTRIES = 1 << 26  # of S² · max(A, T): the tables are dense
MOST_NEWTON_STEPS = 50


def table(name: str, values: object, shape: tuple[int, ...] | None = None) -> Tensor:
    """A user's array or nested list, broadcast to `shape`."""
    try:
        tensor = torch.as_tensor(values, dtype=torch.float32)
        tensor = tensor if shape is None else tensor.expand(shape)
    except (RuntimeError, TypeError, ValueError) as error:
        wanted = f" of shape {list(shape)}" if shape else ""
        raise InputError(f"{name} must be an array of numbers{wanted}. ({error})") from None
    if not tensor.isfinite().all():
        raise InputError(f"{name} holds NaN or infinity. Give finite numbers.")
    return tensor


def dynamics_table(values: object) -> Tensor:
    dynamics = table("dynamics", values)
    if dynamics.ndim != 3 or len(dynamics) != dynamics.shape[2] or not dynamics.numel():
        raise InputError(f"dynamics has shape {list(dynamics.shape)}. Give [states, actions, states].")
    if (dynamics < 0).any() or (dynamics.sum(-1) - 1).abs().max() > 1e-3:
        raise InputError(
            "Each dynamics[state, action] must hold chances that add up to 1. Let a terminal state lead to "
            "itself, and name it in `ends`."
        )
    return dynamics


@dataclass
class Problem:
    """Tasks that share dynamics. A step's reward is acting[task, s, a] + arriving[task, s′].

    Arrays and lists are taken too. `acting` and `ends` are broadcast.
    """

    dynamics: Tensor  # [S, A, S], the chance of each next state
    arriving: Tensor  # [T, S]
    ends: Tensor | float = 0.0  # [T, S], 1 where arriving ends the episode
    acting: Tensor | float = 0.0  # [T, S, A]
    gamma: float = 0.99
    temperature: float = 1.0  # τ: how much worse an action must be to be e times less likely

    def __post_init__(self) -> None:
        self.dynamics, self.arriving = dynamics_table(self.dynamics), table("arriving", self.arriving)
        (states, actions), tasks = self.dynamics.shape[:2], len(torch.atleast_2d(self.arriving))
        if states**2 * max(actions, tasks) > MOST_ENTRIES:
            raise InputError(f"states² × max(actions, tasks) may be at most {MOST_ENTRIES:,}. Use fewer.")
        if not (0 < self.gamma < 1 and self.temperature > 0):
            raise InputError("gamma must lie between 0 and 1, and temperature above 0.")
        self.arriving = table("arriving", self.arriving, (tasks, states))
        self.ends = table("ends", self.ends, (tasks, states))
        if self.ends.min() < 0 or self.ends.max() > 1:
            raise InputError("ends must hold chances from 0 to 1, one for each state.")
        self.acting = table("acting", self.acting, (tasks, states, actions))

    def __getitem__(self, tasks: Tensor) -> "Problem":
        columns = {name: getattr(self, name)[tasks] for name in ("arriving", "ends", "acting")}
        return replace(self, **columns)

    def ahead(self, value: Tensor, arriving: Tensor) -> Tensor:
        """What reaching each state is worth: arriving + γ (1 − end) V.  [T, S] each."""
        return arriving + self.gamma * (1 - self.ends) * value

    def q(self, value: Tensor, dynamics: Tensor, arriving: Tensor) -> Tensor:
        """Q(s, a) = acting + Σ T(s′ | s, a) ahead(s′).  V [T, S] -> [T, S, A]."""
        return self.acting + torch.einsum("san,tn->tsa", dynamics, self.ahead(value, arriving))

    def logits(self, value: Tensor) -> Tensor:
        """Q in units of τ."""
        return self.q(value, self.dynamics, self.arriving) / self.temperature

    def accumulate(self, gain: Tensor, policy: Tensor, dynamics: Tensor) -> Tensor:
        """Discounted sums (I − γ P_π)⁻¹ gain along a policy's paths.  [T, S], [T, S, A] -> [T, S]."""
        going_on = torch.as_tensor(self.gamma * (1 - self.ends))
        flow = torch.einsum("tsa,san->tsn", policy, dynamics) * going_on[:, None]
        return torch.linalg.solve(torch.eye(len(dynamics)) - flow, gain)

    def improved(self, value: Tensor, dynamics: Tensor, arriving: Tensor) -> Tensor:
        """A Newton step on V = τ ln meanₐ exp(Q / τ). At the solution, its gradient is the solution's."""
        logits = self.q(value, dynamics, arriving) / self.temperature
        soft = self.temperature * (logits.logsumexp(-1) - torch.tensor(logits.shape[-1]).log())
        return value + self.accumulate(soft - value, logits.detach().softmax(-1), dynamics.detach())

    def solve(self) -> Tensor:
        """The soft-optimal V: [T, S]."""
        value = torch.zeros_like(self.arriving)
        for _ in range(MOST_NEWTON_STEPS):
            value, before = self.improved(value, self.dynamics, self.arriving), value
            if (value - before).abs().max() < 1e-2 * self.temperature:
                break
        return value
