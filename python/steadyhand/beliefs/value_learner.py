"""The stages of inverse soft Q-learning, which runs with and without recordings share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.check import Check
from steadyhand.assist.stages import Pipeline, Stage, task_learner
from steadyhand.assist.task import TaskLearner
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import Candidate, Findings
from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_trainers import KnownValueTrainer, LearnedValueTrainer, ValueTrainer
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Actor, Decisions, Transitions
from steadyhand.people.learned import LearnedPlayer
from steadyhand.people.person import Person
from steadyhand.planning.dynamics import KnownDynamics, TransitionBatch
from steadyhand.planning.soft_value import SoftValue
from steadyhand.progress import Phase
from steadyhand.scenes import find_goal_scene

PLANNING = "The agents act on all sorts of wrong beliefs, so many will do badly."


class ValueLearner(Pipeline):
    """`recorded` holds the steps of any recordings, from which a scene's dynamics are also learned."""

    def __init__(self, settings: Settings, spec: Spec, recorded: TransitionBatch | None, seed: int) -> None:
        super().__init__(spec, seed)
        self.settings, self.columns = settings, spec.situation_columns(settings.goal_indices)
        self.seen_columns = (
            spec.state_columns(settings.goal_indices) + spec.pilot_columns()
        )  # of an assistant
        self.scene = find_goal_scene(settings.scene) if settings.scene else None
        self.task: TaskLearner | None = None
        self.trainer: ValueTrainer
        if self.scene:
            self.trainer = KnownValueTrainer(self.scene, settings)
        else:  # The config's network is the value's.
            usual = replace(settings, hidden_units=Settings.hidden_units, num_layers=Settings.num_layers)
            self.task, dynamics = task_learner(spec, usual), LearnedDynamics.of(spec, settings.goal_indices)
            self.trainer = LearnedValueTrainer(dynamics, settings, LearnedPlayer(self.task.players), recorded)
        self.value = self.trainer.value
        self.value_steps = settings.training_steps - (self.task.settings.max_steps if self.task else 0)
        self.explored, self.owed, self.trained = 0, 0.0, False  # steps of the value's stage, and updates
        self.belief, self.findings = Belief.real(len(self.value.dynamics.physics)), Findings()
        self.candidates: list[Candidate] = []

    def stages(self) -> Iterator[Actor]:
        """Learn the task, train the value for every belief, model the player, and check the candidates."""
        if self.task and not (self.trained or self.task.finished):
            yield self.task
        yield Stage(
            Phase("Learning to plan" + " (2 of 3)" * bool(self.task), PLANNING),
            self._explore,
            lambda _: None,
            self._train,
            lambda: self.trained and self.trainer.ready,
        )
        yield from self._conclusion()

    def _conclusion(self) -> Iterator[Check]:
        """A bundled scene is played at once, in this process. Any other is the live one, step by step."""
        if check := self.model_the_player():
            if self.scene:
                check.simulate(self.scene)
            else:
                yield check
            self.decide(check)

    @abstractmethod
    def model_the_player(self) -> Check | None:
        """With the value trained, set `candidates` and give their check. None if nothing is worth trying."""

    def decide(self, check: Check) -> None:
        self.findings = Findings.of(check, self.candidates, self.findings.estimate)

    def observe(self, transitions: Transitions) -> None:
        super().observe(transitions)
        if not self.check:
            self.trainer.observe(TransitionBatch.of(transitions, self.columns))

    def _explore(self, decisions: Decisions) -> Tensor:
        self.explored += len(decisions.slots) * (not self.trained)
        self.owed += len(decisions.slots) / self.value_steps * self.settings.updates * self.trainer.ready
        return self.trainer.explore(decisions, decisions.observations[:, self.columns])

    def _train(self) -> dict[str, float]:
        stats: dict[str, float] = {}
        if self.trainer.ready and not self.trained:
            progress = min(1.0, self.explored / self.value_steps)
            rate = self.settings.learning_rate * (max(0.002, 1 - progress) if self.settings.anneal else 1.0)
            while self.owed >= 1 or not self.trainer.calibrated:
                stats |= self.trainer.update(rate, progress) | {"Policy/Learning Rate": rate}
                self.owed -= 1
            self.trained = progress == 1.0
        return stats

    def interrupt(self) -> None:
        """Make the best of a run that stops early. The check needs the live scene, or a bundled one."""
        usable = self.trainer.calibrated and self.trainer.ready and self.settings.method != "penalty"
        if self.scene and usable and not self.finished:
            next(self._conclusion(), None)

    def assistant(self) -> Assistant:
        return self.findings.candidate.build(self.seen_columns, self.value, self.belief)

    def state(self) -> dict[str, Any]:
        """Plain values and tensors only, so that loading runs no code."""
        return {
            "step": self.step,
            "check_steps": self.step - self.explored - (self.task.step if self.task else 0),
            "prize": self.prize,
            "trained": self.trained,
            "calibrated": self.trainer.calibrated,
            "value": self.value.state_dict(),
            "task": self.task.state() if self.task else None,
            "belief": self.belief.state(),
            **self.findings.state(),
        }

    def load(self, state: dict[str, Any], resume: bool) -> None:
        """A value that a run finished training is used as it is, unless a resumed run has steps left."""
        self.value.load_state_dict(state["value"])
        self.trainer.calibrated, self.trained = state["calibrated"], state["trained"]
        self.prize = state.get("prize", 0.0)
        if self.task and state.get("task"):
            self.task.load(state["task"], resume)
        if resume:
            self.step, played = state["step"], state["step"] - state.get("check_steps", 0)
            self.explored = played - (self.task.step if self.task else 0)
            self.trained &= played >= self.settings.training_steps

    def recall(self, state: dict[str, Any]) -> None:
        """Take up the checkpoint's assistant."""
        self.belief, self.findings = Belief.recalled(state["belief"]), Findings.recalled(state)


def stored_person(state: dict[str, Any], settings: Settings, spec: Spec) -> Person:
    """The person who was fitted in a checkpoint of a run with these settings."""
    scene, indices = settings.scene, settings.goal_indices
    dynamics = KnownDynamics(find_goal_scene(scene)) if scene else LearnedDynamics.of(spec, indices)
    value = SoftValue(dynamics, settings.gamma, settings.hidden_units, settings.num_layers)
    value.load_state_dict(state["value"])
    return Belief.recalled(state["belief"]).person(value)
