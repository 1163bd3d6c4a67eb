"""How much to let each kind of pilot have their way, from trial episodes."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

ALPHAS = (0.0, 0.1, 0.25, 0.45, 0.7, 1.0)  # at 1 the pilot flies alone
LEAST_EPISODES = 5
AFFORDABLE = 0.02  # of a typical value: what may be given up for leaving the pilot more say


@dataclass
class Verdict:
    alpha: float
    episodes: list[int]  # for each of ALPHAS
    returns: list[float]
    errors: list[float]
    overrides: list[float]

    @property
    def helped(self) -> bool:
        return self.alpha < 1

    def at(self, values: list[float]) -> float:
        return values[ALPHAS.index(self.alpha)]


def judge(trials: Tensor, unit: float) -> Verdict | None:
    """The most tolerance that costs next to nothing, if assistance clearly beats flying alone.

    One row an episode: the index of its α, its return, its start's value, its changed inputs and its length.
    """
    arms = [trials[trials[:, 0] == i] for i in range(len(ALPHAS))]
    if min(map(len, arms)) < LEAST_EPISODES:
        return None
    # Some starts are worth more than others, whoever flies. Allowing for that leaves less noise.
    luck, gain = (torch.cat([arm[:, i] - arm[:, i].mean() for arm in arms]) for i in (2, 1))
    slope = (luck @ gain) / (luck @ luck).clamp(min=1e-9)
    fair = [arm[:, 1] - slope * (arm[:, 2] - trials[:, 2].mean()) for arm in arms]
    means, errors = [r.mean().item() for r in fair], [r.std().item() / len(r) ** 0.5 for r in fair]
    pick = best = max(range(len(ALPHAS)), key=means.__getitem__)
    if means[best] - means[-1] <= 2 * max(math.hypot(errors[best], errors[-1]), AFFORDABLE * unit):
        pick = len(ALPHAS) - 1
    while pick + 1 < len(ALPHAS) and means[pick + 1] >= means[best] - max(errors[best], AFFORDABLE * unit):
        pick += 1
    overrides = [(arm[:, 3].sum() / arm[:, 4].sum()).item() for arm in arms]
    return Verdict(ALPHAS[pick], list(map(len, arms)), means, errors, overrides)
