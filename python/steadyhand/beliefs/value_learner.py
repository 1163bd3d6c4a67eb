"""What runs with and without recordings share: train the value, then try assistants on model people."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.trial import Arm, Trial
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import SHOWN, Findings
from steadyhand.beliefs.grounds import Ground, KnownGround, LearnedGround
from steadyhand.beliefs.replay import Steps
from steadyhand.beliefs.settings import Settings
from steadyhand.core.options import Options
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Decisions, Transitions, play_out
from steadyhand.people.person import Person
from steadyhand.scenes import find_goal_scene
from steadyhand.scenes.simulation import Simulation

KNOWN_UPDATES, LEARNED_UPDATES = 20_000, 12_000  # spread over the run, unless steps_per_update says otherwise
LIVE_TRIAL_SHARE = 0.3  # of max_steps, where the scene itself is the only place to try assistants


class ValueLearner(ABC):
    """Steers the live scene while it learns. Call `learn` between steps until `finished`."""

    def __init__(self, settings: Settings, spec: Spec, recorded: Tensor, seed: int) -> None:
        torch.manual_seed(seed)
        self.settings, self.spec, self.seed = settings, spec, seed
        self.columns = spec.situation_columns(settings.goal_indices)
        state_columns = spec.state_columns(settings.goal_indices)
        self.seen_columns = state_columns + spec.pilot_columns()  # what an assistant may read
        self.options = Options(spec.continuous, spec.branches)
        self.scene = find_goal_scene(settings.scene) if settings.scene else None
        self.ground: Ground = (
            KnownGround(self.scene, settings)
            if self.scene
            else LearnedGround(self.options, len(state_columns), recorded, settings)
        )
        self.value = self.ground.value
        self.trial_steps = 0 if self.scene else round(LIVE_TRIAL_SHARE * settings.max_steps)
        self.value_steps = settings.max_steps - self.trial_steps
        updates = KNOWN_UPDATES if self.scene else LEARNED_UPDATES
        self.steps_per_update = settings.steps_per_update or max(1.0, self.value_steps / updates)
        self.step, self.owed, self.trained, self.finished = 0, 0.0, False, False
        self.belief, self.findings = Belief.real(len(self.value.world.physics)), Findings()
        self.trials: list[Trial] = []
        self.live: list[tuple[Trial, int]] = []  # those that the live scene has yet to play, and by what step

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        self.step += len(decisions.slots)
        if self.live:
            return self.live[0][0].act(decisions)
        self.owed += len(decisions.slots) / self.steps_per_update * self.ground.ready
        return self.options.action(self.ground.explore(decisions, decisions.observations[:, self.columns]))

    def observe(self, transitions: Transitions) -> None:
        if self.live:
            self.live[0][0].observe(transitions)
            return
        self.ground.observe(Steps.of(transitions, self.columns, self.options))

    def learn(self) -> dict[str, float]:
        """Do the work that the steps so far have paid for, and give the latest losses."""
        stats: dict[str, float] = {}
        if self.live:
            trial, ends = self.live[0]
            if trial.finished or self.step >= ends:
                del self.live[0]
            if not self.live:
                self.decide()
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
                self.finished = not self.live
        return stats

    @abstractmethod
    def conclude(self) -> None:
        """With the value trained, make the candidate assistants and `try_on` people."""

    @abstractmethod
    def decide(self) -> None:
        """Set the findings from the trials."""

    def try_on(self, people: Sequence[Person], arms: Sequence[Arm], episodes: int) -> None:
        """A trial for each person: at once in a bundled scene, or else by turns in the live one."""
        self.trials = [Trial(self.spec, self.columns, p, arms, episodes, self.seed, SHOWN) for p in people]
        if self.scene:
            for trial in self.trials:
                play_out(Simulation(self.scene, episodes * len(arms)), trial, self.seed + 1)
            self.decide()
        else:
            turn = max(self.settings.max_steps - self.step, self.trial_steps) // len(people)
            self.live = [(trial, self.step + n * turn) for n, trial in enumerate(self.trials, 1)]

    def interrupt(self) -> None:
        """Make the best of a run that stops early. A live trial cannot be had without the scene."""
        if self.finished:
            return
        if self.live:
            self.decide()
        elif (
            self.scene and self.ground.calibrated and self.ground.ready and self.settings.method != "penalty"
        ):
            self.conclude()

    def assistant(self) -> Assistant:
        return self.findings.recipe.build(self.seen_columns, self.value, self.belief)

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
            **self.findings.state(),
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
        self.belief = Belief.recalled(state["belief"])
        self.findings = Findings.recalled(state)
