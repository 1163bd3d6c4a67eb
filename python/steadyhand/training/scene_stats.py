"""The game's own numbers, on their way from either driver to the check."""

from collections import defaultdict
from typing import Any

from mlagents.trainers.stats import StatsReporter, StatsWriter

NOT_THE_GAMES = ("Environment/Episode Length", "Environment/Lesson Number/")  # mlagents-learn adds these


class SceneStats(StatsWriter):
    """Once it listens, it hears what the scene's StatsRecorder sends to one behavior's TensorBoard."""

    def __init__(self, behavior: str) -> None:
        self.behavior = behavior
        self.heard: dict[str, list[float]] = defaultdict(list)

    def listen(self) -> None:
        if self not in StatsReporter.writers:
            StatsReporter.add_writer(self)

    def close(self) -> None:
        if self in StatsReporter.writers:
            StatsReporter.writers.remove(self)

    def on_add_stat(self, category: str, key: str, value: float, aggregation: Any = None) -> None:
        if category == self.behavior and not key.startswith(NOT_THE_GAMES):
            self.heard[key].append(float(value))

    def write_stats(self, category: str, values: Any, step: int) -> None:
        """It writes nothing."""
