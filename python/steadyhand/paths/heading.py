"""Heading: how the last moves bend the choice of the next, on top of the solver's policy.

    log π′(a) = trust · log π(a | s, t) + bias[phase, a] + pair[a₋₂, a₋₁, a] + Σₖ traceₖ · turnₖ[:, a] + const

A trace is a running mean of the past moves. π′ forbids what π forbids, so routes still arrive on time, and a
route's chance is the exact product of its moves'. Heading as part of the solver's state would need a slice
for every pair of moves; here it costs nothing for each cell, and can reach far back.
"""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from steadyhand.compiled import compiled
from steadyhand.paths.moves import MOVES, Leg, moves_of

RATES = (0.4, 0.15, 0.04)  # at which the traces forget
TRUSTS = 8  # one for each doubling of the moves left
NONE = 9  # in place of a move before the first
PRECISION, TRIPLE_PRECISION, TRUST_PRECISION = 1.0, 10.0, 10.0  # of the priors


class HeadingModel(NamedTuple):
    trust: np.ndarray  # [TRUSTS]
    bias: np.ndarray  # [phases, 9]
    pair: np.ndarray  # [10, 10, 9]
    turn: np.ndarray  # [traces, 9, 9]


NO_HEADING_MODEL = HeadingModel(np.zeros(0), np.zeros((0, 9)), np.zeros((0, 0, 9)), np.zeros((0, 9, 9)))


def table_shapes(phases: int) -> list[tuple[int, ...]]:
    return [(TRUSTS,), (phases, 9), (NONE + 1, NONE + 1, 9), (len(RATES), 9, 9)]


class Memory(NamedTuple):
    last: np.ndarray  # [walkers, 2] a₋₂ and a₋₁
    traces: np.ndarray  # [walkers, traces, 9]

    @classmethod
    def blank(cls, walkers: int) -> "Memory":
        return cls(np.full((walkers, 2), NONE), np.zeros((walkers, len(RATES), 9)))

    @classmethod
    def after(cls, moves: np.ndarray, walkers: int) -> "Memory":
        one = cls.blank(1)
        for move in moves.tolist():
            _remember(one.last, one.traces, 0, move)
        return cls(*(array.repeat(walkers, 0) for array in one))


@compiled
def _remember(last: np.ndarray, traces: np.ndarray, walker: int, move: int) -> None:
    last[walker, 0], last[walker, 1] = last[walker, 1], move
    for k, rate in enumerate(RATES):
        for a in range(9):
            traces[walker, k, a] += rate * ((a == move) - traces[walker, k, a])


@compiled
def _level(moves_left: int) -> int:
    return min(int(np.log2(moves_left)), TRUSTS - 1)


@compiled
def _bend(
    logs: np.ndarray, heading_model: HeadingModel, memory: Memory, walker: int, phase: int, level: int
) -> None:
    """From log π to π′, in place."""
    before, last = memory.last[walker, 0], memory.last[walker, 1]
    for a in range(9):
        if logs[a] > -np.inf:
            logs[a] = (
                heading_model.trust[level] * logs[a]
                + heading_model.bias[phase, a]
                + heading_model.pair[before, last, a]
            )
    for k in range(len(RATES)):
        for past in range(9):
            trace = memory.traces[walker, k, past]
            for a in range(9):
                logs[a] += trace * heading_model.turn[k, past, a]
    best, total = -np.inf, 0.0
    for a in range(9):
        best = max(best, logs[a])
    for a in range(9):
        logs[a] = np.exp(logs[a] - best)
        total += logs[a]
    for a in range(9):
        logs[a] /= total


@compiled
def walk(
    block: np.ndarray,
    weights: np.ndarray,
    phases: np.ndarray,
    cells: np.ndarray,
    luck: np.ndarray,
    heading_model: HeadingModel,
    memory: Memory,
) -> None:
    """Moves every walker through a block of the solver's slices. cells: [steps + 1, walkers, 2]."""
    chances = np.empty(9)
    for t in range(len(luck)):
        level = _level(len(phases) - t)
        for walker in range(luck.shape[1]):
            row, column, total = cells[t, walker, 0], cells[t, walker, 1], 0.0
            for a in range(9):
                chances[a] = weights[t, a] * block[t + 1, row + a // 3 - 1, column + a % 3 - 1]
                total += chances[a]
            if len(heading_model.trust):
                for a in range(9):
                    chances[a] = np.log(chances[a])
                _bend(chances, heading_model, memory, walker, phases[t], level)
                total = 1.0
            left, move = luck[t, walker] * total, 0
            for a in range(9):
                if chances[a] > 0 and left >= 0:
                    left, move = left - chances[a], a
            if len(heading_model.trust):
                _remember(memory.last, memory.traces, walker, move)
            cells[t + 1, walker, 0], cells[t + 1, walker, 1] = row + move // 3 - 1, column + move % 3 - 1


@compiled
def _loss(
    policy: np.ndarray, steps: np.ndarray, heading_model: HeadingModel, memory: Memory, slope: HeadingModel
) -> float:
    """−Σ log π′ over rows of (move, phase, moves left), with its gradient added to `slope`."""
    loss, chances = 0.0, np.empty(9)
    for t in range(len(steps)):
        move, phase, level = steps[t, 0], steps[t, 1], _level(steps[t, 2])
        for a in range(9):
            chances[a] = policy[t, a]
        _bend(chances, heading_model, memory, 0, phase, level)
        loss -= np.log(max(chances[move], 1e-300))
        chances[move] -= 1
        for a in range(9):
            if policy[t, a] > -np.inf:
                slope.trust[level] += chances[a] * policy[t, a]
            slope.bias[phase, a] += chances[a]
            slope.pair[memory.last[0, 0], memory.last[0, 1], a] += chances[a]
        for k in range(len(RATES)):
            for past in range(9):
                for a in range(9):
                    slope.turn[k, past, a] += memory.traces[0, k, past] * chances[a]
        _remember(memory.last, memory.traces, 0, move)
        if steps[t, 2] == 1:
            memory.last[:], memory.traces[:] = NONE, 0.0
    return loss


class Choices:
    """Legs' moves, beside the solver's log π [T, 9] along each."""

    def __init__(self, legs: list[Leg], policies: list[np.ndarray]) -> None:
        rows = [np.stack([moves_of(leg.cells), leg.phases, np.arange(len(leg), 0, -1)], 1) for leg in legs]
        self.steps, self.policy = np.concatenate(rows, dtype=np.int32), np.concatenate(policies)

    def loss(self, heading_model: HeadingModel) -> tuple[float, HeadingModel]:
        """The negative log-likelihood, and its gradient."""
        slope = HeadingModel(*(np.zeros_like(table) for table in heading_model))
        return _loss(self.policy, self.steps, heading_model, Memory.blank(1), slope), slope


@cache
def _shapes(length: int) -> np.ndarray:
    """Numbers the sequences of moves, alike where one is another turned or mirrored. [10, …, 10, 9]."""
    images = [
        np.append((MOVES[:, ::order] * signs) @ (3, 1) + 4, NONE)
        for order in (1, -1)
        for signs in itertools.product((1, -1), repeat=2)
    ]
    sequences = np.indices((10,) * (length - 1) + (9,))
    codes = np.min([np.tensordot(10 ** np.arange(length), image[sequences], 1) for image in images], 0)
    return np.unique(codes, return_inverse=True)[1].reshape(codes.shape)


def fit_heading_model(choices: Choices, contexts: np.ndarray, precisions: np.ndarray) -> HeadingModel:
    """By L-BFGS. `contexts` [phases, C] spreads C rows of biases over the phases; each has a prior."""
    two, three = _shapes(2), _shapes(3)
    kinds, lags = two.max() + 1, 2 + len(RATES)
    priors = [
        np.full(TRUSTS, TRUST_PRECISION),
        precisions.repeat(9),
        np.full(three.max() + 1, TRIPLE_PRECISION),
        np.full(lags * kinds, PRECISION),
    ]
    prior, cuts = np.concatenate(priors), np.cumsum([len(part) for part in priors[:-1]])

    def tables(x: np.ndarray) -> HeadingModel:
        trust, bias, triples, turns = np.split(x, cuts)
        turns = np.ascontiguousarray(turns.reshape(lags, kinds)[:, two])
        pair = triples[three] + turns[0] + turns[1][:, None]
        return HeadingModel(1 + trust, contexts @ bias.reshape(-1, 9), pair, turns[2:, :NONE].copy())

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slope = choices.loss(tables(x))
        turns = [slope.pair.sum(0), slope.pair.sum(1), *slope.turn]
        gradient = [
            slope.trust,
            (contexts.T @ slope.bias).ravel(),
            np.bincount(three.ravel(), slope.pair.ravel()),
            *(np.bincount(two[: len(table)].ravel(), table.ravel(), kinds) for table in turns),
        ]
        return loss + prior @ x**2 / 2, np.concatenate(gradient) + prior * x

    return tables(minimize(objective, 0 * prior, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x)
