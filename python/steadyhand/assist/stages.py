"""A run as a sequence of stages, each of which steers the live scene in turn."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from steadyhand.assist.check import Check
from steadyhand.assist.settings import Settings
from steadyhand.assist.task import TaskLearner
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Actor, Decisions, Transitions
from steadyhand.nn.settings import CloningSettings, ValueSettings
from steadyhand.people.learned import PlayerPolicy
from steadyhand.progress import Phase

CLONING_STRENGTH, CLONING_SHARE = 0.5, 0.25  # of PPO's learning rate; of the stage


def task_learner(spec: Spec, settings: ValueSettings, guide: Demonstrations | None = None) -> TaskLearner:
    """The first stage of `assist`, with its share of max_steps, for a trainer that has no PPO settings.

    It begins by copying the `guide`, which shows a way to finish where clumsy attempts are punished.
    """
    ppo = Settings(settings.network, max_steps=settings.max_steps, gamma=settings.gamma).for_task()
    if guide:
        cloning = CloningSettings("guide", CLONING_STRENGTH, max(1, round(CLONING_SHARE * ppo.max_steps)))
        ppo = replace(ppo, behavioral_cloning=cloning)
    state, goal = spec.state_columns(settings.goal_indices), spec.goal_columns(settings.goal_indices)
    return TaskLearner(PlayerPolicy(spec, state, goal, ppo), ppo, {"guide": guide} if guide else None)


@dataclass
class Stage:
    """A stage that is made of a learner's own methods. It steers by `act` until `until()` is true."""

    phase: Phase
    act: Callable[[Decisions], Tensor]
    observe: Callable[[Transitions], None]
    learn: Callable[[], dict[str, float]]
    until: Callable[[], bool]

    @property
    def finished(self) -> bool:
        return self.until()


class Pipeline(ABC):
    """Steers the live scene while it learns. Call `learn` between steps until `finished`."""

    phases = 3  # that the progress display counts; the check is the last

    def __init__(self, spec: Spec, seed: int) -> None:
        torch.manual_seed(seed)
        self.spec, self.seed = spec, seed
        self.options = DiscretizedActions(spec.continuous, spec.branches)
        self.step, self.finished = 0, False
        self.prize = 0.0  # the largest reward that has ended an episode
        self.stage: Actor | None = None
        self._to_come = self.stages()

    @abstractmethod
    def stages(self) -> Iterator[Actor]:
        """Each steers until it has `finished`, and its `learn`, if it has one, is called between steps.

        The generator first runs at the first decision, so after a checkpoint has been loaded.
        """

    @property
    def phase(self) -> Phase | None:
        if self.check:
            return replace(self.check.phase, name=f"{self.check.phase.name} ({self.phases} of {self.phases})")
        return getattr(self.stage, "phase", None)

    @property
    def check(self) -> Check | None:
        """The check, from when it begins to steer."""
        return self.stage if isinstance(self.stage, Check) else None

    def act(self, decisions: Decisions) -> Tensor:
        if not self.stage:
            self._next_stage()
        self.step += len(decisions.slots) * (not self.finished)
        return self.stage.act(decisions) if self.stage else self.options.rest(decisions.masks)

    def observe(self, transitions: Transitions) -> None:
        self.prize = transitions.best_ending(self.prize)
        if self.stage:
            self.stage.observe(transitions)

    def learn(self) -> dict[str, float]:
        """Do the work that the steps so far have paid for, and give the latest losses."""
        stats = self.stage.learn() if self.stage and hasattr(self.stage, "learn") else {}
        if self.stage and self.stage.finished:
            self._next_stage()
        return stats

    def _next_stage(self) -> None:
        with torch.enable_grad():
            stage = next(self._to_come, None)
        self.stage, self.finished = stage or self.stage, stage is None
