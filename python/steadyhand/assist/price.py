"""What a change to the input costs the assistant. It is measured, since scenes have no common scale."""

from typing import NamedTuple

import torch
from torch import Tensor

# What putting all of a player's errors right would cost, as a share of what they lose by each. A mishap is
# avoided by a few changes just before it. Progress and a good ending take changes all along the way.
MISHAP_SHARE, PROGRESS_SHARE, FALL_SHARE = 0.55, 0.175, 0.045
FALL = 100.0  # usual rewards
LEAST_COST, LEAST_ERROR = 0.007, 0.05
RARE = 0.05  # of endings


class Watched(NamedTuple):
    """Steps of players alone. Each is [N]; the rewards are the assistant's."""

    mishaps: Tensor
    progress: Tensor  # any other step's reward
    endings: Tensor
    terminated: Tensor
    errors: Tensor  # how far the input was from what was meant
    fell: Tensor  # terminated, with no prize
    truncated: Tensor


class LossMeter:
    """Watches players alone, with their limits and without, to see what the limits cost them."""

    def __init__(self) -> None:
        self.counts, self.totals = torch.zeros(2), torch.zeros(2, len(Watched._fields))

    @property
    def steps(self) -> float:
        return self.counts.sum().item()

    def add(self, limited: Tensor, steps: Watched) -> None:
        self.counts += limited.long().bincount(minlength=2)
        self.totals.index_add_(0, limited.long(), torch.stack([part.float() for part in steps], 1))

    @property
    def rates(self) -> Watched:
        """The means of a step. Each is [2]: for flawless players, and for limited ones."""
        return Watched(*self.totals.T / self.counts.clamp(min=1))

    @property
    def fall(self) -> float:
        """The penalty for an ending with no prize, where episodes end mostly for limited players.

        In a scene that pays only for lasting, nothing else says from far off that a fall is coming.
        """
        flawless, limited = self.rates.terminated.tolist()
        return FALL * (limited > 2 * flawless)

    @property
    def prize_counts(self) -> bool:
        """False if limited players win the ending's prize anyway, and their trouble is mishaps on the way.

        A prize that is sure to come pays only for hurrying, which takes people off the route that they chose.
        """
        flawless, limited = (Watched(*rates) for rates in zip(*self.rates, strict=True))
        win_anyway = limited.fell < RARE * limited.terminated and limited.truncated < limited.terminated
        return not (win_anyway and flawless.mishaps - limited.mishaps > LEAST_COST)

    def price(self, gamma: float) -> float:
        """Of changing one key for one decision.

        Progress of ρ a step, in episodes that end at a rate τ, is worth ρ (1 − γ) / (1 − γ + τ) a step.
        Endings are compared at the limited players' rate, unless reaching a prize later is what they lose.
        """
        mishaps, progress, endings, ends, errors, *_ = self.rates
        rates = ends.maximum(ends[1]) if self.prize_counts else ends[1]
        worth = progress * (1 - gamma) / (1 - gamma + ends) + rates * endings / ends.clamp(min=1e-9)
        losses = MISHAP_SHARE * mishaps + PROGRESS_SHARE * worth - FALL_SHARE * self.fall * ends
        return max((losses[0] - losses[1]).item(), LEAST_COST) / max(errors[1].item(), LEAST_ERROR)
