"""The check's verdict for summary.json and for the log."""

from typing import Any

from steadyhand.assist.verdict import Verdict
from steadyhand.logs import FAILED

OUTCOMES = {True: "passed", False: FAILED, None: "-"}


def verdict_summary(verdict: Verdict) -> dict[str, Any]:
    return {
        "assists": verdict.assists,
        "reason": verdict.reason,
        "weak_player": verdict.weak_player,
        "checks": verdict.checks,
        "candidates": [row | {"exported": n == verdict.chosen} for n, row in enumerate(verdict.candidates)],
        "check_steps": verdict.steps,
        **verdict.evidence,
    }


def verdict_text(verdict: Verdict) -> str:
    """The reason, and then a line for each check."""
    lines = (
        f"  {OUTCOMES[check['passed']]:6}  {name:9}  {check['finding']}"
        + " (reported only)" * (not check.get("blocks", True))
        for name, check in verdict.checks.items()
    )
    return "\n".join([verdict.reason, *lines])
