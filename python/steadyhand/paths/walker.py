"""The timed policy as a graph that Unity can run."""

import math

import numpy as np
import torch
from scipy.sparse.csgraph import shortest_path
from torch import Tensor
from torch.nn.functional import embedding

from steadyhand.core.discretized import NEVER, DiscretizedActions
from steadyhand.core.policy import Policy
from steadyhand.paths.heading import NONE, RATES, TRUSTS, HeadingModel
from steadyhand.paths.room import FINE, Room
from steadyhand.paths.solver import Field
from steadyhand.paths.sweeps import PAD

HORIZON = 256  # steps; with more time than that, a walker acts as if it had this much
SPARE_STEPS = 1  # kept in hand
STUCK = 0.1  # cells; a walker that got no farther in a step tries any other move
PLAN = [1, 1, 2, 2, 9 * len(RATES)]  # when the next cell is due, that cell, where from, two moves, traces
FRESH = [-NEVER, 0.0, NEVER, NEVER, NONE, NONE] + [0.0] * PLAN[-1]
TINY, UNREACHABLE = 1e-30, 1e4


def _stored(array: np.ndarray) -> Tensor:
    """As a parameter, which an export holds once however often it is used."""
    kind = torch.long if array.dtype.kind == "i" else torch.float32
    return torch.nn.Parameter(torch.tensor(np.ascontiguousarray(array), dtype=kind), requires_grad=False)


class Controls:
    """Turns strides into actions, through two stick axes or more, or else one group of discrete options."""

    def __init__(self, continuous: int, branches: tuple[int, ...]) -> None:
        self.options, self.axes = DiscretizedActions(continuous, branches), continuous * (continuous >= 2)
        self.size = self.axes or self.options.width

    def encode(self, action: Tensor) -> Tensor:
        """[N, A] -> [N, size]."""
        return (
            action[:, : self.axes] if self.axes else self.options.one_hot(self.options.nearest(action))[:, 0]
        )

    def stick(self, axes: Tensor, mask: Tensor) -> Tensor:
        return (
            torch.cat([axes, self.options.rest(mask)[:, self.axes :]], 1) if self.options.branches else axes
        )

    def best(self, scores: Tensor, mask: Tensor) -> Tensor:
        """The allowed option with the highest score. [N, size] -> [N, A]."""
        return self.options.action(torch.where(self.options.allowed(mask), scores[:, None], NEVER).argmax(-1))


class Still(Policy):
    """What there is before the room has been mapped."""

    memory_size = 0

    def __init__(self, columns: list[int], controls: Controls) -> None:
        super().__init__()
        self.columns, self.controls = columns, controls

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        nothing = (0 * seen[:, :1]).expand(-1, self.controls.size)
        return (self.controls.stick if self.controls.axes else self.controls.best)(nothing, mask), memory


class Walker(Policy):
    """Reads position, time left and goal. Once a step it draws the next cell, and heads for its waypoint.

    With M the weighted moves, routes that reach the goal in n moves weigh Mⁿ e_goal. A graph has no loops, so
    that is (Mᴷ)^(n div K) M^(n mod K): about 2√n products, each kept or not. It is exact for any goal.
    The memory holds the decisions that were left when it was last asked, and then a PLAN.
    """

    memory_size = 1 + sum(PLAN)

    def __init__(
        self,
        columns: list[int],
        controls: Controls,
        effects: np.ndarray,
        room: Room,
        field: Field,
        heading_model: HeadingModel,
        tick: float,
        longest: float,
    ) -> None:
        super().__init__()
        self.columns, self.controls, self.room, self.tick = columns, controls, room, tick
        self.effects, self.inverse = _stored(effects), _stored(np.linalg.pinv(effects))
        self.origin = _stored(room.origin)
        self.trust, self.bias, self.pair, self.turn = map(_stored, heading_model)
        beside, rewards = room.beside(), field.rewards[0, PAD:-PAD, PAD:-PAD][room.open]
        weights = room.passable[room.open] * field.moves[0] * rewards[beside]
        matrix = room.matrix(weights).toarray()
        distances = shortest_path(matrix > 0, unweighted=True).clip(max=UNREACHABLE)

        steps = min(HORIZON, math.ceil(1.5 * longest / tick / room.decisions))
        self.hops = max(2, math.isqrt(steps))
        self.leaps = math.ceil(steps / self.hops)
        leap = np.linalg.matrix_power(matrix / matrix.sum(1).max(), self.hops)
        self.leap, self.distances = _stored(leap.T / leap.max()), _stored(distances)
        self.beside, self.weights = _stored(beside), _stored(weights / weights.max())
        self.numbers = _stored(room.numbers(room.regions))
        self.waypoints = _stored(room.waypoints)

    def _cell(self, position: Tensor) -> Tensor:
        rows, columns = (FINE * n for n in self.room.shape)
        row, column = ((position - self.origin) * (FINE / self.room.cell)).floor().unbind(1)
        return self.numbers[(row.clamp(0, rows - 1) * columns + column.clamp(0, columns - 1)).long()]

    def _ahead(self, distances: Tensor, moves: Tensor) -> Tensor:
        """Mⁿ e_goal, scaled to a largest value of 1. [N, cells], [N, 1] -> [N, cells]."""
        ahead, leaps = (distances < 0.5).float(), ((moves + 0.5) / self.hops).floor()
        hops = moves - self.hops * leaps
        for i in range(self.hops - 1 + self.leaps):
            if i < self.hops - 1:
                wanted, further = hops > i, (ahead[:, self.beside] * self.weights).sum(2)
            else:
                wanted, further = leaps > i - self.hops + 1, ahead @ self.leap
            ahead = torch.where(wanted, further / further.amax(1, keepdim=True).clamp(min=TINY), ahead)
        return ahead

    def logits(self, here: Tensor, distances: Tensor, steps: Tensor, last: Tensor, traces: Tensor) -> Tensor:
        """Of the nine moves, with `steps` [N, 1] to go. `last` and `traces` are as in `heading.Memory`."""
        beside, weights = embedding(here, self.beside), embedding(here, self.weights)
        possible = (weights > 0) & (distances.gather(1, beside) < steps - 0.5)
        chances = (weights * self._ahead(distances, steps - 1).gather(1, beside)).clamp(min=TINY)
        policy = torch.where(possible, chances.log(), NEVER).log_softmax(1)
        trust = self.trust[(steps >= 2.0 ** torch.arange(1, TRUSTS)).sum(1)].clamp(min=0)[:, None]
        pair = embedding((last[:, 0] * (NONE + 1) + last[:, 1]).long(), self.pair.flatten(0, 1))
        return torch.where(
            possible, trust * policy + self.bias + pair + traces @ self.turn.flatten(0, 1), NEVER
        )

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        position, left, goal, period = seen[:, :2], seen[:, 2:3] / self.tick, seen[:, 3:], self.room.decisions
        going_on = (memory[:, :1] > left) & (memory[:, :1] < left + 3)  # or else an episode has begun
        plan = torch.where(going_on, memory[:, 1:], torch.tensor(FRESH))
        due, target, source, last, traces = plan.split(PLAN, 1)

        here, there = self._cell(position), self._cell(goal)
        distances = embedding(there, self.distances)
        beyond = self._cells(embedding(there, self.waypoints) - goal)
        needed = distances.gather(1, here[:, None])
        steps = ((left + 0.5) / period - beyond).floor() - SPARE_STEPS
        late = needed > steps
        logits = self.logits(here, distances, torch.maximum(steps, needed).clamp(min=1), last, traces)
        arrived = here[:, None] == target
        stuck = ~arrived & (self._cells(position - source) < STUCK)
        logits = torch.where(stuck, torch.where(embedding(here, self.weights) > 0, 0.0, NEVER), logits)
        move = (logits - (-torch.rand_like(logits).clamp(min=TINY).log()).log()).argmax(1, keepdim=True)
        rates = torch.tensor(RATES).repeat_interleave(9)
        traces = traces + rates * ((move == torch.arange(9).repeat(len(RATES))).float() - traces)
        cell = embedding(here, self.beside).gather(1, move).float()
        drawn = torch.cat([left - period, cell, position, last[:, 1:], move.float(), traces], 1)
        plan = torch.where((left < due + 0.5) | (late & arrived), drawn, plan)

        close = (needed < 0.5) | (self._cells(goal - position) < beyond + 0.5)
        direct = (close & (steps < 1)) | (needed > UNREACHABLE / 2)
        way = torch.where(direct, goal, embedding(plan[:, 1].long(), self.waypoints)) - position
        stride = way / torch.where(direct | late, 1.0, left - plan[:, :1]).clamp(min=1)
        return self._action(stride, mask), torch.cat([left, plan], 1)

    def _cells(self, way: Tensor) -> Tensor:
        return way.abs().amax(1, keepdim=True) / self.room.cell

    def _action(self, stride: Tensor, mask: Tensor) -> Tensor:
        if not self.controls.axes:
            return self.controls.best(-(stride[:, None] - self.effects).square().sum(2), mask)
        axes = stride @ self.inverse
        return self.controls.stick(axes / axes.abs().amax(1, keepdim=True).clamp(min=1), mask)
