"""A recording in memory, with each action beside the observation that it answered."""

from dataclasses import dataclass, field, replace

import numpy as np

from steadyhand.core.spec import Spec
from steadyhand.errors import InputError

MAX_BYTES = 4 << 30


@dataclass
class Recording:
    """One row per observation. An episode's last row has no action: NaN."""

    source: str
    spec: Spec
    observations: np.ndarray  # [N, D]
    actions: np.ndarray  # [N, A], as executed
    rewards: np.ndarray  # [N], earned since the row before
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray  # [N, Σ branches], true = allowed
    damage: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rewards)

    @property
    def done(self) -> np.ndarray:
        return self.terminated | self.truncated

    @property
    def last(self) -> np.ndarray:
        """Rows that end an episode, or the recording."""
        return np.append(self.done[:-1], True)

    @property
    def first(self) -> np.ndarray:
        return np.append(True, self.done[:-1])

    @property
    def episodes(self) -> np.ndarray:
        return np.cumsum(self.first) - 1

    @property
    def steps(self) -> np.ndarray:
        return np.arange(len(self)) - np.flatnonzero(self.first)[self.episodes]

    @property
    def assistance(self) -> np.ndarray:
        """−1 where the person played alone."""
        if not self.spec.has_pilot:
            return np.full(len(self), -1.0)
        return self.observations[:, self.spec.pilot_columns()[-2]]

    def inputs(self) -> np.ndarray:
        """What the person did. In assisted play that is in the pilot sensor, and not the action."""
        if not self.spec.has_pilot:
            return self.actions
        self.spec.require_pilot(self.source)
        sensed = self.observations[:, self.spec.pilot_columns()[:-2]]
        return np.where(((self.assistance >= 0) & ~self.last)[:, None], sensed, self.actions)

    def with_pilot(self) -> "Recording":
        """As it would have been recorded with PilotInput, playing alone."""
        if self.spec.has_pilot:
            return self
        pilot = np.zeros((len(self), self.spec.action_size + 2), np.float32)
        pilot[:, -2], pilot[:, -1] = -1, self.first
        return replace(self, spec=self.spec.with_pilot(), observations=np.hstack([self.observations, pilot]))


def merge(recordings: list[Recording]) -> Recording:
    """One after another. An episode that a file left open counts as cut short."""
    if len(recordings) == 1:
        return recordings[0]
    for other in recordings[1:]:
        other.spec.require_match(other.source, recordings[0].spec, recordings[0].source)
    if any(r.spec.has_pilot for r in recordings):
        recordings = [r.with_pilot() for r in recordings]
    if len({r.spec.observation_size for r in recordings}) > 1:
        raise InputError(f"{', '.join(r.source for r in recordings)} have pilot sensors of different sizes.")
    closed = [replace(r, truncated=r.last & ~r.terminated) for r in recordings[:-1]] + recordings[-1:]
    names = ("observations", "actions", "rewards", "terminated", "truncated", "masks")
    arrays = {name: np.concatenate([getattr(r, name) for r in closed]) for name in names}
    return replace(closed[0], damage=[line for r in recordings for line in r.damage], **arrays)
