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

LIMIT = 6.0  # on |W|, in reward scales; keeps an untrained network from feeding on itself
FLIGHTS, STRETCH = 512, 32
ROUGH_UPDATES, SHARPENING = 1500, 256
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


def everyone(scene: GoalScene, n: int) -> tuple[Tensor, Tensor]:
    """States and physics for flights by people of every belief."""
    draw = partial(draw_beliefs, scene.scale, n, len(scene.physics))
    physics = draw()
    for _ in range(2):
        physics = torch.where(scene.hopeless(physics)[:, None], draw(), physics)
    return torch.where(torch.rand(n, 1) < 0.5, scene.start(n, None), scene.anywhere(n, None)), physics


def sharpened(value: SoftValue, scene: GoalScene, states: Tensor, physics: Tensor) -> SoftValue:
    """A copy that has practised briefly on just these states, and on beliefs near this one."""

    def nearby(_: GoalScene, n: int) -> tuple[Tensor, Tensor]:
        rows = torch.randint(len(states), (n,))
        return states[rows], value.dynamics.scale.near(physics, n)

    value = copy.deepcopy(value)
    optimizer, batches = Optimizer(value.weights(), warm_up=20), practice(value, scene, 512, nearby, fleets=2)
    for update in range(SHARPENING):
        improve(value, optimizer, next(batches), 1.2e-3 * (1 - update / SHARPENING), fine=True)
    return value


def practice(
    value: SoftValue,
    scene: GoalScene,
    batch_size: int,
    draw: Callable[[GoalScene, int], tuple[Tensor, Tensor]] = everyone,
    fleets: int = 8,
) -> Iterator[Batch]:
    """Endless batches from imagined flights.

    Many set out in the real world, which is where recordings are made. From there they go on in the world
    they believe in, where their targets carry later Bellman errors back along the flight (a λ-return).
    """

    def fresh(n: int) -> list[Tensor]:
        return [*draw(scene, n), torch.rand(n) < 0.6, (1.2 * torch.rand(n, 1, 1) - 0.8).exp()]

    @torch.no_grad()
    def fly(fleet: list[Tensor]) -> Batch:
        x, physics, in_reality, noise = fleet
        steps = []
        for _ in range(STRETCH):
            q = value.q(x, physics)
            action = value.dynamics.options.action(sample(q / noise))
            after = scene.move(x, action, torch.where(in_reality[:, None], 1.0, physics))
            over = (scene.outcome(after, action).end > 0) | (torch.rand(len(x)) < 0.01)
            steps.append((x.clone(), physics.clone(), target(value, q), value(x, physics), over | in_reality))
            x[:] = after
            in_reality &= torch.rand(len(x)) > 0.03
            rows = over.nonzero()[:, 0]
            for old, new in zip(fleet, fresh(len(rows)), strict=True):
                old[rows] = new
        states, beliefs, wanted, present, cut = map(torch.stack, zip(*steps, strict=True))
        cut[-1] = True
        wanted = present + advantages(wanted - present, TRACE * ~cut)
        return states.flatten(0, 1), beliefs.flatten(0, 1), wanted.flatten()

    for fleet in itertools.cycle(fresh(FLIGHTS) for _ in range(fleets)):
        x, physics, wanted = fly(fleet)
        for rows in torch.randperm(len(x)).split(batch_size):
            yield x[rows], physics[rows], wanted[rows]
