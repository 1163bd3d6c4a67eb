"""Which assistant to export: the candidates, and the rule that picks one or none."""

from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant, Transfer
from steadyhand.assist.goal_transfer import GoalTransfer
from steadyhand.assist.next_state_transfer import NextStateTransfer
from steadyhand.assist.trial import Arm, Score
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.estimate import Estimate
from steadyhand.people.soft_value import SoftValue

ALPHAS = (0.1, 0.3, 0.55)
LEAST_EPISODES = 5
TRIAL_EPISODES, SHOWN = 64, 12


@dataclass(frozen=True)
class Recipe:
    """An assistant, given a value and a belief."""

    transfer: str = "none"  # "none", "controls", "next_state", "goal" or "online"
    alpha: float = 0.0
    swaps: int = 0  # how many of the belief's swaps it undoes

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
            transfer = GoalTransfer(belief.person(value), self.alpha)
        elif self.transfer == "next_state":
            transfer = NextStateTransfer(value.world, belief.physics)
        return Assistant(columns, value.world.options, transfer, belief.swaps[: self.swaps])


@dataclass
class Findings:
    recipe: Recipe = field(default_factory=Recipe)
    reason: str = "training has not got far enough to try an assistant. Continue it with --resume."
    estimate: Estimate | None = None
    tried: dict[Recipe, Score] = field(default_factory=dict)

    def __str__(self) -> str:
        if self.recipe.transfer == "none":
            return f"The model passes the person's input through, because {self.reason}"
        return f"The model assists by transfer: {self.recipe}; {self.reason}"

    def state(self) -> dict[str, Any]:
        return {"recipe": asdict(self.recipe), "reason": self.reason}

    @classmethod
    def recalled(cls, state: dict[str, Any]) -> "Findings":
        return cls(Recipe(**state["recipe"]), state["reason"])


def unexplained(held_out: dict[str, float]) -> str:
    """Why nothing is tried on a belief that does not beat reality."""
    return (
        "no belief explains held-out actions better than the real physics does "
        f"({held_out['belief']:.3f} against {held_out['real']:.3f} nats a decision)."
    )


def candidates(belief: Belief, transfer: str) -> list[Recipe]:
    """Playing alone, then the assistants, from the least meddling to the most."""
    swaps, recipes = len(belief.swaps), [Recipe()]
    if transfer != "goal":
        recipes += [Recipe("controls", swaps=n + 1) for n in range(swaps)] + [
            Recipe("next_state", swaps=swaps)
        ]
    if transfer != "next_state":
        recipes += [Recipe("goal", alpha, n) for alpha in reversed(ALPHAS) for n in sorted({0, swaps})]
    return recipes


def arms(recipes: list[Recipe], columns: list[int], value: SoftValue, belief: Belief) -> list[Arm]:
    """One goal assistant serves all tolerances, in one batch: at a default of ½, α = 1 − assistance."""
    goal = {n: Recipe("goal", 0.5, n).build(columns, value, belief) for n in {r.swaps for r in recipes}}
    return [Arm("alone")] + [
        Arm(str(r), goal[r.swaps], 1 - r.alpha)
        if r.transfer == "goal"
        else Arm(str(r), r.build(columns, value, belief))
        for r in recipes[1:]
    ]


def choose(
    recipes: list[Recipe],
    scores: list[Score],
    recorded: Tensor,
    guessing: bool,
    who: str = "a model of the person",
) -> tuple[Recipe, str]:
    """The least meddling assistant within a standard error of the best, if that clearly beats playing alone.

    `recorded` holds the returns that the person really earned alone, in case their model undersells them.
    `guessing` means that their model knows only play with mixed-up controls. It cannot show how well they
    steer once those are put right, so nothing more is taken from them on its word.
    """
    if short := _too_short(scores):
        return Recipe(), short
    alone, tried = scores[0], list(zip(recipes[1:], scores[1:], strict=True))
    best = max(scores[1:], key=lambda score: score.mean)
    helpful = [(r, s) for r, s in tried if _ahead(s, alone)]
    if not helpful:
        return Recipe(), (
            f"no assistant clearly helped {who}: the best averaged a return of "
            f"{best.mean:.1f}, against {alone.mean:.1f} alone."
        )
    # Overcorrecting can look like a reversed control, so a swap is undone only if that helps by itself.
    doubtful = {r.swaps for r in recipes if r.transfer == "controls"}
    doubtful -= {r.swaps for r, _ in helpful if r.transfer == "controls"}
    helpful = [(r, s) for r, s in helpful if r.swaps not in doubtful] or helpful
    righted = [(r, s) for r, s in helpful if guessing and r.transfer == "controls"]
    helpful = righted or helpful
    best = max((score for _, score in helpful), key=lambda score: score.mean)
    recipe, score = next((r, s) for r, s in helpful if s.mean >= best.mean - best.error)
    if (
        len(recorded) >= LEAST_EPISODES
        and recorded.mean() - recorded.std() / len(recorded) ** 0.5 > score.mean
    ):
        return Recipe(), (
            f"the person's recordings average a return of {recorded.mean():.1f} alone, more than the "
            f"{score.mean:.1f} that a model of them earned when assisted."
        )
    reason = f"{who} averaged a return of {score.mean:.1f} with it, and {alone.mean:.1f} alone."
    if righted:
        reason += (
            " To find out whether more help is due, record them playing with this model and train again."
        )
    return recipe, reason


def choose_for_everyone(misguided: dict[Recipe, Score], correct: dict[Recipe, Score]) -> tuple[Recipe, str]:
    """As `choose` does for the misguided, of the assistants that do a person with correct beliefs no harm."""
    if short := _too_short([*misguided.values(), *correct.values()]):
        return Recipe(), short
    harmless = [recipe for recipe, score in correct.items() if not _ahead(correct[Recipe()], score, 2)]
    if harmless == [Recipe()]:
        return Recipe(), "every assistant clearly lowered the return of a model person with correct beliefs."
    scores = [misguided[recipe] for recipe in harmless]
    return choose(harmless, scores, torch.zeros(0), False, "models of people with random beliefs")


def _ahead(score: Score, other: Score, errors: float = 1) -> bool:
    return score.mean - other.mean > errors * (score.error**2 + other.error**2) ** 0.5


def _too_short(scores: list[Score]) -> str | None:
    if (fewest := min(len(score.returns) for score in scores)) >= LEAST_EPISODES:
        return None
    return (
        f"max_steps ran out after {fewest} trial episodes of each assistant, and {LEAST_EPISODES} are "
        "needed. Raise max_steps and --resume."
    )
