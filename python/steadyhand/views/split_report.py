"""What a run of split_ppo learned, as data and as a page."""

from typing import Any

from steadyhand.split.learner import SplitPPO
from steadyhand.views.curves import learning_curves
from steadyhand.views.page import render

FORMAT_VERSION = 1
WEAK = 0.1  # a held-out score below this is little better than a constant


def summary(learner: SplitPPO, returns: list[list[float]]) -> dict[str, Any]:
    learned = learner.ppo.actor.axes.indices if learner.ppo else []
    unexplained = [score["action"] for score in learner.scores if score["score"] < WEAK]
    lines = [f"PPO learned actions {learned} over {learner.step:,} steps."] * bool(learned)
    lines += [
        f"Action {s['action']} is held constant, since its clone did worse than that."
        if s.get("constant")
        else f"Action {s['action']} is cloned, with a held-out score of {s['score']:.2f}."
        for s in learner.scores
    ]
    lines += [
        f"Action {axis} is left to the player, since its recorded values lie outside its branch."
        for axis in learner.left
    ]
    if unexplained:
        lines.append(
            f"For actions {unexplained} the clone does little better than a constant. Record more, or "
            "observe what the person reacts to."
        )
    return {
        "format_version": FORMAT_VERSION,
        "reason": " ".join(lines),
        "steps": learner.step,
        "learned_actions": learned,
        "cloned_actions": learner.scores,
        "unexplained": unexplained,
        "left_to_the_player": learner.left,
        "returns": returns,
        "history": [
            dict(zip(("step", "steps", "reward", "terminations"), r, strict=True)) for r in learner.history
        ],
    }


def render_report(behavior: str, facts: dict[str, Any], sources: list[str]) -> str:
    curves = {
        "return of ended episodes": facts["returns"],
        "reward a decision": [[row["step"], row["reward"] / row["steps"]] for row in facts["history"]],
    }
    return render(
        "split_report.html", **facts, behavior=behavior, sources=sources, curves=learning_curves(curves)
    )
