"""What a run of inverse soft Q-learning can be told."""

from dataclasses import dataclass

from steadyhand.nn.settings import ValueSettings

METHODS = ("amortized", "penalty")
CALIBRATIONS = ("recordings", "online")
TRANSFERS = ("best", "next_state", "goal")
KNOWN_UPDATES, LEARNED_UPDATES = 20_000, 8000  # of the value, unless steps_per_update says otherwise
# Where the scene itself is the only place to try assistants: their share of max_steps, and the most steps.
CHECK_SHARE, MOST_CHECK_STEPS = 0.3, 150_000


@dataclass(frozen=True)
class Settings(ValueSettings):
    """docs/inverse-soft-q.md describes each."""

    scene: str | None = None
    calibrate: str = "recordings"
    method: str = "amortized"
    transfer: str = "best"
    penalty_updates: int = 10_000

    @property
    def tabular(self) -> bool:
        return self.scene == "gridworld"

    @property
    def agents(self) -> int:
        """How many play in process by default."""
        return 64 if self.scene else 128

    @property
    def check_steps(self) -> int:
        return 0 if self.scene else min(round(CHECK_SHARE * self.max_steps), MOST_CHECK_STEPS)

    @property
    def training_steps(self) -> int:
        return self.max_steps - self.check_steps

    @property
    def updates(self) -> float:
        """How many the value gets."""
        if self.steps_per_update:
            return self.training_steps / self.steps_per_update
        return min(self.training_steps, KNOWN_UPDATES if self.scene else LEARNED_UPDATES)
