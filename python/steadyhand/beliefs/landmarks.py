"""Where a scene is won. A small network draws such a narrow boundary badly, unless its inputs magnify it."""

import torch
from torch import Tensor

LANDMARKS = 3
NARROW, FINEST = 0.3, 0.01  # of a direction's usual spread: the most and the least that wins count as having
LEAST_WINS = 5  # for each observed value


def landmarks(usual: Tensor, endings: Tensor, rewards: Tensor) -> Tensor:
    """The directions along which the best endings lie much closer together than states usually do.

    On the lander one is the height. Each column gives the distance from those endings, in their own spreads,
    with its bias last. Spare columns are zero.  [N, D], [E, D], [E] -> [D + 1, LANDMARKS].
    """
    size, found = usual.shape[1], torch.zeros(usual.shape[1] + 1, LANDMARKS)
    wins = endings[(rewards > 0) & (rewards >= max(rewards.tolist(), default=0) / 2)].double()
    if len(wins) < LEAST_WINS * size:
        return found
    # Whitening solves cov(wins) v = λ cov(usual) v. The ridge keeps constant directions out.
    ridge = 1e-4 * torch.eye(size).double()
    whiten = torch.linalg.inv(torch.linalg.cholesky(usual.double().T.cov() + ridge))
    variances, turned = torch.linalg.eigh(whiten @ (wins.T.cov() + ridge) @ whiten.T)
    spreads = variances[:LANDMARKS].clamp(min=FINEST**2).sqrt()
    ways = whiten.T @ turned[:, :LANDMARKS] / spreads * (spreads < NARROW)
    found[:, : ways.shape[1]] = torch.cat([ways, -wins.mean(0, keepdim=True) @ ways])
    return found
