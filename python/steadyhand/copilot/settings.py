"""What a run of the copilot can be told."""

from dataclasses import dataclass

GOAL_INFERENCES = ("best", "bayes", "lstm", "none")
ANY, LIVE = "any", "live"
MOST_PILOTS = 8


@dataclass(frozen=True)
class Settings:
    """docs/copilot.md describes each."""

    pilots: tuple[str, ...] = (ANY,)
    belief: str | None = None
    goal_inference: str = "best"
    goal_indices: tuple[int, ...] = ()
    max_steps: int = 500_000
    steps_per_update: float | None = None
    batch_size: int = 512
    buffer_size: int = 500_000
    learning_rate: float = 2e-3
    anneal: bool = True
    gamma: float = 0.99
    hidden_units: int = 128
    num_layers: int = 2

    @property
    def live(self) -> bool:
        return self.pilots == (LIVE,)

    @property
    def agents(self) -> int:
        """How many play a bundled scene by default: many are faster, but each must see many episodes."""
        return 1 if self.live else max(1, min(self.max_steps // 8000, 256))
