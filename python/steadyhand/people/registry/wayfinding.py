"""Wayfinding's people: scripted walkers who follow shortest ways, and know nothing of the path models."""

from functools import partial

import numpy as np
import torch
from scipy.sparse.csgraph import shortest_path
from torch import Tensor

from steadyhand.people.factory import Factory, Setting
from steadyhand.people.person import Person
from steadyhand.scenes import wayfinding as room

SETTINGS = {"speed": Setting(1.0, 0.3, room.SPEED), "wobble": Setting(0.15, 0, 1)}  # metres a second
MARGIN = 0.75  # seconds that a walker keeps in hand
STROLLER, WADER = (1.0, 2.0, 8.0, 1.0), (1.5, 1.5, 1.0, 4.0)  # the effort of a metre on each floor


class Walker(Person):
    """Takes the way of least effort. While there is time, goes by a favourite spot and ambles about there."""

    def __init__(
        self, efforts: tuple[float, ...], spot: tuple[float, float] | None, values: dict[str, float]
    ) -> None:
        self.speed, self.wobble, self.spot = values["speed"], values["wobble"], spot
        rows, columns = np.indices(room.TILES.shape).reshape(2, -1)
        self.centres = (torch.tensor(np.stack([columns, rows], 1)) - 0.5) * room.TILE - room.HALF_WIDTH
        effort = np.array([*efforts, np.inf])[room.TILES.numpy()]
        # A diagonal passes the corners of two more tiles, so it costs the worst of all four.
        corner = effort[rows[:, None], columns]
        worst = np.maximum(np.maximum(corner, corner.T), np.maximum.outer(effort.ravel(), effort.ravel()))
        metres = torch.cdist(self.centres, self.centres).numpy()
        links = np.where((metres < 1.5 * room.TILE) & np.isfinite(worst), worst.clip(max=1e9) * metres, 0)
        before = shortest_path(links, return_predecessors=True)[1]
        tiles = torch.arange(len(before))
        self.toward = torch.where(torch.tensor(before) < 0, tiles, torch.tensor(before))  # [target, here]
        self.metres, stride = torch.zeros(self.toward.shape), torch.tensor(metres)[tiles, self.toward]
        for _ in range(4 * len(room.TILES)):
            self.metres = stride + self.metres.gather(1, self.toward)

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        position, time_left, target = x[:, :2], x[:, 2], x[:, -2:]
        here, whims = _index(position), torch.randn(2, len(x), 2, generator=generator)
        if self.spot:
            spot = torch.tensor(self.spot)
            detour = self.metres[_index(spot), here] + self.metres[_index(target), _index(spot)]
            leisure = time_left > detour / self.speed + MARGIN
            target = torch.where(leisure[:, None], spot + 0.3 * whims[0].clamp(-1, 1), target)
        there = _index(target)
        aim = torch.where((here == there)[:, None], target, self.centres[self.toward[there, here]]) - position
        velocity = aim / (aim.norm(dim=1, keepdim=True) / self.speed).clamp(min=room.DT)
        return ((velocity + self.wobble * whims[1]) / room.SPEED).clamp(-1, 1)


def _index(position: Tensor) -> Tensor:
    column, row = room.tile_of(position).unbind(-1)
    return row * len(room.TILES) + column


def people(scene: room.Wayfinding) -> dict[str, Factory]:
    return {
        "expert": Factory(SETTINGS, partial(Walker, STROLLER, (0.0, 2.4))),  # among the flowers
        "wader": Factory(SETTINGS, partial(Walker, WADER, (0.0, -1.0))),  # in the pond
        "hurried": Factory(SETTINGS, partial(Walker, STROLLER, None)),
    }
