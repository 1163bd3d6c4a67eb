"""`assist` for sticks that go beyond ±1, such as a mouse. Inside, each stick counts in its recorded reach."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.pipeline import Assist
from steadyhand.assist.settings import Settings
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.people.person import Person


class Widened(Policy):
    """An assistant that works in reaches, for input and actions as the scene has them.  reach: [A]."""

    def __init__(self, inner: Policy, reach: Tensor) -> None:
        super().__init__()
        self.inner, self.reach, self.columns, self.memory_size = (
            inner,
            reach,
            inner.columns,
            inner.memory_size,
        )

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The change is scaled, not the action, so an input that is left alone comes out exactly."""
        state, pressed, rest = seen.split([len(self.columns) - len(self.reach) - 2, len(self.reach), 2], 1)
        scaled = pressed / self.reach
        action, memory = self.inner(torch.cat([state, scaled, rest], 1), mask, memory)
        return pressed + (action - scaled) * self.reach, memory


class WideAssist(Assist):
    """Its simulated players push each stick as far as `reach` [A], which is 1 for a branch."""

    def __init__(
        self,
        settings: Settings,
        spec: Spec,
        demos: Demonstrations | None,
        believer: Person | None,
        seed: int,
        imitated: Mapping[str, Demonstrations],
        reach: Tensor,
    ) -> None:
        def scaled(demos: Demonstrations) -> Demonstrations:
            return replace(demos, inputs=(demos.inputs / reach).clamp(min=-1).minimum(highest))

        highest = torch.tensor([1.0] * spec.continuous + list(spec.branches))
        imitated = {path: scaled(some) for path, some in imitated.items()}
        super().__init__(settings, spec, demos and scaled(demos), believer, seed, imitated)
        self._reach_to(reach)

    def _reach_to(self, reach: Tensor) -> None:
        self.reach = reach
        if self.settings.max_correction is not None:
            self.corrector.bound = self.settings.max_correction / reach[: self.spec.continuous]  # type: ignore[assignment]

    def act(self, decisions: Decisions) -> Tensor:
        return super().act(decisions) * self.reach

    def observe(self, transitions: Transitions) -> None:
        super().observe(replace(transitions, actions=transitions.actions / self.reach))

    def assistant(self) -> Policy:
        return Widened(super().assistant(), self.reach)

    def state(self) -> dict[str, Any]:
        return super().state() | {"reach": self.reach}

    def load(self, state: dict[str, Any], resume: bool) -> None:
        """The weights hold to the reach that they were trained with, whatever has been recorded since."""
        super().load(state, resume)
        self._reach_to(state["reach"])
