"""How a soft-optimal person values their options, for every belief about the physics at once."""

import math

import torch
from torch import Tensor, nn

from steadyhand.scenes.options import NEVER, Options
from steadyhand.scenes.world import World

LOG_RANGE = (math.log(0.3), math.log(2.5))  # the beliefs that a value is trained for


def mlp(inputs: int, hidden: int, layers: int, outputs: int) -> nn.Sequential:
    sizes = [inputs] + [hidden] * layers
    body = [m for n in sizes[:-1] for m in (nn.Linear(n, hidden), nn.SiLU(inplace=True))]
    return nn.Sequential(*body, nn.Linear(sizes[-1], outputs))


def soft_maximum(q: Tensor, options: Options) -> Tensor:
    """V = log meanₐ exp Qₐ, both in units of τ, summed over groups as advantages.  [..., G, K] -> [...].

    The mean, where the paper has a sum, keeps the entropy bonus from paying for a longer episode.
    """
    best = torch.logsumexp(q, -1) - options.valid.sum(-1).log()
    return best.sum(-1) - (options.groups - 1) * q[..., 0, 0]


def backup(world: World, after: Tensor, value: Tensor, gamma: float) -> Tensor:
    """Q + Φ(x) = bonus + Φ(x′) + γ (1 − end) (W(x′) − Φ(x′)), where W = V + Φ is `value`.

    W is in units of the reward scale, and the result in units of τ. Leaving the shaping potential Φ out
    of what is learned leaves a smoother function, and changes no preference.
    [..., O, D], [..., O] -> [..., G, K].
    """
    potential, bonus, end = world.outcomes(after)
    going_on = gamma * (1 - end)
    q = (bonus + (1 - going_on) * potential) / world.reward_scale + going_on * value
    q = (q / world.temperature).unflatten(-1, (world.options.groups, world.options.width))
    return q if world.options.valid.all() else torch.where(world.options.valid, q, NEVER)


class SoftValue(nn.Module):
    """W(x, φ), and through one step of the world under φ, Q(x, ·, φ)."""

    def __init__(self, world: World, gamma: float = 0.99, hidden: int = 64, layers: int = 3) -> None:
        super().__init__()
        self.world, self.gamma = world, gamma
        self.situation = nn.Linear(world.feature_size, hidden)
        self.belief = nn.Linear(len(world.physics), hidden, bias=False)
        self.rest = nn.Sequential(nn.SiLU(inplace=True), *mlp(hidden, hidden, layers - 1, 1))
        nn.init.constant_(self.rest.get_parameter(f"{len(self.rest) - 1}.bias"), 0.5)  # hope explores

    def weights(self) -> list[nn.Parameter]:
        """Without the world's."""
        return [*self.situation.parameters(), *self.belief.parameters(), *self.rest.parameters()]

    def forward(self, x: Tensor, physics: Tensor) -> Tensor:
        """[..., D], [..., P] -> [...]."""
        return self.rest(self.situation(self.world.features(x)) + self.belief(2 * physics.log()))[..., 0]

    def q(self, x: Tensor, physics: Tensor, surprise: Tensor | None = None) -> Tensor:
        """[..., D], [..., P] -> [..., G, K]. `surprise` [..., D] is added to every next situation."""
        after = self.world.moves(x, physics)
        if surprise is not None:
            after = after + surprise.unsqueeze(-2)
        return backup(self.world, after, self(after, physics.unsqueeze(-2)), self.gamma)
