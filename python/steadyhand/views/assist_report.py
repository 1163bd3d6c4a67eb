"""What a run of `assist` found, as data and as a page."""

from dataclasses import asdict
from typing import Any

from steadyhand.assist.pipeline import Assist
from steadyhand.views.assistant_report import assistant_report
from steadyhand.views.curves import learning_curves
from steadyhand.views.verdict import verdict_summary

FORMAT_VERSION = 1


def summary(learner: Assist, returns: list[list[float]]) -> dict[str, Any]:
    settings, players = learner.settings, learner.players
    return {
        "format_version": FORMAT_VERSION,
        **verdict_summary(learner.verdict),
        "recordings": asdict(learner.habits) if learner.habits else None,
        "assisted_actions": learner.corrector.assisted.nonzero()[:, 0].tolist(),
        "max_correction": settings.max_correction,
        "longest_delay": round(players.tempo.item()),
        "price": learner.helper.price * learner.helper.surcharge * players.unit.item(),
        "steps": {
            "task": learner.task.step,
            "assistant": learner.helper.step,
            "check": learner.verdict.steps,
        },
        "returns": returns,
    }


def render_report(behavior: str, facts: dict[str, Any]) -> str:
    task, assistant, _ = facts["steps"].values()
    curves = {
        "total reward while learning the game": [point for point in facts["returns"] if point[0] <= task],
        "total reward while learning to help": [
            p for p in facts["returns"] if task < p[0] <= task + assistant
        ],
    }
    names = dict(enumerate(action["name"] for action in facts.get("actions", [])))
    may_change = [names.get(n, f"action {n}") for n in facts["assisted_actions"]]
    return assistant_report(behavior, "assist", facts, curves=learning_curves(curves), may_change=may_change)
