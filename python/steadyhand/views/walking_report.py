"""What a run of `travel_time_irl` found, as figures and as a page."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from steadyhand.core.spec import Spec
from steadyhand.paths.walking import AROUND, GOAL, POSITION, TIME, Fitted, Walking, miss
from steadyhand.scenes import find_scene
from steadyhand.views.page import BAD, BLUE, plain, render, svg

FORMAT_VERSION = 1
ON_TIME = 0.9  # a lower share is a disappointment
SHOWN = 12  # walks in a panel


def findings(learner: Walking, spec: Spec) -> dict[str, Any]:
    assert learner.fitted
    room, tried = learner.fitted.room, learner.tried
    near = max(room.cell, float(np.quantile([miss(walk) for walk in learner.walks], 0.75)))
    names = {column: f"{sensor.name}[{i}]" for sensor, span in spec.spans() for i, column in enumerate(span)}
    bundled = find_scene("wayfinding")
    if spec == bundled.spec:
        names |= dict(zip(spec.state_columns(), bundled.labels, strict=True))
    weights = iter(learner.fitted.weights.tolist())
    person, policy = (
        np.concatenate(walks)[:, AROUND].mean(0).tolist() if walks else None
        for walks in (learner.walks, tried)
    )
    return {
        "format_version": FORMAT_VERSION,
        "behavior": spec.behavior,
        "walks": len(learner.walks),
        "cell_size": room.cell,
        "decisions_per_step": room.decisions,
        "open_cells": int(room.open.sum()),
        "heldout_nll": learner.fitted.heldout_nll,
        "tries": len(tried),
        "near": near,
        "on_time": float(np.mean([miss(walk) <= near for walk in tried])) if tried else None,
        "features": {
            names[column]: {
                "weight": next(weights) if room.used[i] else None,
                "person": person and person[i],
                "policy": policy and policy[i],
            }
            for i, column in enumerate(learner.columns[AROUND])
        },
    }


def verdict(facts: dict[str, Any]) -> tuple[str, bool]:
    """A sentence, and whether it is a disappointment."""
    if not facts["tries"]:
        return "The policy was fitted, but finished no walk of its own. Raise max_steps to try it.", True
    text = "The policy ended {on_time:.0%} of {tries} walks within {near:.2g} of the goal.".format(**facts)
    poor = facts["on_time"] < ON_TIME
    return text + poor * " Raise max_steps to map more of the room, or lower cell_size.", poor


def _maps(fitted: Fitted, panels: dict[str, list[np.ndarray]]) -> str:
    room, figure = fitted.room, Figure((9, 4.2), layout="constrained")
    rewards = np.where(room.open, room.features @ fitted.weights[:-9], np.nan)
    edges = [low + room.cell * np.arange(n + 1) for low, n in zip(room.origin, room.shape, strict=True)]
    row = figure.subplots(1, len(panels), sharex=True, sharey=True)
    for axes, (title, walks) in zip(row, panels.items(), strict=True):
        mesh = axes.pcolormesh(*edges, rewards.T, cmap="YlGn", alpha=0.6, rasterized=True)
        order = np.argsort([walk[0, TIME] for walk in walks]).tolist()
        for colour, some in ((BLUE, order[::-1]), (BAD, order)):
            for i in some[: min(SHOWN, len(order)) // 2]:
                axes.plot(*walks[i][:, POSITION].T, color=colour, linewidth=1, alpha=0.8)
                axes.plot(*walks[i][-1, GOAL], "ko", markersize=4)
        axes.set(aspect="equal", facecolor="#888888")
        axes.set_title(title, fontsize=10)
        plain(axes)
    figure.colorbar(mesh, ax=row, shrink=0.8, label="reward a step")
    return svg(figure)


def render_report(learner: Walking, facts: dict[str, Any], sources: list[str]) -> str:
    assert learner.fitted
    text, poor = verdict(facts)
    maps = _maps(learner.fitted, {"The person": learner.walks, "The policy": learner.tried})
    return render("walking_report.html", **facts, verdict=text, poor=poor, sources=sources, maps=maps)
