"""`assist` from start to finish: learn the task, model the player, train the assistant, and check it."""

import copy
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.check import Check
from steadyhand.assist.corrector import Corrector
from steadyhand.assist.learner import AssistantLearner, want_weights
from steadyhand.assist.settings import CHECK, Settings
from steadyhand.assist.stages import Pipeline
from steadyhand.assist.task import TaskLearner
from steadyhand.assist.trial import Arm
from steadyhand.assist.verdict import Verdict
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Transitions
from steadyhand.people.clone import Clone
from steadyhand.people.habits import Habits, fit_habits
from steadyhand.people.learned import LearnedPlayer, PlayerPolicy
from steadyhand.people.person import Person
from steadyhand.people.pool import PlayerPool
from steadyhand.people.struggling import LATENESS, Struggling

# At 0.5 it makes the changes that it would most likely draw in training. Those that it drew less often also
# kept players safe, so the default, which is the last, takes in more. The check falls back on the others.
STRENGTHS = (0.3, 0.48, 0.65)

log = logging.getLogger(__name__)


class Assist(Pipeline):
    """Trains an assistant from a scene's rewards alone. `stages` gives the whole run, in order.

    `demos` holds the recordings, if any, and `believer` a person that inverse_soft_q has fitted.
    """

    def __init__(
        self,
        settings: Settings,
        spec: Spec,
        demos: Demonstrations | None,
        believer: Person | None,
        seed: int,
        imitated: Mapping[str, Demonstrations] | None = None,
    ) -> None:
        super().__init__(spec, seed)
        self.settings, self.demos, self.believer = settings, demos, believer
        state, goal = spec.state_columns(settings.goal_indices), spec.goal_columns(settings.goal_indices)
        self.columns, self.players = state + goal, PlayerPolicy(spec, state, goal, settings)
        self.corrector = Corrector(spec, want_weights(self.players), settings)
        self.task = TaskLearner(self.players, settings.for_task(), imitated)
        self.helper = AssistantLearner(self.corrector, PlayerPool(self.players), settings.max_override)
        self.habits: Habits | None = None
        self.verdict, self.checked = Verdict.untried(), False

    def stages(self) -> Iterator[TaskLearner | AssistantLearner | Check]:
        """A resumed run passes over what it has already done."""
        if self.checked and self.task.finished and self.helper.finished:
            return
        self.verdict, self.checked = Verdict.untried(), False
        if not self.task.finished:
            self.helper.watch_afresh()
            yield self.task

        self.corrector.see_as(self.players.scaler)
        if self.demos:
            self.habits = fit_habits(self.demos, self.players)
            log.info("%s", self.habits)
        if not self.helper.finished:
            self.helper.pool = PlayerPool(self.players, self.habits, self.believer)
            yield self.helper

        yield (check := self._check())
        self.verdict, self.checked = check.verdict, True

    def observe(self, transitions: Transitions) -> None:
        """The assistant earns what its players were taught to want. The check counts only the scene's."""
        super().observe(self.task.with_imitation(transitions) if self.stage is self.helper else transitions)

    def _check(self) -> Check:
        """A clone plays only here. It knows nothing of where help takes it, so it would mislead training."""
        best, time_scale = LearnedPlayer(self.players), max(1.0, self.players.tempo.item() / LATENESS[1])
        candidates: Sequence[Arm] = [
            Arm(f"strength {s / STRENGTHS[-1]:.0%}", self.corrector, s) for s in STRENGTHS
        ]
        return Check(
            self.spec,
            self.columns,
            Struggling(best, self.spec, time_scale),
            best,
            candidates,
            round(CHECK * self.settings.max_steps),
            self.seed,
            smooth_blocks=True,
            leeway=0.0,  # the price has already traded gain against changes
            max_override=self.settings.max_override,
            clone=Clone(self.demos, self.options) if self.demos else None,
            prize=self.prize,
            recorded=self.demos.returns if self.demos else None,
            exported=self._at_strength,
        )

    def assistant(self) -> Policy:
        """What the check has passed or, failing that, the input as it is."""
        if self.verdict.chosen is None:
            return Assistant(self.corrector.columns, self.options)
        return self._at_strength(self.verdict.chosen)

    def _at_strength(self, candidate: int) -> Corrector:
        corrector = copy.deepcopy(self.corrector)
        corrector.strength = STRENGTHS[candidate]
        return corrector

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "task": self.task.state(),
            "assistant": self.helper.state(),
            "habits": asdict(self.habits) if self.habits else None,
            "verdict": self.verdict.state(),
            "checked": self.checked,
            "prize": self.prize,
        }

    def load(self, state: dict[str, Any], resume: bool) -> None:
        """Unless it resumes, it starts at step 0 with these weights. Their verdict holds until it trains."""
        self.task.load(state["task"], resume)
        self.helper.load(state["assistant"], resume)
        self.verdict = Verdict(**state["verdict"])
        if resume:
            self.step, self.checked, self.prize = state["step"], state["checked"], state["prize"]
            self.habits = Habits(**state["habits"]) if state["habits"] else None
