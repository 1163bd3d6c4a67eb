"""How late, how sticky and how noisy the people in some recordings are."""

from dataclasses import dataclass

import torch
from torch import Tensor

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.spec import CHANGED
from steadyhand.people.learned import PlayerPolicy
from steadyhand.people.limits import MOST_TREMOR, TEMPOS, Traits

MOST_DECISIONS, FEATURES, RIDGE = 20_000, 96, 1e-2
NEGLECT = 0.5  # a branch that is used less than this is neglected


@dataclass(frozen=True)
class Habits:
    delay: int  # the decisions between what they see and what they press
    hold: float  # the decisions for which they keep an input, at the median
    noise: float  # what that leaves unexplained: a stick's error, or the share of keys that are guessed wrong
    use: list[float]  # of each branch: how much they press it, as a share of what the learned player would

    def __str__(self) -> str:
        return (
            f"The people in the recordings react {self.delay} decisions late, keep an input for "
            f"{self.hold:g}, and have a noise of {self.noise:.2f}."
        )

    def leaning(self, rows: Tensor, tempo: float) -> Tensor:
        """These traits, with the delay, the holding, the noise and any neglect drawn around the people's."""
        rows = rows.clone()
        traits, (late, long, shaky) = Traits.of(rows), 0.6 + 0.8 * torch.rand(3, len(rows), 1)
        traits.delay.copy_((late * self.delay / tempo).clamp(max=1))
        traits.hold.copy_((long * (self.hold - 0.5) / tempo).clamp(max=2))
        for trait in (traits.tremor, traits.indecision):
            trait.copy_((shaky * self.noise / MOST_TREMOR).clamp(max=1))
        if self.use and min(self.use) < NEGLECT:
            traits.neglect.copy_(1 - 2 * min(self.use) * torch.rand(len(rows), 1)).clamp_(min=0)
            traits.neglected.fill_((self.use.index(min(self.use)) + 0.5) / len(self.use))
        return rows


@torch.no_grad()
def fit_habits(demos: Demonstrations, policy: PlayerPolicy) -> Habits:
    """Their delay is the age of the situation that best predicts their input.

    The prediction is a ridge regression on their own last input, and on random features of that situation
    and of what the learned player would do in it.
    """
    demos, sticks = demos.thinned(MOST_DECISIONS), policy.spec.continuous
    x, inputs = policy.scaler(demos.x), policy.encode(demos.inputs)
    last = inputs[demos.seen_rows(1)] * (demos.steps > 0)[:, None]
    features = policy.features(x, torch.zeros_like(last), policy.wishes.plain(len(x)))
    advice = policy.actor(features, torch.zeros(len(x), policy.memory_size))[0]
    seen = torch.cat([x[:, policy.wishes.columns], x[:, policy.state_size :], advice.tanh()], 1)
    weights = torch.randn(seen.shape[1] + 1, FEATURES, generator=torch.Generator().manual_seed(0))
    seen = torch.cat([seen, (seen @ weights[1:] / seen.shape[1] ** 0.5 + weights[0]).relu()], 1)

    def predicted(delay: int) -> Tensor:
        known = torch.cat([seen[demos.seen_rows(delay)], last, torch.ones(len(x), 1)], 1).double()
        gram = known.T @ known + RIDGE * torch.eye(known.shape[1])
        return (known @ torch.linalg.solve(gram, known.T @ inputs.double())).float()

    delay = min(range(TEMPOS[1] + 1), key=lambda d: (predicted(d) - inputs).square().sum().item())
    guess, axes = predicted(delay), policy.actor.axes
    errors = (axes.best(guess, torch.ones_like(demos.masks)) - demos.inputs).abs()
    noise = torch.cat([errors[:, :sticks].square().mean(0).sqrt(), (errors[:, sticks:] > 0).float().mean(0)])
    changes = ((inputs - last).abs() > CHANGED).any(1) | (demos.steps == 0)
    runs = changes.nonzero()[:, 0].diff(append=torch.tensor([len(x)]))
    theirs, advised = (
        (keys[:, sticks:] != 0).sum(0) + 1 for keys in (demos.inputs, axes.best(advice, demos.masks))
    )
    use = [round(share, 3) for share in (theirs / advised).tolist()]
    return Habits(delay, float(runs.median()), round(noise.mean().item(), 3), use)
