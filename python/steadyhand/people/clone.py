"""A person cloned from their recordings."""

import copy

import torch
from torch import Tensor

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.discretized import NEVER, DiscretizedActions, sample
from steadyhand.nn.mlp import mlp
from steadyhand.nn.optimizer import Optimizer
from steadyhand.people.person import Person

UPDATES, BATCH, RATE, CHECK_EVERY = 1500, 256, 3e-3, 50


class Clone(Person):
    """A small classifier over the options, kept as it was when it best explained held-out play."""

    def __init__(self, demos: Demonstrations, options: DiscretizedActions) -> None:
        self.options = options
        self.middle, self.spread = demos.x.mean(0), demos.x.std(0).clamp(min=1e-3)
        self.network = mlp(demos.x.shape[1], 64, 2, options.valid.numel())
        pressed = options.nearest(demos.inputs)

        def surprise(rows: Tensor) -> Tensor:
            logits = torch.where(options.valid, self.logits(demos.x[rows]), NEVER)
            return -logits.log_softmax(-1).gather(-1, pressed[rows, :, None]).sum((1, 2)).mean()

        train, test = (~demos.held_out).nonzero()[:, 0], demos.held_out.nonzero()[:, 0]
        optimizer, best, self.held_out_nll = Optimizer(self.network.parameters()), self.network, torch.inf
        for update in range(UPDATES):
            optimizer.step(
                surprise(train[torch.randint(len(train), (BATCH,))]), RATE * (1 - update / UPDATES)
            )
            if update % CHECK_EVERY == CHECK_EVERY - 1 and (nll := surprise(test).item()) < self.held_out_nll:
                best, self.held_out_nll = copy.deepcopy(self.network), nll
        self.network = best

    def logits(self, x: Tensor) -> Tensor:
        inputs = ((x - self.middle) / self.spread).clamp(-6, 6)
        return self.network(inputs).reshape(len(x), *self.options.valid.shape)

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return self.options.action(
            sample(torch.where(self.options.allowed(mask), self.logits(x), NEVER), generator)
        )
