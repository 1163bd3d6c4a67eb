"""The settings of `travel_time_irl`, apart from its learner so that reading a config stays quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    max_steps: int
    position_indices: tuple[int, ...] = (0, 1)  # these count through the state
    time_index: int = 2
    goal_indices: tuple[int, ...] = ()
    cell_size: float | None = None
    buffer_size: int = 100_000
