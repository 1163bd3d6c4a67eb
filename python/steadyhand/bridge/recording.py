"""A recording in memory, with each action beside the observation that it answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from steadyhand.core.spec import Spec
from steadyhand.core.stored import StoredRows, concatenated, widened
from steadyhand.errors import InputError

MAX_BYTES = 4 << 30
PART_ROWS, PART_VALUES = 16_384, 1 << 20
ARRAYS = ("observations", "actions", "rewards", "terminated", "truncated", "masks")


@dataclass
class Recording:
    """One row per observation. An episode's last row has no action: NaN."""

    source: str
    spec: Spec
    observations: np.ndarray | StoredRows  # [N, D], left on disk if it was read from a file with images
    actions: np.ndarray  # [N, A], as executed
    rewards: np.ndarray  # [N], earned since the row before
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray  # [N, Σ branches], true = allowed
    damage: list[str] = field(default_factory=list)
    repeated: int = 0  # 1 in a part that begins with the last row of the part before

    def __len__(self) -> int:
        return len(self.rewards)

    def rows(self, which: slice) -> "Recording":
        return replace(self, **{name: getattr(self, name)[which] for name in ARRAYS})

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
        return replace(self, spec=self.spec.with_pilot(), observations=widened(self.observations, pilot))


class Rows(Protocol):
    """A recording, in memory or not."""

    source: str
    spec: Spec

    def __len__(self) -> int: ...

    def rows(self, which: slice) -> Recording: ...


def in_parts(recordings: Sequence[Rows]) -> Iterator[Recording]:
    """One after another, some rows at a time. An episode that a file left open counts as cut short."""
    _require_alike(recordings)
    piloted = any(r.spec.has_pilot for r in recordings)
    size = min(PART_ROWS, 1 + PART_VALUES // recordings[0].spec.observation_size)
    for number, recording in enumerate(recordings, 1):
        for start in range(0, len(recording), size):
            repeated = min(start, 1)
            part = replace(recording.rows(slice(start - repeated, start + size)), repeated=repeated)
            if start + size >= len(recording) and number < len(recordings):
                part.truncated = part.last & ~part.terminated
            yield part.with_pilot() if piloted else part


def merge(recordings: list[Recording]) -> Recording:
    if len(recordings) == 1:
        return recordings[0]
    _require_alike(recordings)
    piloted = any(r.spec.has_pilot for r in recordings)
    parts = [r.with_pilot() if piloted else r for r in recordings]
    parts[:-1] = [replace(part, truncated=part.last & ~part.terminated) for part in parts[:-1]]
    arrays = {name: np.concatenate([getattr(p, name) for p in parts]) for name in ARRAYS[1:]}
    observations, damage = concatenated([p.observations for p in parts]), [d for p in parts for d in p.damage]
    return replace(parts[0], observations=observations, damage=damage, **arrays)


def _require_alike(recordings: Sequence[Rows]) -> None:
    for other in recordings[1:]:
        other.spec.require_match(other.source, recordings[0].spec, recordings[0].source)
    specs = (r.spec if r.spec.has_pilot else r.spec.with_pilot() for r in recordings)
    if len({spec.observation_size for spec in specs}) > 1:
        raise InputError(f"{', '.join(r.source for r in recordings)} have pilot sensors of different sizes.")
