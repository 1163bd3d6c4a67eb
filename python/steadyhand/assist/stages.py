"""A run as a sequence of stages, each of which steers the live scene in turn."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor

from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Actor, Decisions, Transitions


class Pipeline(ABC):
    """Steers the live scene while it learns. Call `learn` between steps until `finished`."""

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
