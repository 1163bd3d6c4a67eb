"""The grid world as tables, and the people who walk it."""

import torch
from torch import Tensor

from steadyhand.core.discretized import sample
from steadyhand.people.person import Person
from steadyhand.people.tabular import Problem
from steadyhand.scenes.gridworld import CELLS, MOVES, Gridworld, cell


def grid_problem(gamma: float = Problem.gamma) -> Problem:
    """One task for each goal cell. The states are the cells, then one for everywhere off the grid."""
    scene, moves = Gridworld(), torch.arange(len(MOVES), dtype=torch.float32)[:, None]
    places = torch.tensor([*scene.goals, (-2.0, -2.0)])
    x = torch.cat(torch.broadcast_tensors(places, places[:CELLS, None]), -1)  # [T, S, 4]
    after = scene.move(x[0, :, None], moves, torch.zeros(0))
    reached = torch.where(scene.verdict(after)[1], CELLS, cell(after[..., :2]))
    potential, bonus, end = scene.outcome(x, moves[0])
    dynamics = torch.nn.functional.one_hot(reached, len(places)).float()
    return Problem(dynamics, potential + bonus, end, -potential[..., None], gamma, scene.temperature)


def tally(x: Tensor, inputs: Tensor) -> Tensor:
    """How often each control was pressed in each state of each task.  [N, 4], [N, 1] -> [T, S, A]."""
    where = cell(x[:, 2:]), cell(x[:, :2]), inputs[:, 0].long()
    return torch.zeros(CELLS, CELLS + 1, len(MOVES)).index_put_(where, torch.ones(()), accumulate=True)


def mixed_up(seed: int, per_cell: bool) -> Tensor:
    """The move that each control is believed to make in each state: [S, A].

    A permutation of its own for each cell, or one for all, which is then never the right one.
    """
    generator, right = torch.Generator().manual_seed(seed), torch.arange(len(MOVES))
    orders = torch.rand(CELLS + 1, len(MOVES), generator=generator).argsort(1)
    return orders if per_cell else orders[(orders != right).any(1)][0].expand_as(orders)


class Walker(Person):
    """Presses each control with the chance softmax(logits[task, cell])."""

    def __init__(self, logits: Tensor) -> None:
        self.logits = logits

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return sample(self.logits[cell(x[:, 2:]), cell(x[:, :2])], generator)[:, None].float()
