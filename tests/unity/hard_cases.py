"""For each mirrored scene, the decisions on which its C# and Python rules are compared."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from helpers import MISGUIDED

from steadyhand.people.flawed import random_actions
from steadyhand.people.named import named_person
from steadyhand.people.piloted import Piloted
from steadyhand.scenes import find_scene, paddle, wayfinding


def lander_limits(scene, generator):
    stretches = [[1.4, 1, 1, 1, 1, 1, 1], [1, 1.3, 1, 1, 1, 1, 1], [1, 1, 1, 1, 2.5, 1, 1]]
    stretches += [[1, 0.01, 0.6, 0.6, 0.6, 1, 1]] * 2  # about to touch down
    return torch.cat([scene.anywhere(1200, generator) * torch.tensor(s) for s in stretches])


def quadrotor_limits(scene, generator):
    x = scene.anywhere(6000, generator)
    x[:1000, :3] *= 2.4  # the walls and the ceiling
    x[2000:, 2] *= 0.02  # about to touch down
    return x


def navigation_limits(scene, generator):
    x = scene.anywhere(6000, generator)
    x[:2000, :4] *= 1.2  # the walls and the top speed
    return x


def paddle_limits(scene, generator):
    """The ball is near either face or the rim of a paddle that may be at its bounds. A third are slow."""
    x, u = scene.start(6000, generator), 2 * torch.rand(5, 6000, 3, generator=generator) - 1
    x[:, :3] = (torch.tensor([0, 1.5, 0]) + 3.3 * u[0]).clamp(*torch.tensor([paddle.LOWEST, paddle.HIGHEST]))
    x[:, 3:6] = x[:, :3] + 0.5 * u[1]
    x[:, 9:12] = 8 * u[2]
    x[:2000, 9:12] *= 0.1
    x[-1000:, 4] += 0.6  # some pass the height that scores
    x[:, 18] = u[3, :, 0] > 0
    if scene.spec.continuous == 5:
        x[:, 12:15] = torch.nn.functional.normalize(u[4])
    return x


def wayfinding_limits(scene, generator):
    """All over the room, and half of them on their last decision."""
    x = scene.start(8000, generator)
    x[:, :2] = wayfinding.HALF_WIDTH * (2 * torch.rand(len(x), 2, generator=generator) - 1)
    x[::2, 2] = wayfinding.DT
    column, row = wayfinding.tile_of(x[:, :2]).T
    return x[wayfinding.TILES[row, column] != wayfinding.BLOCKED]


class Case(NamedTuple):
    people: tuple[str, ...]
    limits: Callable
    endings: str  # those that it has
    tolerance: float = 1e-4


CASES = {
    "lander": Case(("expert", MISGUIDED), lander_limits, "Success Crash Miss"),
    "quadrotor": Case(("expert", "noisy"), quadrotor_limits, "Success Crash Miss", 1e-3),
    "navigation": Case(("expert", "direct"), navigation_limits, "Success Crash"),
    "wayfinding": Case(("expert", "wader"), wayfinding_limits, "Success Miss"),
    **dict.fromkeys(("paddle", "paddle3", "paddle2"), Case(("expert", "noisy"), paddle_limits, "Crash")),
}


@cache
def decisions(name):
    """x and the action: simulated people's play, then at the limits random actions, some out of range."""
    scene, xs, actions = find_scene(name), [], []
    spec, generator = scene.spec, torch.Generator().manual_seed(0)
    for person in CASES[name].people:
        vector_env = Piloted(scene, 16, named_person(person, spec, scene))
        steps = vector_env.reset(0)
        for _ in range(160):
            pressed = steps.observations[-vector_env.agents :, spec.pilot_columns()[:-2]]
            xs.append(vector_env.x.clone())
            actions.append(torch.from_numpy(pressed))
            steps = vector_env.step(pressed)
    drawn = CASES[name].limits(scene, generator)
    pressed = random_actions(spec, torch.ones(len(drawn), sum(spec.branches)), generator)
    pressed[:, : spec.continuous] *= 1.2
    return torch.cat([*xs, drawn]), torch.cat([*actions, pressed])
