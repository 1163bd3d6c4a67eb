"""What a change to the input costs the assistant. It is measured, since scenes have no common scale."""

import torch
from torch import Tensor

SHARE = 0.7  # putting all of a player's errors right would cost this share of what they lose by them
FINAL = 0.25  # the weight of a loss that ends the episode, which is worth more changes to avoid
FALL, LEAST_LOSS = 100.0, 0.01  # in usual rewards


class LossMeter:
    """Watches players alone, with their limits and without, to see what the limits cost them."""

    def __init__(self) -> None:
        self.totals = torch.zeros(2, 5)

    @property
    def steps(self) -> float:
        return self.totals[:, 0].sum().item()

    def add(
        self, limited: Tensor, steps: Tensor, endings: Tensor, terminated: Tensor, errors: Tensor
    ) -> None:
        """Each is [N]. `steps` and `endings` are rewards; `errors`, how far inputs were from those meant."""
        rows = torch.stack([torch.ones_like(steps), steps, endings, terminated.float(), errors], 1)
        self.totals.index_add_(0, limited.long(), rows)

    @property
    def fall(self) -> float:
        """The penalty for an ending with no prize, where such endings come mostly to limited players.

        In a scene that pays only for lasting, nothing else says from far off that a fall is coming.
        """
        count, _, _, ends, _ = self.totals.T
        flawless, limited = (ends / count.clamp(min=1)).tolist()
        return FALL * (limited > 2 * flawless)

    def price(self, gamma: float) -> float:
        """Of changing one key for one decision.

        With rewards of ρ a step, in episodes that end at a rate τ, a moment is worth ρ / (1 − γ + τ). That
        also counts a loss where all that goes wrong is that the episode ends.
        """
        count, steps, endings, ends, errors = self.totals.T
        count, discounting = count.clamp(min=1), 1 - gamma
        worth, ending = steps / count / (discounting + ends / count), endings / ends.clamp(min=1)
        total = discounting * (worth[0] - worth[1]) + ends[1] / count[1] * (ending[0] - ending[1])
        passing = -(steps / count).diff()[0]
        loss = passing + FINAL * (total - passing + FINAL * self.fall * (ends / count).diff()[0])
        return SHARE * max(loss.item(), LEAST_LOSS) / max((errors / count)[1].item(), 0.05)
