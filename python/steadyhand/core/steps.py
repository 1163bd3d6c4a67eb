"""What a scene tells a trainer, and what any scene must offer to be served or trained on."""

from dataclasses import dataclass, fields
from typing import Protocol

import numpy as np

from steadyhand.core.spec import Spec


@dataclass
class Steps:
    """What agents say at a decision, or at the end of an episode. Rewards are earned since the last."""

    agents: np.ndarray  # [N] ids
    observations: np.ndarray  # [N, D]
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray  # [N, Σ branches], true = allowed

    @property
    def done(self) -> np.ndarray:
        return self.terminated | self.truncated

    def __len__(self) -> int:
        return len(self.agents)

    def rows(self, which: slice | np.ndarray) -> "Steps":
        return Steps(*(getattr(self, f.name)[which] for f in fields(self)))

    @classmethod
    def joined(cls, parts: list["Steps"]) -> "Steps":
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)))


class VectorEnv(Protocol):
    """One behavior's agents. An episode's end is reported before the same agent's next decision."""

    spec: Spec

    def reset(self, seed: int) -> Steps: ...

    def step(self, actions: np.ndarray) -> Steps:
        """One row of `actions` for each report that was not an episode's end, in order."""

    def configure(self, name: str, value: float) -> None:
        """Take an environment parameter."""
