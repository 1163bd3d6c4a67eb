"""What a recording holds, and what is wrong with it."""

from collections.abc import Iterable

import numpy as np

from steadyhand.bridge.recording import Recording
from steadyhand.core.spec import STICK_RANGE, Spec


def outside(spec: Spec, axis: int, values: np.ndarray) -> np.ndarray:
    """Which values of this action are beyond ±1 for a stick, or no option for a branch."""
    if axis < spec.continuous:
        return np.abs(values) > STICK_RANGE
    return ~((values >= 0) & (values < spec.branches[axis - spec.continuous]) & (values == np.round(values)))


class Validation:
    """Of a recording, or of its parts in order, each of which begins with the last row of the one before."""

    def __init__(self, parts: Iterable[Recording]) -> None:
        self.records = self.decisions = self.episodes_ended = self.assisted_records = 0
        self.faults: dict[str, str] = {}  # values that no trainer could use: the first of each kind
        self.wide: dict[int, str] = {}  # by action: sticks that go beyond ±1, which only some trainers take
        self.bad_branches: dict[int, str] = {}  # by action: branches with a value outside their size
        self.least, self.most = np.full(1, np.inf), np.full(1, -np.inf)  # of each input
        for part in parts:
            self.source, self.spec, self.damage = part.source, part.spec, part.damage
            self._add(part)

    def _add(self, part: Recording) -> None:
        repeated, rows = min(1, self.records), np.flatnonzero(~part.last)
        inputs, start = part.inputs()[rows].T.copy(), self.records - repeated
        self.records, self.decisions = start + len(part), self.decisions + len(rows)
        self.episodes_ended += int(part.done[repeated:].sum())
        self.assisted_records += int((part.assistance[repeated:] > 0).sum())
        self.least = np.minimum(self.least, inputs.min(1, initial=np.inf))
        self.most = np.maximum(self.most, inputs.max(1, initial=-np.inf))
        self._check_inputs(inputs, start + rows)
        plain = part.observations[:, ~self.spec.is_image] if self.spec.has_images else part.observations
        if not (np.isfinite(plain).all() and np.isfinite(part.rewards).all()):
            self._name_nan(part, start)

    def _check_inputs(self, inputs: np.ndarray, records: np.ndarray) -> None:
        for axis, values in enumerate(inputs):
            branch, wrong = axis - self.spec.continuous, outside(self.spec, axis, values)
            if branch < 0:
                found = self.wide
                rule = (
                    f"for this trainer, continuous action {axis} runs from -1 to 1. Scale it in Heuristic()"
                )
            else:
                found, size = self.bad_branches, self.spec.branches[branch]
                rule = f"discrete branch {branch} has size {size}. Correct the size in Behavior Parameters"
            if not (finite := np.isfinite(values)).all():
                self.faults.setdefault(
                    f"action {axis}",
                    f"{self.source} has NaN or infinity in action {axis}, first in record "
                    f"{records[finite.argmin()]}. Fix the agent's Heuristic(), then record again.",
                )
            elif wrong.any():
                found.setdefault(
                    axis,
                    f"{self.source} has an action out of range, {values[wrong][0]:g} in record "
                    f"{records[wrong][0]}: {rule}, then record again.",
                )

    def _name_nan(self, part: Recording, start: int) -> None:
        """Images were checked as the file was read."""
        spans = [(s, span) for s, span in self.spec.spans() if s.kind != "image"]
        columns = [(s.name, part.observations[:, span.start : span.stop]) for s, span in spans]
        for name, values in [*columns, ("the reward", part.rewards[:, None])]:
            if not (finite := np.isfinite(values).all(1)).all():
                self.faults.setdefault(
                    name,
                    f"{self.source} has NaN or infinity in {name or 'an unnamed sensor'}, first in record "
                    f"{start + finite.argmin()}. Fix the agent's code, then record again.",
                )

    @property
    def idleness(self) -> str:
        """Why the recording says nothing about how its person steers, if so."""
        if not self.decisions:
            return f"{self.source} holds no action: no episode in it has two records. Record for longer."
        if not (self.least.any() or self.most.any()):
            return (
                f"{self.source} has only zero actions. Check that the agent's Heuristic() writes the "
                "person's input and that Behavior Type lets it run, then record again."
            )
        return ""

    def warnings(self) -> list[str]:
        if self.idleness:
            return [*self.damage, self.idleness, *self.faults.values()]
        still = np.flatnonzero(self.least == self.most).tolist()
        unmoved = [f"{self.source} never changes action {', '.join(map(str, still))}."] if still else []
        return [*self.damage, *self.faults.values(), *self.bad_branches.values(), *unmoved]
