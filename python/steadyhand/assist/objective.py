"""What a scene asks of a player, worked out from how the best player and an idle one fare in it."""

import numpy as np

from steadyhand.assist.rounds import Sample

LARGE = 0.1  # of the way from an ordinary step's reward to the best player's largest
EVENT = 5  # times the size of the best player's usual reward
STUCK = 0.1  # of what the best player wins


class Objective:
    """Either there is an ending to reach, as a finish line or a landing, or the aim is to keep going."""

    def __init__(self, best: Sample, idle: Sample, prize: float = 0.0) -> None:
        """`prize` is the largest reward that is known to have ended an episode, whoever played it."""
        # The scale of every margin on returns.
        self.stakes = float(max(best.returns.mean() - idle.returns.mean(), idle.returns.std()))
        good = best.returns >= np.quantile(best.returns, 0.75)
        ordinary, peak = np.nanmedian(idle.rewards), np.median(np.nanmax(best.rewards[good], 1))
        self.large = ordinary + LARGE * max(peak - ordinary, 0)
        self.has_ending = bool((good & best.terminated).any())
        event = EVENT * np.nanmedian(np.abs(best.rewards))
        if prize > max(event, 2 * peak):  # the best player has not learned to get there
            self.has_ending, self.least_prize = True, LARGE * prize
        elif self.has_ending:
            prize = best.last_rewards[np.where(best.terminated, best.returns, -np.inf).argmax()]
            self.least_prize = LARGE * prize if prize > event else prize - event
            # An ending that an idle player comes to as surely, and sooner, is a fall.
            sooner = idle.lengths.mean() < best.lengths.mean()
            self.has_ending = not (sooner and self._ended_well(idle).mean() >= self._ended_well(best).mean())
        self.least_won = STUCK * self.won(best).mean()

    def _ended_well(self, sample: Sample) -> np.ndarray:
        return sample.terminated & (sample.last_rewards >= self.least_prize)

    def finished(self, sample: Sample) -> np.ndarray:
        """1 for each episode that reached the ending or, with none to reach, lasted and did not get stuck."""
        if self.has_ending:
            return self._ended_well(sample).astype(float)
        return (~sample.terminated & (self.won(sample) >= self.least_won)).astype(float)

    def won(self, sample: Sample) -> np.ndarray:
        """Each episode's ending or, with none to reach, its large rewards.

        Penalties and a steady wage for staying alive are left out, so preventing a crash wins nothing.
        """
        if self.has_ending:
            return self.finished(sample)
        return np.nansum(np.maximum(sample.rewards - self.large, 0), 1, dtype=float)
