"""How well a belief explains recorded inputs (Equation 1, with noise, lapses and a reaction time)."""

import torch
from torch import Tensor

from steadyhand.beliefs.belief import Belief
from steadyhand.core.controls import swapped
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.people.person import choice_probabilities
from steadyhand.planning.soft_value import SoftValue

CHUNK = 4096  # next states a pass; larger ones fall out of the cache


class Likelihood:
    """The log-likelihood, under any belief, of the recorded decisions in `rows`."""

    def __init__(self, value: SoftValue, demos: Demonstrations, rows: Tensor) -> None:
        self.value, self.demos, self.rows, self.options = value, demos, rows, value.dynamics.options
        self.scale = value.dynamics.scale
        self.blocks = demos.blocks[rows].unique(return_inverse=True)[1]
        self.allowed = self.options.allowed(demos.masks[rows]).expand(len(rows), -1, -1)
        self.chunk = max(1, CHUNK // self.options.valid.numel())

    def __len__(self) -> int:
        return len(self.rows)

    def sample(self, most: int) -> "Likelihood":
        """The likelihood of at most so many of these decisions, evenly spaced, or fewer in a wide scene."""
        most //= self.value.dynamics.breadth
        rows = torch.linspace(0, len(self) - 1, min(most, len(self))).round().long()
        return Likelihood(self.value, self.demos, self.rows[rows])

    def meant(self, belief: Belief) -> Tensor:
        """The inputs with the belief's swapped controls put right: [N, G]."""
        return self.options.nearest(swapped(self.demos.inputs[self.rows], belief.swaps))

    def seen(self, belief: Belief) -> Tensor:
        """The state and goal that each input answered, given the belief's delay: [N, D]."""
        return self.demos.x[self.demos.seen_rows(belief.delay)[self.rows]]

    @torch.no_grad()
    def q(self, x: Tensor, physics: Tensor) -> Tensor:
        return torch.cat([self.value.q(part, physics) for part in x.split(self.chunk)])

    def of_q(self, q: Tensor, meant: Tensor, allowed: Tensor, theta: Tensor) -> Tensor:
        """ln π(meant | Q). θ is [P + 2] or one row a decision.  [N, G, K], [N, G] -> [N]."""
        pressed = self.options.one_hot(meant)
        noise, lapse = theta[..., -2, None, None].exp(), theta[..., -1, None, None].exp()
        return (
            (choice_probabilities(q, allowed | (pressed > 0), noise, lapse) * pressed).sum(-1).log().sum(-1)
        )

    def __call__(self, belief: Belief) -> Tensor:
        """ln π for each decision: [N]."""
        return self.of_q(
            self.q(self.seen(belief), belief.physics), self.meant(belief), self.allowed, belief.theta
        )

    @torch.enable_grad()
    def scores(self, belief: Belief) -> tuple[Tensor, Tensor]:
        """ln π [N] and each decision's own gradient by `belief.point` [N, P + 2], in one backward pass."""
        logs, scores = [], []
        parts = (tensor.split(self.chunk) for tensor in (self.seen(belief), self.meant(belief), self.allowed))
        for x, meant, allowed in zip(*parts, strict=True):
            point = belief.point(self.scale).repeat(len(x), 1).requires_grad_()
            log = self.of_q(self.value.q(x, self.scale.physics(point[:, :-2])), meant, allowed, point)
            logs.append(log.detach())
            scores.append(torch.autograd.grad(log.sum(), point)[0])
        return torch.cat(logs), torch.cat(scores)

    def by_block(self, values: Tensor) -> Tensor:
        """Sums over each independent block of play.  [N, ...] -> [blocks, ...]."""
        return torch.zeros(int(self.blocks.max()) + 1, *values.shape[1:]).index_add_(0, self.blocks, values)
