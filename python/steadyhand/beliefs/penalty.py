"""The paper's own fit (Equation 6): a Q-network and the physics, learned together under a Bellman penalty."""

from collections.abc import Iterator

import torch
from torch import Tensor

from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.core.discretized import NEVER
from steadyhand.nn.mlp import mlp
from steadyhand.planning.soft_value import backup, soft_maximum

BATCH, RATE, HIDDEN = 128, 1e-3, 64
RHO = 0.03  # on squared errors in units of τ


def penalty_steps(
    likelihood: Likelihood, start: Belief, constraints: Tensor, updates: int
) -> Iterator[Belief]:
    """Minimise mean −ln π_θ(a | s) + ρ/2 mean δ²_θ,φ(s, a), and yield the belief after every hundred steps.

    `constraints` are states from random play. One network serves all goals. Of the amortized
    value this uses the dynamics and γ alone, and `start` gives the person's swapped controls.
    """
    dynamics, gamma = likelihood.value.dynamics, likelihood.value.gamma
    options, seen, meant = dynamics.options, likelihood.seen(start), likelihood.meant(start)
    network = mlp(dynamics.feature_size, HIDDEN, 3, 1 + options.valid.numel())
    coordinates = torch.zeros(len(dynamics.physics), requires_grad=True)
    adam = torch.optim.Adam([*network.parameters(), coordinates], RATE, fused=True)

    def q(x: Tensor) -> Tensor:
        level, advantage = network(dynamics.features(x)).split([1, options.valid.numel()], -1)
        advantage = advantage.unflatten(-1, options.valid.shape)
        relative = level[..., None] / dynamics.temperature + advantage - advantage[..., :1]
        return torch.where(options.valid, relative, NEVER)

    for update in range(updates):
        rows = torch.randint(len(seen), (BATCH,))
        x = torch.cat([seen[rows], constraints[torch.randint(len(constraints), (BATCH,))]])
        present, after = q(x), dynamics.moves(x, dynamics.scale.physics(coordinates))
        error = present - backup(
            dynamics, after, dynamics.temperature * soft_maximum(q(after), options), gamma
        )
        nll = -likelihood.of_q(present[:BATCH], meant[rows], likelihood.allowed[rows], Belief.real(0).theta)
        adam.param_groups[0]["lr"] = RATE * min(1.0, 3 * (1 - update / updates))
        adam.zero_grad()
        (nll.mean() + RHO / 2 * error[:, options.valid].square().mean()).backward()
        adam.step()
        coordinates.data.clamp_(*dynamics.scale.bounds)
        if update % 100 == 99 or update == updates - 1:
            yield start.at(torch.cat([coordinates.detach(), start.theta[-2:]]), dynamics.scale)
