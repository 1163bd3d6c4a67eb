"""The kart with one reward: +1 at the finish line. Nothing marks progress, and a wall hit costs only time."""

from .kart import Kart


class FinishOnlyKart(Kart):
    def advance(self, actions):
        _, terminated, truncated = super().advance(actions)
        return 1.0 * terminated, terminated, truncated
