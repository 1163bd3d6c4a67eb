"""What the check concluded, as plain data."""

from dataclasses import asdict, dataclass, field
from typing import Any

CHECKS = ("helps", "no_harm", "finishes", "in_charge", "smooth")
PASSES_THROUGH = "The model passes the person's input through"


def blocking(checks: dict[str, dict[str, Any]]) -> list[str]:
    """The checks that failed, and that stop an export."""
    return [name for name, check in checks.items() if check["passed"] is False and check.get("blocks", True)]


@dataclass
class Verdict:
    """`Verdict(**verdict.state())` is a copy."""

    chosen: int | None  # the index of the candidate to export, or None for a pass-through
    reason: str
    # Of the last candidate that was confirmed: `passed`, a `finding` in words, and figures.
    checks: dict[str, dict[str, Any]] = field(default_factory=dict)
    # From the round that chose: `name`, `gain`, `gain_error`, `inputs_changed` and `failed` checks.
    candidates: list[dict[str, Any]] = field(default_factory=list)
    weak_player: bool = False  # whether the reason opens by saying that training found no good player
    steps: int = 0  # that the check took
    # For the report, of the last candidate that was confirmed: see `evidence.py`.
    evidence: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def untried(
        cls, why: str = "training stopped before the check ended. Continue with --resume"
    ) -> "Verdict":
        """With nothing tried, nothing is known to help."""
        checks: dict[str, dict[str, Any]] = {
            name: {"passed": None, "finding": "not tried"} for name in CHECKS
        }
        checks["helps"] = {"passed": False, "finding": why}
        return cls(None, f"{PASSES_THROUGH}, because {why}.", checks)

    @property
    def assists(self) -> bool:
        return self.chosen is not None

    def state(self) -> dict[str, Any]:
        return asdict(self)
