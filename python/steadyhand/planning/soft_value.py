"""How a soft-optimal person values their actions, for every belief about the physics at once."""

import torch
from torch import Tensor, nn

from steadyhand.core.discretized import NEVER, DiscretizedActions
from steadyhand.nn.mlp import MLP, accept_fewer_inputs
from steadyhand.planning.dynamics import Dynamics


def soft_maximum(q: Tensor, options: DiscretizedActions) -> Tensor:
    """V = log meanₐ exp Qₐ, both in units of τ, summed over groups as advantages.  [..., G, K] -> [...].

    The mean, where the paper has a sum, keeps the entropy bonus from paying for a longer episode.
    """
    best = torch.logsumexp(q, -1) - options.valid.sum(-1).log()
    return best.sum(-1) - (options.groups - 1) * q[..., 0, 0]


def backup(dynamics: Dynamics, after: Tensor, value: Tensor, gamma: float) -> Tensor:
    """Q + Φ(x) = bonus + Φ(x′) + γ (1 − end) (W(x′) − Φ(x′)), where W = V + Φ is `value`.

    W is in units of the reward scale, and the result in units of τ. Leaving the shaping potential Φ out
    of what is learned leaves a smoother function, and changes no preference.
    [..., O, D], [..., O] -> [..., G, K].
    """
    potential, bonus, end = dynamics.outcomes(after)
    going_on = gamma * (1 - end)
    q = (bonus + (1 - going_on) * potential) / dynamics.reward_scale + going_on * value
    q = (q / dynamics.temperature).unflatten(-1, (dynamics.options.groups, dynamics.options.width))
    return q if dynamics.options.valid.all() else torch.where(dynamics.options.valid, q, NEVER)


class SoftValue(nn.Module):
    """W(x, φ), and through one step of the dynamics under φ, Q(x, ·, φ).

    The belief scales and shifts the first layer, as physics scales motion; residual layers follow.
    """

    def __init__(self, dynamics: Dynamics, gamma: float = 0.99, hidden: int = 48, layers: int = 5) -> None:
        super().__init__()
        self.world, self.gamma = dynamics, gamma  # Checkpoints name their keys after `world` and `situation`.
        self.situation = nn.Linear(dynamics.feature_size, hidden)
        accept_fewer_inputs(self.situation)
        self.scale, self.shift = (nn.Linear(len(dynamics.physics), hidden, bias=False) for _ in range(2))
        self.layers = MLP([hidden] * layers, residual=True)
        self.head = nn.Linear(hidden, 1)
        self.scale.weight.data *= 0.3
        self.head.bias.data.fill_(0.5)  # Optimistic initial values make untried states attractive.

    @property
    def dynamics(self) -> Dynamics:
        return self.world

    def weights(self) -> list[nn.Parameter]:
        """The value's own, without those of the dynamics."""
        return [weight for name, weight in self.named_parameters() if not name.startswith("world.")]

    def forward(self, x: Tensor, physics: Tensor) -> Tensor:
        """[..., D], [..., P] -> [...]."""
        belief = 2 * self.dynamics.scale.coordinates(physics)
        h = torch.addcmul(
            self.shift(belief), self.situation(self.dynamics.features(x)), 1 + self.scale(belief)
        )
        return self.head(self.layers(nn.functional.silu(h, inplace=True)))[..., 0]

    def q(self, x: Tensor, physics: Tensor, residual: Tensor | None = None) -> Tensor:
        """[..., D], [..., P] -> [..., G, K]. `residual` [..., D] is added to every next x."""
        after = self.dynamics.moves(x, physics)
        if residual is not None:
            after = after + residual.unsqueeze(-2)
        return backup(self.dynamics, after, self(after, physics.unsqueeze(-2)), self.gamma)
