"""What a run of the copilot can be told."""

from dataclasses import dataclass

from steadyhand.nn.settings import ValueSettings

GOAL_INFERENCES = ("best", "bayes", "lstm", "none")
ANY, LIVE, EXPERT = "any", "live", "expert"
MOST_PILOTS = 8


@dataclass(frozen=True)
class Settings(ValueSettings):
    """docs/copilot.md describes each."""

    pilots: tuple[str, ...] = (ANY,)
    belief: str | None = None
    goal_inference: str = "best"
    learning_rate: float = 2e-3

    @property
    def live(self) -> bool:
        return self.pilots == (LIVE,)

    @property
    def agents(self) -> int:
        """How many play a bundled scene by default: many are faster, but each must see many episodes."""
        return 1 if self.live else max(1, min(self.max_steps // 8000, 256))
