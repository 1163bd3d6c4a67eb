"""PPO's clipped objective and its gradient with respect to the actor's outputs, in one compiled pass."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from steadyhand.compiled import compiled
from steadyhand.nn.axes import Axes
from steadyhand.nn.dense import as_array
from steadyhand.nn.rollout import Experience

UNIT_NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)
MOST_LOG_RATIO = 10.0


class Drawn(NamedTuple):
    """The actions of a rollout."""

    actions: np.ndarray  # [N, axes]
    credit: np.ndarray  # [N, continuous]: 0 for a value that had no effect
    allowed: np.ndarray  # bool [N, outputs]
    edges: np.ndarray  # [branches + 1]: branch b has the outputs from edges[b] up to edges[b + 1]


class Objective:
    """L = -mean(min(r A, clip(r, 1 ± ε) A)) - β H, where r is the probability ratio and A the advantage.

    H is weighed as in ML-Agents: the sum over branches, plus the mean over continuous axes. It is worked out
    on the CPU whatever the device, since a batch's outputs are few.
    """

    def __init__(
        self, axes: Axes, steps: Experience, advantages: Tensor, epsilon: float, beta: float
    ) -> None:
        self.axes, self.advantages, self.epsilon, self.beta = axes, as_array(advantages), epsilon, beta
        allowed = axes.logits(torch.ones_like(steps.outputs), steps.masks)
        self.drawn = Drawn(
            as_array(steps.actions),
            as_array(axes.credit(steps.actions)),
            as_array(torch.cat([torch.ones_like(steps.outputs[:, : axes.continuous]), *allowed], 1) > 0),
            np.cumsum([axes.continuous, *axes.branches]),
        )
        everything = np.arange(len(advantages))
        self.before = _log_chances(
            as_array(steps.outputs), as_array(axes.log_spread), everything, self.drawn
        )[0]
        self.figures: list[tuple[float, float]] = []  # for each batch: the size of the first term, and H

    def gradients(self, out: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Of L over these rows, for the actor's outputs `out` [n, outputs] and for `axes.log_spread`."""
        d_out, d_log_spread, clipped, entropy = _gradients(
            as_array(out),
            as_array(self.axes.log_spread),
            as_array(rows),
            self.drawn,
            self.before,
            self.advantages,
            self.epsilon,
            self.beta,
        )
        self.figures.append((abs(clipped), entropy))
        return torch.from_numpy(d_out).to(out.device), torch.from_numpy(d_log_spread).to(out.device)


@compiled
def _log_chances(
    out: np.ndarray, log_spread: np.ndarray, rows: np.ndarray, drawn: Drawn
) -> tuple[np.ndarray, np.ndarray]:
    """ln π(action) less a constant, [n]; and [n, outputs]: each stick's z-score, then each option's ln π."""
    actions, credit, allowed, edges = drawn
    totals, parts, sticks = np.zeros(len(rows), np.float32), np.zeros(out.shape, np.float32), edges[0]
    for axis in range(sticks):
        precision = math.exp(-log_spread[axis])
        for i, row in enumerate(rows):
            parts[i, axis] = z = (actions[row, axis] - out[i, axis]) * precision
            totals[i] -= credit[row, axis] * (0.5 * z * z + log_spread[axis])
    for branch in range(len(edges) - 1):
        start, end = edges[branch], edges[branch + 1]
        for i, row in enumerate(rows):
            top, total = np.float32(-1e9), np.float32(0)
            for k in range(start, end):
                parts[i, k] = out[i, k] if allowed[row, k] else -1e9
                top = max(top, parts[i, k])
            for k in range(start, end):
                parts[i, k] -= top
                total += math.exp(parts[i, k])
            log_total = math.log(total)
            for k in range(start, end):
                parts[i, k] -= log_total
            totals[i] += parts[i, start + int(actions[row, sticks + branch])]
    return totals, parts


@compiled
def _gradients(
    out: np.ndarray,
    log_spread: np.ndarray,
    rows: np.ndarray,
    drawn: Drawn,
    before: np.ndarray,
    advantages: np.ndarray,
    epsilon: float,
    beta: float,
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """∂L/∂out, ∂L/∂log_spread, the mean clipped term, and H."""
    actions, credit, allowed, edges = drawn
    logs, parts = _log_chances(out, log_spread, rows, drawn)
    n, sticks, clipped, entropy = len(rows), edges[0], 0.0, 0.0
    d_logs = np.zeros(n, np.float32)
    for i, row in enumerate(rows):
        earned = math.exp(min(logs[i] - before[row], MOST_LOG_RATIO)) * advantages[row]
        ceiling = advantages[row] + epsilon * abs(advantages[row])
        d_logs[i] = -earned / n if earned < ceiling else 0.0
        clipped += min(earned, ceiling) / n

    d_out, d_log_spread = np.zeros(out.shape, np.float32), np.zeros(sticks, np.float32)
    for axis in range(sticks):
        precision, total = math.exp(-log_spread[axis]), -beta / sticks
        for i, row in enumerate(rows):
            z, d_log = parts[i, axis], d_logs[i] * credit[row, axis]
            d_out[i, axis] = d_log * z * precision
            total += d_log * (z * z - 1)
        d_log_spread[axis] = total
        entropy += (log_spread[axis] + UNIT_NORMAL_ENTROPY) / sticks
    for branch in range(len(edges) - 1):
        start, end = edges[branch], edges[branch + 1]
        for i, row in enumerate(rows):
            chosen, own_entropy = start + int(actions[row, sticks + branch]), 0.0
            for k in range(start, end):
                d_out[i, k] = math.exp(parts[i, k])
                own_entropy -= d_out[i, k] * parts[i, k]
            for k in range(start, end):
                chance = d_out[i, k]
                slope = d_logs[i] * ((k == chosen) - chance) + beta / n * chance * (parts[i, k] + own_entropy)
                d_out[i, k] = slope if allowed[row, k] else 0.0
            entropy += own_entropy / n
    return d_out, d_log_spread, clipped, entropy
