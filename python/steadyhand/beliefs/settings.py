"""What a run of inverse soft Q-learning can be told."""

from dataclasses import dataclass

METHODS = ("amortized", "penalty")
CALIBRATIONS = ("recordings", "online")
TRANSFERS = ("best", "next_state", "goal")


@dataclass(frozen=True)
class Settings:
    """docs/inverse-soft-q.md describes each."""

    scene: str | None = None
    calibrate: str = "recordings"
    method: str = "amortized"
    transfer: str = "best"
    goal_indices: tuple[int, ...] = ()
    max_steps: int = 500_000
    steps_per_update: float | None = None
    penalty_updates: int = 10_000
    batch_size: int = 512
    buffer_size: int = 500_000
    learning_rate: float = 3e-3
    anneal: bool = True
    gamma: float = 0.99
    hidden_units: int = 128
    num_layers: int = 2

    @property
    def tabular(self) -> bool:
        return self.scene == "gridworld"
