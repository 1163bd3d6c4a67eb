"""Which assistant to export: the candidates that the check tries, and what it found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant, Transfer
from steadyhand.assist.check import Check
from steadyhand.assist.criteria import least_lead
from steadyhand.assist.goal_transfer import GoalTransfer
from steadyhand.assist.next_state_transfer import NextStateTransfer
from steadyhand.assist.rounds import Sample
from steadyhand.assist.tolerance import highest_stakes
from steadyhand.assist.trial import Arm, Score
from steadyhand.assist.verdict import Verdict
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.estimate import Estimate
from steadyhand.people.person import SoftOptimal
from steadyhand.planning.soft_value import SoftValue

ALPHAS = (0.1, 0.3, 0.55)
STEADY = 0.5  # the noise of a planner who plays well
CRITICAL = 0.05  # the share of a person's decisions that count as moments that matter
HINT = 0.85  # the confidence at which a candidate seems to help


@dataclass(frozen=True)
class Candidate:
    """An assistant, given a value and a belief."""

    transfer: str = "none"  # "none", "controls", "next_state", "goal" or "online"
    alpha: float = 0.0
    swaps: int = 0  # how many of the belief's swaps it undoes
    stakes: float = 0.0  # the least gap between the best and the worst Q that the tolerance is a share of

    def __str__(self) -> str:
        return {
            "none": "alone",
            "controls": f"controls only, {self.swaps} undone",
            "goal": f"goal, tolerance {self.alpha:g}" + f", {self.swaps} undone" * bool(self.swaps),
            "online": f"online, tolerance {self.alpha:g}",
        }.get(self.transfer, self.transfer)

    def build(self, columns: list[int], value: SoftValue, belief: Belief) -> Assistant:
        transfer: Transfer | None = None
        if self.transfer == "goal":
            transfer = GoalTransfer(belief.person(value), self.alpha, self.stakes)
        elif self.transfer == "next_state":
            transfer = NextStateTransfer(value.dynamics, belief.physics)
        return Assistant(columns, value.dynamics.options, transfer, belief.swaps[: self.swaps])


@dataclass
class Findings:
    candidate: Candidate = field(default_factory=Candidate)
    verdict: Verdict = field(default_factory=Verdict.untried)
    estimate: Estimate | None = None
    # From the round that chose: the model of the person, and the best player, alone and with each candidate.
    tried: dict[Candidate, Score] = field(default_factory=dict)
    best: dict[Candidate, Score] = field(default_factory=dict)

    @classmethod
    def of(
        cls, check: Check, candidates: Sequence[Candidate], estimate: Estimate | None = None
    ) -> "Findings":
        """From a finished check of these candidates."""
        verdict = check.verdict
        scores = (
            dict(zip([Candidate(), *candidates], some, strict=True))
            for some in (check.struggling_scores, check.best_scores)
        )
        return cls(
            Candidate() if verdict.chosen is None else candidates[verdict.chosen], verdict, estimate, *scores
        )

    def state(self) -> dict[str, Any]:
        return {"recipe": asdict(self.candidate), "reason": self.verdict.reason}

    @classmethod
    def recalled(cls, state: dict[str, Any]) -> "Findings":
        return cls(Candidate(**state["recipe"]))


def unexplained(held_out: dict[str, float]) -> str:
    """Why nothing is tried on a belief that does not beat reality."""
    return (
        "no belief explains held-out actions better than the real physics does "
        f"({held_out['belief']:.3f} against {held_out['real']:.3f} nats a decision)"
    )


@torch.no_grad()
def critical_stakes(value: SoftValue, x: Tensor) -> float:
    """The gap between the best and the worst Q at the moments that matter most among x [N, D]."""
    q, valid = value.q(x, best_player(value).physics), value.dynamics.options.valid
    return highest_stakes(q, valid, CRITICAL).item()


def candidates_for(belief: Belief, transfer: str, stakes: float) -> list[Candidate]:
    """From the least meddling to the most."""
    swaps, candidates = len(belief.swaps), list[Candidate]()
    if transfer != "goal":
        candidates += [Candidate("controls", swaps=n + 1) for n in range(swaps)] + [
            Candidate("next_state", swaps=swaps)
        ]
    if transfer != "next_state":
        candidates += [
            Candidate("goal", alpha, n, stakes) for alpha in reversed(ALPHAS) for n in sorted({0, swaps})
        ]
    return candidates


def best_player(value: SoftValue) -> SoftOptimal:
    return SoftOptimal(value, torch.ones(len(value.dynamics.physics)), STEADY)


def arms(candidates: list[Candidate], columns: list[int], value: SoftValue, belief: Belief) -> list[Arm]:
    """One goal assistant serves all tolerances, in one batch: at a default of ½, α = 1 − assistance.

    Undoing a swap, or giving the believed outcome, changes what the controls mean. That must harm anyone who
    does not know, so the best player is told.
    """
    real, counts = best_player(value).physics, {candidate.swaps for candidate in candidates}
    shared = {replace(candidate, alpha=0.5) for candidate in candidates if candidate.transfer == "goal"}
    goal = {candidate.swaps: candidate.build(columns, value, belief) for candidate in shared}
    told = {n: SoftOptimal(value, real, STEADY, swaps=belief.swaps[:n]) for n in counts}

    def arm(candidate: Candidate) -> Arm:
        if candidate.transfer == "goal":
            return Arm(str(candidate), goal[candidate.swaps], 1 - candidate.alpha, told[candidate.swaps])
        physics = belief.physics if candidate.transfer == "next_state" else real
        person = SoftOptimal(value, physics, STEADY, swaps=belief.swaps[: candidate.swaps])
        return Arm(str(candidate), candidate.build(columns, value, belief), person=person)

    return [arm(candidate) for candidate in candidates]


def trusted(candidates: Sequence[Candidate], helpful: Sequence[bool], guessing: bool) -> list[int]:
    """The candidates that a model of the person can speak for, given which of them seemed to help it.

    Overcorrecting can look like a reversed control, so a swap is undone only if that helps by itself.
    `guessing` means that their model knows only play with mixed-up controls. It cannot show how well they
    steer once those are put right, so nothing more is taken from them on its word.
    """
    controls = [n for n, candidate in enumerate(candidates) if candidate.transfer == "controls"]
    if guessing and (righted := [n for n in controls if helpful[n]]):
        return righted
    doubtful = {candidates[n].swaps for n in controls if not helpful[n]}
    return [n for n, candidate in enumerate(candidates) if candidate.swaps not in doubtful]


class PersonalCheck(Check):
    """The check of one person's assistants, on a model of that person."""

    transfers: Sequence[Candidate] = ()  # what each of `candidates` is made of
    guessing = False

    def shortlist(self, harmless: list[int], struggling: list[Sample]) -> list[int]:
        helpful = [least_lead(sample.returns, struggling[0].returns, HINT) > 0 for sample in struggling[1:]]
        return [n for n in trusted(self.transfers, helpful, self.guessing) if n in harmless] or harmless
