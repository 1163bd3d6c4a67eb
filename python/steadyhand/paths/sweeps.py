"""The inner loops of the backward and forward passes.

A slice is a grid with a border of PAD cells. Only its window (top, bottom, left, right; ends excluded) and
a ring of zeros around that are ever written or read. `corner` is the slices' first cell in `rewards`.
"""

import numpy as np

from steadyhand.compiled import compiled

PAD = 2
FLOOR = 1e-250  # under this share of a slice, a cell that can still reach the goal is held up


@compiled
def clear_ring(grid: np.ndarray, window: np.ndarray) -> None:
    top, bottom, left, right = window
    for row in range(top - PAD, bottom + PAD):
        if top <= row < bottom:
            for i in range(PAD):
                grid[row, left - 1 - i] = grid[row, right + i] = 0.0
        else:
            for column in range(left - PAD, right + PAD):
                grid[row, column] = 0.0


@compiled
def backward(
    block: np.ndarray,
    sums: np.ndarray,
    windows: np.ndarray,
    weights: np.ndarray,
    arrivals: np.ndarray,
    rewards: np.ndarray,
    corner: np.ndarray,
) -> None:
    """Bₜ(s) = R(s) Σₐ wₜₐ Bₜ₊₁(s + a) / Σ Bₜ₊₁, from the block's last slice to its first."""
    for t in range(len(block) - 2, -1, -1):
        top, bottom, left, right = windows[t]
        w, scale, total = weights[t], 1.0 / sums[t + 1], 0.0
        w0, w1, w2, w3, w4, w5, w6, w7, w8 = w
        clear_ring(block[t], windows[t])
        for row in range(top, bottom):
            a, b = block[t + 1, row - 1, left - 1 :], block[t + 1, row, left - 1 :]
            c, out = block[t + 1, row + 1, left - 1 :], block[t, row, left:]
            reward = rewards[arrivals[t], corner[0] + row, corner[1] + left :]
            for i in range(right - left):
                ahead = w0 * a[i] + w1 * a[i + 1] + w2 * a[i + 2] + w3 * b[i] + w4 * b[i + 1]
                ahead += w5 * b[i + 2] + w6 * c[i] + w7 * c[i + 1] + w8 * c[i + 2]
                out[i] = value = reward[i] * (ahead * scale + FLOOR)
                total += value
        sums[t] = total


@compiled
def forward(
    first: int,
    alpha: np.ndarray,
    visits: np.ndarray,
    flows: np.ndarray,
    block: np.ndarray,
    sums: np.ndarray,
    windows: np.ndarray,
    weights: np.ndarray,
    arrivals: np.ndarray,
    rewards: np.ndarray,
    corner: np.ndarray,
) -> None:
    """With γ(s) = Σₐ wₜₐ αₜ(s − a) / Σ Bₜ₊₁: αₜ₊₁ = R γ, and the chance of being at s is γ(s) Bₜ₊₁(s).

    Adds those chances to `visits` and each move's to `flows`, by phase. `alpha` holds two slices in turn.
    """
    for t in range(len(block) - 1):
        top, bottom, left, right = windows[t + 1]
        now, then = alpha[(first + t) % 2], alpha[(first + t + 1) % 2]
        w, scale, phase = weights[t], 1.0 / sums[t + 1], arrivals[t + 1]
        w0, w1, w2, w3, w4, w5, w6, w7, w8 = w
        f0 = f1 = f2 = f3 = f4 = f5 = f6 = f7 = f8 = 0.0
        clear_ring(then, windows[t + 1])
        for row in range(top, bottom):
            a, b, c = now[row + 1, left - 1 :], now[row, left - 1 :], now[row - 1, left - 1 :]
            ahead, out = block[t + 1, row, left:], then[row, left:]
            reward = rewards[phase, corner[0] + row, corner[1] + left :]
            seen = visits[phase, corner[0] + row, corner[1] + left :]
            for i in range(right - left):
                gamma = w0 * a[i + 2] + w1 * a[i + 1] + w2 * a[i] + w3 * b[i + 2] + w4 * b[i + 1]
                gamma = scale * (gamma + w5 * b[i] + w6 * c[i + 2] + w7 * c[i + 1] + w8 * c[i])
                out[i] = gamma * reward[i]
                seen[i] += gamma * ahead[i]
            for i in range(right - left):
                v = ahead[i]
                f0, f1, f2 = f0 + v * a[i + 2], f1 + v * a[i + 1], f2 + v * a[i]
                f3, f4, f5 = f3 + v * b[i + 2], f4 + v * b[i + 1], f5 + v * b[i]
                f6, f7, f8 = f6 + v * c[i + 2], f7 + v * c[i + 1], f8 + v * c[i]
        for move, flow in enumerate((f0, f1, f2, f3, f4, f5, f6, f7, f8)):
            flows[phase, move] += scale * w[move] * flow
