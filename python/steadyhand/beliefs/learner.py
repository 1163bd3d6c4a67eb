"""Inverse soft Q-learning from start to finish: train the value, fit the person, try assistants on them."""

import logging
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.trial import Score, Trial
from steadyhand.beliefs import amortized
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import Recipe, arms, candidates, choose
from steadyhand.beliefs.estimate import Estimate, Fit, estimate
from steadyhand.beliefs.grounds import Ground, KnownGround, LearnedGround
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.beliefs.penalty import penalty_steps
from steadyhand.beliefs.replay import Steps
from steadyhand.beliefs.settings import Settings
from steadyhand.people.clone import Clone
from steadyhand.people.person import Person
from steadyhand.people.play import Play
from steadyhand.scenes import find_goal_scene
from steadyhand.scenes.controls import Swap
from steadyhand.scenes.options import Options
from steadyhand.scenes.simulation import Simulation
from steadyhand.scenes.spec import Spec
from steadyhand.scenes.stream import Decisions, Transitions, play_out

KNOWN_UPDATES, LEARNED_UPDATES = 20_000, 12_000  # spread over the run, unless steps_per_update says otherwise
LIVE_TRIAL_SHARE = 0.3  # of max_steps, where the scene itself is the only place to try assistants
TRIAL_EPISODES, SHOWN = 64, 12

log = logging.getLogger(__name__)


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


class InverseSoftQ:
    """Steers the live scene while it learns. Call `learn` between steps until `finished`."""

    def __init__(self, settings: Settings, spec: Spec, play: Play, seed: int) -> None:
        torch.manual_seed(seed)
        self.settings, self.spec, self.play, self.seed = settings, spec, play, seed
        self.columns = spec.situation_columns(settings.goal_indices)
        self.state_columns = spec.state_columns(settings.goal_indices)
        self.options = Options(spec.continuous, spec.branches)
        self.scene = find_goal_scene(settings.scene) if settings.scene else None
        self.ground: Ground = (
            KnownGround(self.scene, settings)
            if self.scene
            else LearnedGround(self.options, len(self.state_columns), play.x, settings)
        )
        self.value = self.ground.value
        self.trial_steps = 0 if self.scene else round(LIVE_TRIAL_SHARE * settings.max_steps)
        self.value_steps = settings.max_steps - self.trial_steps
        updates = KNOWN_UPDATES if self.scene else LEARNED_UPDATES
        self.steps_per_update = settings.steps_per_update or max(1.0, self.value_steps / updates)
        self.step, self.owed, self.trained, self.finished = 0, 0.0, False, False
        self.belief, self.findings = Belief.real(len(self.value.world.physics)), Findings()
        self.trial: Trial | None = None
        self.trial_ends = 0

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        self.step += len(decisions.slots)
        if self.trial:
            return self.trial.act(decisions)
        self.owed += len(decisions.slots) / self.steps_per_update * self.ground.ready
        return self.options.action(self.ground.explore(decisions, decisions.observations[:, self.columns]))

    def observe(self, transitions: Transitions) -> None:
        if self.trial:
            self.trial.observe(transitions)
            return
        x, after = transitions.observations[:, self.columns], transitions.after[:, self.columns]
        choice = self.options.nearest(transitions.actions)
        self.ground.observe(Steps(x, choice, transitions.rewards, after, transitions.terminated))

    def learn(self) -> dict[str, float]:
        """Do the work that the steps so far have paid for, and give the latest losses."""
        stats: dict[str, float] = {}
        if self.trial:
            if self.trial.finished or self.step >= self.trial_ends:
                self._decide(self.trial)
                self.finished = True
        elif self.ground.ready:
            progress = min(1.0, self.step / self.value_steps)
            rate = self.settings.learning_rate * (max(0.002, 1 - progress) if self.settings.anneal else 1.0)
            while not self.trained and (self.owed >= 1 or not self.ground.calibrated):
                stats |= self.ground.update(rate, progress) | {"Policy/Learning Rate": rate}
                self.owed -= 1
            self.trained |= progress == 1.0
            if self.trained:
                self.conclude()
                self.finished = not self.trial
        return stats

    def conclude(self) -> None:
        """Fit the person, and try assistants on a model of them: at once, or else in the live scene."""
        log.info("Fitting the belief to %d recorded decisions.", len(self.play))
        fits: dict[str, tuple[Fit, Fit]] = {
            "amortized": (amortized.fit, partial(amortized.polish, ground=self.ground)),
            "penalty": (self._penalty_fit, partial(amortized.refine, physics=False)),
        }
        found = estimate(self.value, self.play, *fits[self.settings.method])
        self.belief, self.findings = found.belief, Findings(estimate=found)
        if not found.beats_reality:
            self.findings.reason = (
                "no belief explains held-out actions better than the real physics does "
                f"({found.held_out['belief']:.3f} against {found.held_out['real']:.3f} nats a decision)."
            )
            return
        self.recipes = candidates(self.belief, self.settings.transfer)
        log.info("Trying %d assistants on a model of the person.", len(self.recipes) - 1)
        tried = arms(self.recipes, self.state_columns + self.spec.pilot_columns(), self.value, self.belief)
        trial = Trial(self.spec, self.columns, self._stand_in(found), tried, TRIAL_EPISODES, self.seed, SHOWN)
        if self.scene:
            play_out(Simulation(self.scene, TRIAL_EPISODES * len(tried)), trial, self.seed + 1)
            self._decide(trial)
        else:
            self.trial, self.trial_ends = trial, max(self.settings.max_steps, self.step + self.trial_steps)

    def interrupt(self) -> None:
        """Make the best of a run that stops early. A live trial cannot be had without the scene."""
        if self.finished:
            return
        if self.trial:
            self._decide(self.trial)
        elif (
            self.scene and self.ground.calibrated and self.ground.ready and self.settings.method != "penalty"
        ):
            self.conclude()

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
        return amortized.refine(likelihood, belief, physics=False)

    def _stand_in(self, found: Estimate) -> Person:
        """A learned world's belief may share the value's mistakes, so a clone stands in if it fits better."""
        if (
            not self.scene
            and -(clone := Clone(self.play, self.options)).held_out_nll > found.held_out["belief"]
        ):
            return clone
        return self.belief.person(self.value)

    def _decide(self, trial: Trial) -> None:
        scores = trial.scores()
        guessing = isinstance(trial.person, Clone) and not self.play.assisted
        recipe, reason = choose(self.recipes, scores, self.play.returns, guessing)
        tried = dict(zip(self.recipes, scores, strict=True))
        self.findings = replace(self.findings, recipe=recipe, reason=reason, tried=tried)

    def assistant(self) -> Assistant:
        return self.findings.recipe.build(
            self.state_columns + self.spec.pilot_columns(), self.value, self.belief
        )

    def state(self) -> dict[str, Any]:
        """Plain values and tensors only, so that loading runs no code."""
        belief = self.belief
        return {
            "step": self.step,
            "trained": self.trained,
            "calibrated": self.ground.calibrated,
            "value": self.value.state_dict(),
            "belief": {
                "theta": belief.theta,
                "delay": belief.delay,
                "swaps": [list(s) for s in belief.swaps],
            },
            "recipe": self.findings.recipe.as_dict(),
            "reason": self.findings.reason,
        }

    def load(self, state: dict[str, Any], resume: bool) -> None:
        """A value that a run finished training is used as it is, unless a resumed run has steps left."""
        if not self.scene:
            self.value.world.goals = state["value"]["world.goals"]
        self.value.load_state_dict(state["value"])
        self.ground.calibrated = state["calibrated"]
        self.step = state["step"] if resume else 0
        self.trained = self.step >= self.value_steps if resume else state["trained"]

    def recall(self, state: dict[str, Any]) -> None:
        """Take up the checkpoint's assistant."""
        saved = state["belief"]
        self.belief = Belief(saved["theta"], saved["delay"], tuple(Swap(*swap) for swap in saved["swaps"]))
        self.findings = Findings(Recipe(**state["recipe"]), state["reason"])
