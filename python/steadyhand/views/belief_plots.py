"""The figures of a belief's report, as SVG."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from steadyhand.beliefs.estimate import Estimate
from steadyhand.views.page import BLUE, GREY, plain, svg

TICKS = (0.5, 1, 2)
PER_ROW = 4

Path = tuple[list[float], list[float], str]  # x, y and a colour


def likelihood_curves(estimate: Estimate) -> str:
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
        axes.set(xscale="log", xlim=(0.3, 2.5))
        axes.set_xticks(TICKS, [f"×{tick:g}" for tick in TICKS])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.locator_params("y", nbins=4)
        axes.set_title(name, fontsize=10)
        if i % PER_ROW == 0:
            axes.set_ylabel("log-likelihood a decision", fontsize=8)
        plain(axes)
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
