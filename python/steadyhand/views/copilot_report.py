"""What a run of the copilot found, as data and as a page."""

from dataclasses import replace
from typing import Any

from steadyhand.assist.verdict import Verdict
from steadyhand.copilot.learner import Copilot
from steadyhand.copilot.live import PERSON, LiveCopilot
from steadyhand.views.assistant_report import assistant_report
from steadyhand.views.curves import learning_curves
from steadyhand.views.verdict import verdict_summary

FORMAT_VERSION = 1


def verdict_of(learner: Copilot | LiveCopilot) -> Verdict:
    """The check's, with what a live run has done."""
    if not isinstance(learner, LiveCopilot):
        return learner.verdict
    episodes = _episodes(learner)
    flown = (
        f"Fine-tuned on {len(episodes)} episodes, of which {sum(e['success'] for e in episodes)} ended with "
        f"a reward. The person's tolerance is {learner.policy.alphas[PERSON]:.2f}."
    )
    reason = f"{learner.verdict.reason} {flown}"
    if learner.unchecked:
        reason = (
            "The model is as it was before this sitting, because what it learned has not been checked. "
            f"To check it, untick Live, set max_steps to {learner.step - learner.check_steps} and time_scale "
            f"to 20, and --resume. {flown}"
        )
    return replace(learner.verdict, reason=reason)


def _episodes(learner: Copilot | LiveCopilot) -> list[dict[str, Any]]:
    flown = learner.flown if isinstance(learner, LiveCopilot) else []
    return [{"return": total, "success": ending > 0} for total, ending in flown]


def summary(learner: Copilot | LiveCopilot, returns: list[list[float]]) -> dict[str, Any]:
    policy, names = learner.policy, learner.names if isinstance(learner, Copilot) else []
    return {
        "format_version": FORMAT_VERSION,
        **verdict_summary(verdict_of(learner)),
        "goal_inference": policy.inference.name,
        "listed_goals": len(policy.goals.listed),
        "relative_goal": bool(policy.goals.drift.any()),
        "returns": returns,
        "episodes": _episodes(learner),
        "pilots": {name: {"alpha": round(policy.alphas[kind].item(), 4)} for kind, name in enumerate(names)},
    }


def render_report(behavior: str, facts: dict[str, Any]) -> str:
    curves = learning_curves({"total reward of ended episodes": facts["returns"]})
    return assistant_report(behavior, "copilot", facts, curves=curves)
