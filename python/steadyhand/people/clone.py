"""A person cloned from their recordings."""

from dataclasses import replace

import torch
from torch import Tensor

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.discretized import NEVER, DiscretizedActions, sample
from steadyhand.core.spec import Spec
from steadyhand.nn.axes import Axes
from steadyhand.nn.cloning import Cloning
from steadyhand.nn.ppo import PolicyNetwork
from steadyhand.nn.settings import NetworkSettings, PPOSettings
from steadyhand.people.person import Person

SETTINGS = PPOSettings(NetworkSettings(64, 2))


class Clone(Person):
    """Draws its inputs from a classifier over the discretised actions, so it is as erratic as they were."""

    def __init__(self, demos: Demonstrations, options: DiscretizedActions) -> None:
        groups = Spec("", (), 0, (options.width,) * options.groups)  # Each group is cloned as one branch.
        self.options, axes = options, Axes(groups, range(options.groups))
        self.policy = PolicyNetwork(demos.x.shape[1], axes, SETTINGS, normalize=True)
        pressed, test = options.nearest(demos.inputs), demos.held_out
        Cloning(self.policy, replace(demos, inputs=pressed.float())).train()
        log_chances = self._logits(demos.x[test], options.valid).log_softmax(-1)
        self.held_out_nll = -log_chances.gather(-1, pressed[test, :, None]).sum((1, 2)).mean().item()

    @torch.no_grad()
    def _logits(self, x: Tensor, allowed: Tensor) -> Tensor:
        """[N, D] -> [N, G, K]."""
        return torch.where(allowed, self.policy(x, x[:, :0])[0].unflatten(1, self.options.valid.shape), NEVER)

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return self.options.action(sample(self._logits(x, self.options.allowed(mask)), generator))
