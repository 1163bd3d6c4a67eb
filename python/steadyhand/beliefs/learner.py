"""Inverse soft Q-learning from recordings: fit the person through the value, and check assistants on them."""

import logging
from dataclasses import replace
from functools import partial

from steadyhand.assist.check import Check
from steadyhand.assist.verdict import Verdict
from steadyhand.beliefs import amortized
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import Findings, PersonalCheck, arms, best_player, candidates_for, unexplained
from steadyhand.beliefs.estimate import Fit, estimate
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.beliefs.penalty import penalty_steps
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_learner import ValueLearner
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.spec import Spec
from steadyhand.people.clone import Clone

log = logging.getLogger(__name__)


class InverseSoftQ(ValueLearner):
    def __init__(self, settings: Settings, spec: Spec, demos: Demonstrations, seed: int) -> None:
        super().__init__(settings, spec, demos.x, seed)
        self.demos = demos

    def conclude(self) -> None:
        log.info("Fitting the belief to %d recorded decisions.", len(self.demos))
        fits: dict[str, tuple[Fit, Fit]] = {
            "amortized": (amortized.fit, partial(amortized.polish, trainer=self.trainer)),
            "penalty": (self._penalty_fit, partial(amortized.refine, physics="fixed")),
        }
        found = estimate(self.value, self.demos, *fits[self.settings.method])
        self.belief, self.findings = found.belief, Findings(estimate=found)
        if not found.beats_reality:
            self.findings.verdict = Verdict.untried(unexplained(found.held_out))
            return
        self.candidates = candidates_for(self.belief, self.settings.transfer)
        # A belief in a learned scene may share the value's mistakes, so a clone stands in if it fits better.
        clone = None if self.scene else Clone(self.demos, self.options)
        cloned = clone if clone and -clone.held_out_nll > found.held_out["belief"] else None
        check = PersonalCheck(
            self.spec,
            self.columns,
            cloned or self.belief.person(self.value),
            best_player(self.value),
            arms(self.candidates, self.seen_columns, self.value, self.belief),
            self.check_budget,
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
        self.begin(check)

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
