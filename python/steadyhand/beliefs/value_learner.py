"""What runs with and without recordings share: train the value, then check assistants on model people."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.check import Check
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import Candidate, Findings
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_trainers import KnownValueTrainer, LearnedValueTrainer, ValueTrainer
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.planning.dynamics import TransitionBatch
from steadyhand.scenes import find_goal_scene

KNOWN_UPDATES, LEARNED_UPDATES = 20_000, 12_000  # spread over the run, unless steps_per_update says otherwise
CHECK_SHARE = 0.3  # of max_steps, where the scene itself is the only place to try assistants


class ValueLearner(ABC):
    """Steers the live scene while it learns. Call `learn` between steps until `finished`."""

    def __init__(self, settings: Settings, spec: Spec, recorded: Tensor, seed: int) -> None:
        torch.manual_seed(seed)
        self.settings, self.spec, self.seed = settings, spec, seed
        self.columns = spec.situation_columns(settings.goal_indices)
        state_columns = spec.state_columns(settings.goal_indices)
        self.seen_columns = state_columns + spec.pilot_columns()  # what an assistant may read
        self.options = DiscretizedActions(spec.continuous, spec.branches)
        self.scene = find_goal_scene(settings.scene) if settings.scene else None
        self.trainer: ValueTrainer = (
            KnownValueTrainer(self.scene, settings)
            if self.scene
            else LearnedValueTrainer(self.options, len(state_columns), recorded, settings)
        )
        self.value = self.trainer.value
        self.check_budget = 0 if self.scene else round(CHECK_SHARE * settings.max_steps)
        self.value_steps = settings.max_steps - self.check_budget
        updates = KNOWN_UPDATES if self.scene else LEARNED_UPDATES
        self.steps_per_update = settings.steps_per_update or max(1.0, self.value_steps / updates)
        self.step, self.owed, self.trained, self.finished = 0, 0.0, False, False
        self.belief, self.findings = Belief.real(len(self.value.dynamics.physics)), Findings()
        self.candidates: list[Candidate] = []
        self.check: Check | None = None  # while it steers the live scene
        self.check_steps = 0  # of `step`; they do not count toward max_steps when a run is resumed
        self.prize = 0.0  # the largest reward that has ended an episode

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        self.step += len(decisions.slots)
        if self.check:
            self.check_steps += len(decisions.slots)
            return self.check.act(decisions)
        self.owed += len(decisions.slots) / self.steps_per_update * self.trainer.ready
        return self.options.action(self.trainer.explore(decisions, decisions.observations[:, self.columns]))

    def observe(self, transitions: Transitions) -> None:
        if self.check:
            self.check.observe(transitions)
            return
        self.prize = transitions.best_ending(self.prize)
        self.trainer.observe(TransitionBatch.of(transitions, self.columns))

    def learn(self) -> dict[str, float]:
        """Do the work that the steps so far have paid for, and give the latest losses."""
        stats: dict[str, float] = {}
        if self.check:
            if self.check.finished:
                self.decide(self.check)
                self.finished = True
        elif self.trainer.ready:
            progress = min(1.0, (self.step - self.check_steps) / self.value_steps)
            rate = self.settings.learning_rate * (max(0.002, 1 - progress) if self.settings.anneal else 1.0)
            while not self.trained and (self.owed >= 1 or not self.trainer.calibrated):
                stats |= self.trainer.update(rate, progress) | {"Policy/Learning Rate": rate}
                self.owed -= 1
            self.trained |= progress == 1.0
            if self.trained:
                self.conclude()
                self.finished = not self.check
        return stats

    @abstractmethod
    def conclude(self) -> None:
        """With the value trained, set `candidates` and `begin` their check."""

    def begin(self, check: Check) -> None:
        """A bundled scene is played at once, in this process. Any other is the live one, step by step."""
        if self.scene:
            check.simulate(self.scene)
            self.decide(check)
        else:
            self.check = check

    def decide(self, check: Check) -> None:
        self.findings = Findings.of(check, self.candidates, self.findings.estimate)

    def interrupt(self) -> None:
        """Make the best of a run that stops early. The check needs the live scene, or a bundled one."""
        usable = self.trainer.calibrated and self.trainer.ready and self.settings.method != "penalty"
        if self.scene and usable and not self.finished:
            self.conclude()

    def assistant(self) -> Assistant:
        return self.findings.candidate.build(self.seen_columns, self.value, self.belief)

    def state(self) -> dict[str, Any]:
        """Plain values and tensors only, so that loading runs no code."""
        belief = self.belief
        return {
            "step": self.step,
            "check_steps": self.check_steps,
            "prize": self.prize,
            "trained": self.trained,
            "calibrated": self.trainer.calibrated,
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
            self.value.dynamics.goals = state["value"]["world.goals"]
        self.value.load_state_dict(state["value"])
        self.trainer.calibrated = state["calibrated"]
        self.prize, self.trained = state.get("prize", 0.0), state["trained"]
        if resume:
            self.step, self.check_steps = state["step"], state.get("check_steps", 0)
            self.trained = self.step - self.check_steps >= self.value_steps

    def recall(self, state: dict[str, Any]) -> None:
        """Take up the checkpoint's assistant."""
        self.belief = Belief.recalled(state["belief"])
        self.findings = Findings.recalled(state)
