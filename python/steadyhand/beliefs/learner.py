"""Inverse soft Q-learning from recordings: fit the person through the value, and check assistants on them."""

import logging
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from steadyhand.assist.check import Check
from steadyhand.assist.verdict import Verdict
from steadyhand.beliefs import amortized
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import (
    Candidate,
    Findings,
    PersonalCheck,
    arms,
    best_player,
    candidates_for,
    critical_stakes,
    unexplained,
)
from steadyhand.beliefs.estimate import Estimate, Fit, estimate, fitted_part, measured_error
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.beliefs.penalty import penalty_steps
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_learner import ValueLearner
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.spec import Spec
from steadyhand.people.clone import Clone
from steadyhand.people.learned import LearnedPlayer
from steadyhand.planning.dynamics import TransitionBatch

PROBES = 1000  # states in which the value is put to a test
LEAST_PURPOSE = 0.05  # nats a decision, by which some model must beat chance

log = logging.getLogger(__name__)


class InverseSoftQ(ValueLearner):
    def __init__(
        self,
        settings: Settings,
        spec: Spec,
        demos: Demonstrations,
        recorded: TransitionBatch | None,
        seed: int,
    ) -> None:
        super().__init__(settings, spec, recorded, seed)
        self.demos = demos

    def model_the_player(self) -> Check | None:
        log.info("Fitting the belief to %d recorded decisions.", len(self.demos))
        fits: dict[str, tuple[Fit, Fit]] = {
            "amortized": (amortized.fit, amortized.polish),
            "penalty": (self._penalty_fit, partial(amortized.refine, physics="fixed")),
        }
        clone = None if self.scene else Clone(fitted_part(self.value, self.demos), self.options)
        doubts = (self._measured_error(), -clone.held_out_nll) if clone else ()
        found = estimate(self.value, self.demos, *fits[self.settings.method], *doubts)
        self.belief, self.findings = found.belief, Findings(estimate=found)
        self.candidates = self._worth_trying(found)
        if not self.candidates:
            self.findings.verdict = Verdict.untried(unexplained(found.held_out))
            return None
        # A belief in a learned scene may share the value's mistakes, so a clone stands in if it fits better.
        cloned = clone if clone and -clone.held_out_nll > found.held_out["belief"] else None
        check = PersonalCheck(
            self.spec,
            self.columns,
            cloned or self.belief.person(self.value),
            best_player(self.value),
            arms(self.candidates, self.seen_columns, self.value, self.belief),
            self.settings.check_steps,
            self.seed,
            smooth_blocks=False,
            ordered=False,
            imposing=[n for n, candidate in enumerate(self.candidates) if candidate.transfer != "controls"],
            clone=clone,
            recorded=self.demos.returns,
            prize=self.prize,
            exported=lambda n: self.candidates[n].build(self.seen_columns, self.value, self.belief),
        )
        check.transfers, check.guessing = self.candidates, bool(cloned) and not self.demos.assisted
        return check

    def _measured_error(self) -> Tensor | None:
        """None if the value came from a checkpoint that has no player."""
        if not self.task or not self.task.players.unit:
            return None
        x = self.trainer.typical(PROBES)
        masks, steps = torch.ones(PROBES, sum(self.spec.branches)), torch.zeros(PROBES, dtype=torch.long)
        inputs = LearnedPlayer(self.task.players).decide(x, masks, torch.Generator())
        return measured_error(self.value, Demonstrations(x, inputs, masks, steps, torch.zeros(0)))

    def _worth_trying(self, found: Estimate) -> list[Candidate]:
        """Someone who is only late or shaky can still be kept from harm, in a scene of the user's own."""
        transfer, scores = self.settings.transfer, found.held_out
        if not found.beats_reality:
            purposeful = max(scores.values()) > scores["chance"] + LEAST_PURPOSE
            if self.scene or transfer == "next_state" or not purposeful:
                return []
            self.belief, transfer = found.real, "goal"
        # With no goal that only the person knows, an assistant that minded every small loss would take over.
        one_goal = len(self.value.dynamics.goals) == 1
        return candidates_for(
            self.belief, transfer, critical_stakes(self.value, self.demos.sample(PROBES)) * one_goal
        )

    def _penalty_fit(self, likelihood: Likelihood, real: Belief) -> Belief:
        pool, start = self.trainer.constraints(), replace(amortized.fit_habits(likelihood, real), delay=0)
        belief, updates = start, self.settings.penalty_updates
        for hundreds, belief in enumerate(penalty_steps(likelihood, start, pool, updates), 1):
            if hundreds % 20 == 0:
                log.info(
                    "Penalty method: %d of %d updates, physics %s.",
                    100 * hundreds,
                    updates,
                    belief.physics.numpy().round(2),
                )
        return amortized.refine(likelihood, belief, "fixed")

    def decide(self, check: Check) -> None:
        super().decide(check)
        assert isinstance(check, PersonalCheck)
        if check.guessing and self.findings.candidate.transfer == "controls":
            self.findings.verdict.reason += (
                " To find out whether more help is due, record them playing with this model and train again."
            )
