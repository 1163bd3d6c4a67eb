"""Fitted soft value iteration over a prior on the physics: the Bellman constraint, solved for all beliefs."""

import copy
import itertools
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor, nn

from steadyhand.core.discretized import sample
from steadyhand.core.scale import Scale
from steadyhand.nn.optimizer import Optimizer
from steadyhand.nn.sequences import advantages
from steadyhand.planning.soft_value import SoftValue, soft_maximum
from steadyhand.scenes.scene import GoalScene

Batch = tuple[Tensor, Tensor, Tensor]  # states, physics, and what W should be there
# For n rollouts: their first x, their physics, and what chance adds to their first move.
Starts = Callable[[int], tuple[Tensor, Tensor, Tensor]]

LIMIT = 6.0  # on |W|, in reward scales; keeps an untrained network from feeding on itself
ROLLOUTS, SEQUENCE = 512, 32  # imagined side by side; the decisions of each between two rounds of updates
RESTART = 0.01  # the chance, each decision, that a rollout is abandoned for a new one
ROUGH_UPDATES, SHARPENING = 1500, 1000
TRACE = 0.96


def draw_beliefs(scale: Scale, n: int, size: int, real: float = 0.1) -> Tensor:
    """Physics of which a share is exactly real, since assistance acts on those. [n, size]."""
    physics = scale.spanning(torch.rand(n, size))
    return torch.where(torch.rand(n, 1) > real, physics, 1.0)


def target(value: SoftValue, q: Tensor) -> Tensor:
    return (value.dynamics.temperature * soft_maximum(q, value.dynamics.options)).clamp(-LIMIT, LIMIT)


def improve(value: SoftValue, optimizer: Optimizer, batch: Batch, rate: float, fine: bool) -> float:
    """One step on a Huber loss. `fine` attends to the small errors, which sway choices.

    That is wrong while rewards are still spreading, and where targets hold chance: it overlooks rare events.
    """
    x, physics, wanted = batch
    loss = nn.functional.smooth_l1_loss(value(x, physics), wanted, beta=0.05 if fine else 0.3)
    optimizer.step(loss, rate)
    return loss.item()


def everyone(scene: GoalScene, n: int) -> tuple[Tensor, Tensor, Tensor]:
    """`Starts` in a bundled scene, for people of every belief."""
    draw = partial(draw_beliefs, scene.scale, n, len(scene.physics))
    physics = draw()
    for _ in range(2):
        physics = torch.where(scene.hopeless(physics)[:, None], draw(), physics)
    x = torch.where(torch.rand(n, 1) < 0.5, scene.start(n, None), scene.anywhere(n, None))
    return x, physics, torch.zeros_like(x)


def sharpened(value: SoftValue, states: Tensor, physics: Tensor) -> SoftValue:
    """A copy that has trained on rollouts from just these states, with beliefs near this one."""

    def nearby(n: int) -> tuple[Tensor, Tensor, Tensor]:
        x = states[torch.randint(len(states), (n,))]
        return x, value.dynamics.scale.near(physics, n), torch.zeros_like(x)

    value = copy.deepcopy(value)
    optimizer, batches = Optimizer(value.weights(), warm_up=20), imagined(value, nearby, 512, sets=2)
    for update in range(SHARPENING):
        improve(value, optimizer, next(batches), 2e-3 * (1 - update / SHARPENING), fine=True)
    return value


def imagined(
    value: SoftValue,
    starts: Starts,
    batch_size: int,
    sets: int = 8,
    restart: float = RESTART,
    passes: int = 1,
) -> Iterator[Batch]:
    """Endless batches from rollouts in the value's dynamics. Several sets of rollouts take turns, and each
    step of them is trained on `passes` times, or more in a wide scene.

    Many set out under the real physics, which is where recordings are made. From there they go on under the
    physics that they believe in, where their targets carry later Bellman errors back (a λ-return).
    """

    def fresh(n: int) -> list[Tensor]:
        return [*starts(n), torch.rand(n) < 0.6, (1.2 * torch.rand(n, 1, 1) - 0.8).exp()]

    @torch.no_grad()
    def roll_out(rollouts: list[Tensor]) -> Batch:
        x, physics, residual, in_reality, noise = rollouts
        steps = []
        for _ in range(SEQUENCE):
            q, obeyed = value.q(x, physics, residual), torch.where(in_reality[:, None], 1.0, physics)
            after, end = value.dynamics.step(x, sample(q / noise), obeyed)
            over = torch.rand(len(x)) < end + restart
            steps.append((x.clone(), physics.clone(), target(value, q), value(x, physics), over | in_reality))
            x[:], residual[:] = after + residual, 0.0
            in_reality &= torch.rand(len(x)) > 0.03
            rows = over.nonzero()[:, 0]
            for old, new in zip(rollouts, fresh(len(rows)), strict=True):
                old[rows] = new
        states, beliefs, wanted, present, cut = map(torch.stack, zip(*steps, strict=True))
        cut[-1] = True
        wanted = present + advantages(wanted - present, TRACE * ~cut)
        return states.flatten(0, 1), beliefs.flatten(0, 1), wanted.flatten()

    breadth = value.dynamics.breadth
    for rollouts in itertools.cycle(fresh(ROLLOUTS // breadth) for _ in range(sets)):
        x, physics, wanted = roll_out(rollouts)
        for rows in torch.cat([torch.randperm(len(x)) for _ in range(passes * breadth)]).split(batch_size):
            yield x[rows], physics[rows], wanted[rows]
