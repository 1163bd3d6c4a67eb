"""The two figures of an assistant's report."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from steadyhand.core.spec import CHANGED, DEFAULT_ASSISTANCE
from steadyhand.views.page import BLUE, GREY, plain, svg

ORANGE = "#e8890c"
Z = 1.96  # standard errors in a 95% margin
MOST_STRIPS = 6  # actions; beyond that, those that were changed most


def slider_plot(rows: list[dict[str, float]]) -> str:
    """What each position gains, against the share of inputs that it changes."""
    figure = Figure((3.6, 2.5))
    figure.subplots_adjust(0.19, 0.18, 0.95, 0.86)
    axes = figure.add_subplot()
    changed, gains, errors = (
        [0, *(row[key] for row in rows)] for key in ("inputs_changed", "gain", "gain_error")
    )
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.errorbar(changed, gains, Z * np.array(errors), color=GREY, linewidth=0.8, elinewidth=0.6)
    for row in rows:
        position = row["assistance"]
        colour = ORANGE if position == DEFAULT_ASSISTANCE else colormaps["Blues"](0.25 + 0.75 * position)
        axes.plot(row["inputs_changed"], row["gain"], "o", color=colour, label=f"{position:g}")
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 0.97),
        ncols=4,
        frameon=False,
        handletextpad=0,
        columnspacing=0.5,
        fontsize=9,
    )
    axes.set_xlim(right=max(1.1 * max(changed), 0.05))
    axes.set_xlabel("inputs changed", fontsize=9)
    axes.set_ylabel("reward gained", fontsize=9)
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    plain(axes)
    return svg(figure)


def rescue_plot(rescue: dict[str, Any]) -> str:
    """A strip for each action, with the input over the executed action, and one for the reward."""
    changes = [np.abs(np.subtract(a["executed"], a["input"])) > CHANGED for a in rescue["actions"]]
    shown = sorted(np.argsort([-changed.sum() for changed in changes], kind="stable")[:MOST_STRIPS])
    edges = rescue["first_decision"] + np.arange(len(rescue["rewards"]) + 1)
    height = 0.75 + 0.9 * (len(shown) + 1)
    figure = Figure((9, height))
    figure.subplots_adjust(0.12, 0.45 / height, 0.99, 1 - 0.3 / height, hspace=0.25)
    *strips, rewards = figure.subplots(len(shown) + 1, sharex=True)
    for axes, n in zip(strips, shown, strict=True):
        action, options = rescue["actions"][n], rescue["actions"][n]["options"]
        for start in edges[:-1][changes[n]]:
            axes.axvspan(start, start + 1, color=ORANGE, alpha=0.13, linewidth=0)
        axes.stairs(action["executed"], edges, baseline=None, color=ORANGE, linewidth=2, label="executed")
        axes.stairs(action["input"], edges, baseline=None, color=BLUE, linewidth=2, label="player's input")
        axes.set_ylabel(_literal(action["name"]), fontsize=9)
        if options:
            used = (
                range(len(options)) if len(options) <= 6 else np.unique(action["input"] + action["executed"])
            )
            ticks = [int(n) for n in used][:: (len(used) + 5) // 6]
            axes.set_yticks(ticks, [_literal(options[n]) for n in ticks])
        axes.set_ylim(*((-0.4, len(options) - 0.6) if options else (-1.15, 1.15)))
    strips[0].legend(
        loc="lower right", bbox_to_anchor=(1, 0.95), ncols=2, frameon=False, fontsize=9, reverse=True
    )
    rewards.stairs(rescue["rewards"], edges, color=GREY, fill=True, alpha=0.45)
    rewards.set_ylabel("reward", fontsize=9)
    rewards.set_xlabel("decision", fontsize=9)
    rewards.set_xlim(edges[0], edges[-1])
    for axes in figure.axes:
        plain(axes)
    figure.align_ylabels()
    return svg(figure)


def _literal(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")
