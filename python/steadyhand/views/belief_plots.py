"""The figures of a belief's report, as SVG."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from torch import Tensor

from steadyhand.beliefs.estimate import Estimate
from steadyhand.scenes.gridworld import MOVES, SIDE
from steadyhand.views.page import BLUE, GREY, plain, svg

PER_ROW = 4

Path = tuple[list[float], list[float], str]  # x, y and a colour


def likelihood_curves(estimate: Estimate, labels: dict[str, str]) -> str:
    """A panel for each physics value: reality dashed, and the estimate in its interval."""
    rows = -(-len(estimate.curves) // PER_ROW)
    height = 2.1 * rows + 0.3
    figure = Figure((9, height))
    figure.subplots_adjust(0.08, 0.45 / height, 0.99, 1 - 0.3 / height, 0.28, 0.5)
    for i, (name, (values, logs)) in enumerate(estimate.curves.items()):
        axes, parameter = figure.add_subplot(rows, PER_ROW, i + 1), estimate.parameters[name]
        axes.plot(values, logs, color=BLUE)
        axes.axvline(1, color=GREY, linestyle="--", linewidth=1)
        axes.axvline(parameter["estimate"], color=BLUE, linewidth=1)
        axes.axvspan(parameter["low"], parameter["high"], color=BLUE, alpha=0.15, linewidth=0)
        shares = values[-1] <= 1
        axes.set(**{"xlim": (-0.05, 1.05)} if shares else {"xscale": "log", "xlim": (0.3, 2.5)})
        ticks = (0, 0.5, 1) if shares else (0.5, 1, 2)
        axes.set_xticks(ticks, [f"×{tick:g}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.locator_params("y", nbins=4)
        axes.set_title(labels[name], fontsize=10, parse_math=False)
        if i % PER_ROW == 0:
            axes.set_ylabel("log-likelihood a decision", fontsize=8)
        plain(axes)
    return svg(figure)


def arrows(moves: Tensor, sure: Tensor) -> str:
    """A grid for each control, with the move that it is believed to make in each cell. [cells, A] each."""
    figure = Figure((9, 2.6))
    figure.subplots_adjust(0.03, 0.1, 0.99, 0.88, 0.15)
    y, x = np.divmod(np.arange(SIDE * SIDE), SIDE)
    steps = 0.7 * np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
    for i, axes in enumerate(figure.subplots(1, len(MOVES))):
        u, v = steps[moves[:, i].numpy()].T
        colours = [BLUE if certain else "#bbbbbb" for certain in sure[:, i]]
        axes.quiver(x, y, u, v, color=colours, pivot="middle", units="xy", scale=1, width=0.08)
        axes.set(xlim=(-0.6, SIDE - 0.4), ylim=(-0.6, SIDE - 0.4), aspect="equal")
        axes.set_title(f"pressing {MOVES[i]}", fontsize=10)
        plain(axes)
    return svg(figure)


def sureness(curves: dict[str, Tensor]) -> str:
    """The two rows of each curve, by decision."""
    figure = Figure((9, 2.6))
    figure.subplots_adjust(0.06, 0.18, 0.99, 0.88, 0.12)
    titles = "chance of the likeliest goal", "sureness that help is needed"
    for row, (axes, title) in enumerate(zip(figure.subplots(1, 2), titles, strict=True)):
        for (name, curve), colour in zip(curves.items(), (BLUE, GREY), strict=False):
            axes.plot(range(1, curve.shape[1] + 1), curve[row], color=colour, label=name)
        axes.set_ylim(-0.03, 1.03)
        axes.set_title(title, fontsize=10)
        axes.set_xlabel("decision", fontsize=9)
        plain(axes)
    axes.legend(frameon=False, fontsize=9)
    return svg(figure)


def trajectories(panels: dict[str, list[Path]], x_label: str, y_label: str) -> str:
    """Side by side on the same axes, with a dot where each episode ends."""
    figure = Figure((9, 3.6))
    figure.subplots_adjust(0.08, 0.14, 0.99, 0.91, 0.08)
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, paths) in zip(row, panels.items(), strict=True):
        for x, y, colour in paths:
            axes.plot(x, y, color=colour, linewidth=1, alpha=0.8, marker="o", markersize=3, markevery=[-1])
        axes.set_title(title, fontsize=10)
        axes.set_xlabel(x_label, fontsize=9, parse_math=False)
        plain(axes)
    row[0].set_ylabel(y_label, fontsize=9, parse_math=False)
    return svg(figure)
