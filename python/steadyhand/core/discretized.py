"""Any action space as a short list of options that a planner can try one by one."""

import itertools
import math

import torch
from torch import Tensor, nn

LEVELS = (0.0, -1.0, -0.5, 0.5, 1.0)  # of a continuous axis; like a branch, it starts with "no input"
MAX_JOINT = 12
NEVER = -1e9


class DiscretizedActions(nn.Module):
    """Axes are packed into G groups, each with up to K joint settings while the other groups rest.

    A small action space is one group, and is enumerated exactly. In a larger one the groups' effects
    are taken to add up, so that the work grows with the number of axes and not with their product.
    A choice is one index per group, [..., G]; index 0 is always "no input".
    """

    actions: Tensor  # [G, K, A]
    valid: Tensor  # [G, K], false where a group is padded
    owns: Tensor  # [G, A], 1 for the group's axes
    is_continuous: Tensor  # [A]
    needs: Tensor  # [mask size, G·K], 1 for the mask entries that an option uses

    def __init__(self, continuous: int, branches: tuple[int, ...]) -> None:
        super().__init__()
        self.continuous, self.branches = continuous, branches
        self.levels = [LEVELS] * continuous + [tuple(map(float, range(n))) for n in branches]
        groups = _pack([len(levels) for levels in self.levels])
        self.groups = len(groups)
        self.width = max(math.prod(len(self.levels[axis]) for axis in group) for group in groups)
        actions = torch.zeros(self.groups, self.width, len(self.levels))
        valid = torch.zeros(self.groups, self.width, dtype=torch.bool)
        owns = torch.zeros(self.groups, len(self.levels))
        for g, group in enumerate(groups):
            joint = torch.tensor(list(itertools.product(*(self.levels[axis] for axis in group))))
            actions[g, : len(joint), group], valid[g, : len(joint)], owns[g, group] = joint, True, 1.0
        needs = [
            (actions[..., axis] == index) * owns[:, axis, None]
            for axis, size in enumerate(branches, continuous)
            for index in range(size)
        ]
        for name, tensor in {
            "actions": actions,
            "valid": valid,
            "owns": owns,
            "is_continuous": torch.arange(len(self.levels)) < continuous,
            "needs": torch.stack(needs).flatten(1) if needs else torch.zeros(0, valid.numel()),
        }.items():
            self.register_buffer(name, tensor, persistent=False)

    def action(self, choice: Tensor) -> Tensor:
        """[..., G] -> [..., A]."""
        first = torch.arange(self.groups) * self.width
        return nn.functional.embedding(choice + first, self.actions.flatten(0, 1)).sum(-2)

    def one_hot(self, choice: Tensor) -> Tensor:
        """[..., G] -> [..., G, K]."""
        return (choice.unsqueeze(-1) == torch.arange(self.width)).float()

    def distance(self, action: Tensor) -> Tensor:
        """How far each option is from an action; a changed branch counts 1. [N, A] -> [N, G, K]."""
        gap = (action[:, None, None] - self.actions).abs()
        gap = torch.where(self.is_continuous, gap, gap.clamp(max=1.0))
        return (gap * self.owns[:, None]).sum(-1)

    def nearest(self, action: Tensor, allowed: Tensor | None = None) -> Tensor:
        """[N, A] -> [N, G]."""
        return torch.where(self.valid if allowed is None else allowed, -self.distance(action), NEVER).argmax(
            -1
        )

    def allowed(self, mask: Tensor) -> Tensor:
        """ML-Agents' action mask (1 = allowed) as allowed options. [N, Σ branches] -> [N, G, K]."""
        if not self.branches:
            return self.valid[None]
        blocked = ((1.0 - mask) @ self.needs).reshape(-1, self.groups, self.width)
        return (blocked < 0.5) & self.valid

    def rest(self, mask: Tensor) -> Tensor:
        """As near to no input as the mask allows. [N, Σ branches] -> [N, A]."""
        return self.action(self.allowed(mask).float().argmax(-1)).expand(len(mask), -1).clone()


def _pack(sizes: list[int]) -> list[list[int]]:
    groups: list[list[int]] = [[0]]
    for axis, size in enumerate(sizes[1:], 1):
        if size * math.prod(sizes[a] for a in groups[-1]) > MAX_JOINT:
            groups.append([])
        groups[-1].append(axis)
    return groups


def sample(logits: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """Draw from softmax(logits) by the Gumbel trick. [..., K] -> [...]."""
    uniform = torch.rand(logits.shape, generator=generator).clamp(min=1e-12)
    return (logits - (-uniform.log()).log()).argmax(-1)
