"""The one report of every assistant: whether to ship it, what it does, and last how it was made."""

from itertools import dropwhile
from typing import Any, NamedTuple

from steadyhand.assist.verdict import blocking
from steadyhand.core.spec import DEFAULT_ASSISTANCE
from steadyhand.views.assistant_plots import Z, rescue_plot, slider_plot
from steadyhand.views.page import render

QUESTIONS = {
    "helps": "Does it help players who struggle?",
    "no_harm": "Does a good player lose nothing?",
    "finishes": "Do players still finish?",
    "in_charge": "Is the player still in charge?",
    "smooth": "Is it free of jitter?",
}
REMEDIES = {
    "helps": "Raise max_steps and add --resume. If that changes nothing, see that mistakes cost reward.",
    "no_harm": "It gets in a good player's way. Raise max_steps and add --resume.",
    "finishes": "Stalling must not pay: reward the finish more, or charge for time, and train again.",
    "in_charge": "With trainer_type assist, keep it off the action that "
    "drives the game forward (assisted_actions), or limit its changes (max_override).",
    "smooth": "Players would feel it jitter. With trainer_type assist, lower max_override or max_correction.",
}


class Advice(NamedTuple):
    tone: str  # a class of the page's `.verdict`
    headline: str
    steps: list[str]


def advise(facts: dict[str, Any]) -> Advice:
    """Whether to ship, and what to do next. `facts` has the keys of `verdict_summary`."""
    checks = facts["checks"]
    failed = [name for name, check in checks.items() if check["passed"] is False]
    if not facts["assists"]:
        tried = all(check["passed"] is not None for check in checks.values())
        # The reason already says what to do about a weak player, or a check that was not made.
        causes = blocking(checks) if tried and not facts["weak_player"] else []
        return Advice("failed", "Do not ship this model.", [REMEDIES[n] for n in causes[:2]])
    if not checks:
        return Advice("none", "Do not ship this model unchecked.", [])
    steps = [REMEDIES[name] for name in failed] + _slider_warnings(facts.get("slider", []))
    after = dropwhile(lambda row: not row["exported"], facts["candidates"])
    if any(set(row["failed"]) - {"helps"} for row in list(after)[1:]):
        steps.append(f"Since stronger help failed, keep the slider at {DEFAULT_ASSISTANCE} or below.")
    steps.append("Its players were simulated, so have people try it before you release it.")
    if failed or facts["weak_player"]:
        return Advice("none", "Ship this model only with care.", steps)
    return Advice("", "Ready to ship: it passed all five checks.", steps)


def _slider_warnings(rows: list[dict[str, float]]) -> list[str]:
    worse = [row for row in rows if row["gain"] + Z * row["gain_error"] < 0]
    harmful = [row["assistance"] for row in worse if row["inputs_changed"]]
    if not harmful:
        return []
    return [f"With the slider at {' and '.join(f'{n:g}' for n in harmful)}, players did worse than alone."]


def assistant_report(behavior: str, method: str | None, facts: dict[str, Any], **details: Any) -> str:
    """`facts` is summary.json. `method` names a macro of method_details.html, which may read `details`."""
    shown = {
        "behavior": behavior,
        "method": method,
        "advice": advise(facts),
        "questions": QUESTIONS,
        "z": Z,
        "default_assistance": DEFAULT_ASSISTANCE,
        "unnamed": any(action["name"] == "action 0" for action in facts.get("actions", [])),
        "slider_plot": facts.get("slider") and slider_plot(facts["slider"]),
        "rescue_plot": facts.get("rescue") and rescue_plot(facts["rescue"]),
    }
    return render("assistant_report.html", **{"stats": {}} | facts | details | shown)
