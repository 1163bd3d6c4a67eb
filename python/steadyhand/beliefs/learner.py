"""Inverse soft Q-learning from recordings: fit the person through the value, and try assistants on them."""

import logging
from dataclasses import replace
from functools import partial

from steadyhand.beliefs import amortized
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import TRIAL_EPISODES, Findings, arms, candidates, choose, unexplained
from steadyhand.beliefs.estimate import Estimate, Fit, estimate
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.beliefs.penalty import penalty_steps
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_learner import ValueLearner
from steadyhand.core.play import Play
from steadyhand.core.spec import Spec
from steadyhand.people.clone import Clone
from steadyhand.people.person import Person

log = logging.getLogger(__name__)


class InverseSoftQ(ValueLearner):
    def __init__(self, settings: Settings, spec: Spec, play: Play, seed: int) -> None:
        super().__init__(settings, spec, play.x, seed)
        self.play = play

    def conclude(self) -> None:
        log.info("Fitting the belief to %d recorded decisions.", len(self.play))
        fits: dict[str, tuple[Fit, Fit]] = {
            "amortized": (amortized.fit, partial(amortized.polish, ground=self.ground)),
            "penalty": (self._penalty_fit, partial(amortized.refine, physics="fixed")),
        }
        found = estimate(self.value, self.play, *fits[self.settings.method])
        self.belief, self.findings = found.belief, Findings(estimate=found)
        if not found.beats_reality:
            self.findings.reason = unexplained(found.held_out)
            return
        self.recipes = candidates(self.belief, self.settings.transfer)
        log.info("Trying %d assistants on a model of the person.", len(self.recipes) - 1)
        tried = arms(self.recipes, self.seen_columns, self.value, self.belief)
        self.try_on([self._stand_in(found)], tried, TRIAL_EPISODES)

    def _penalty_fit(self, likelihood: Likelihood, real: Belief) -> Belief:
        pool, start = self.ground.constraints(), replace(amortized.fit_habits(likelihood, real), delay=0)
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

    def _stand_in(self, found: Estimate) -> Person:
        """A learned world's belief may share the value's mistakes, so a clone stands in if it fits better."""
        if (
            not self.scene
            and -(clone := Clone(self.play, self.options)).held_out_nll > found.held_out["belief"]
        ):
            return clone
        return self.belief.person(self.value)

    def decide(self) -> None:
        (trial,) = self.trials
        scores = trial.scores()
        guessing = isinstance(trial.people[0][0], Clone) and not self.play.assisted
        recipe, reason = choose(self.recipes, scores, self.play.returns, guessing)
        tried = dict(zip(self.recipes, scores, strict=True))
        self.findings = replace(self.findings, recipe=recipe, reason=reason, tried=tried)
