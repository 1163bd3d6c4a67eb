"""What a run of inverse soft Q-learning can be told."""

from dataclasses import dataclass

from steadyhand.nn.settings import ValueSettings

METHODS = ("amortized", "penalty")
CALIBRATIONS = ("recordings", "online")
TRANSFERS = ("best", "next_state", "goal")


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
