"""Generative adversarial imitation (Ho and Ermon, 2016): a reward for playing as the recorded people did."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from steadyhand.nn.encoders import Layout
from steadyhand.nn.reward_signal import Figures, Moves, RewardSignal, body, linear
from steadyhand.nn.settings import SignalSettings

PENALTY_WEIGHT, PENALTY_ROWS = 10.0, 128
MOST_REWARD, SURVEYED_ROWS = 16.0, 1024
CODE_SIZE, INFORMATION, BETA_RATE = 128, 0.5, 5e-4  # of the bottleneck


class Gail(RewardSignal):
    """r = −ln(1 − D), where D is a discriminator's belief that a step comes from the recordings.

    `recorded(n)` draws n recorded situations and encoded actions. `compared` [encoded] marks the parts of an
    action that the recordings can speak for. `use_vail` adds a variational bottleneck (Peng et al., 2018).
    """

    beta: Tensor

    def __init__(
        self,
        size: int,
        layout: Layout,
        recorded: Callable[[int], tuple[Tensor, Tensor]],
        compared: Tensor,
        settings: SignalSettings,
    ) -> None:
        super().__init__(size, layout, settings)
        self.recorded, self.compared = recorded, (compared & settings.use_actions).nonzero()[:, 0]
        width = settings.network.hidden_units
        self.body = body(size + len(self.compared), settings.network, layout)
        if settings.use_vail:
            self.body.append(linear(width, CODE_SIZE, gain=0.1))
        self.head = linear(CODE_SIZE if settings.use_vail else width, 1, gain=0.2)
        self.noise = nn.Parameter(torch.ones(CODE_SIZE * settings.use_vail))
        self.register_buffer("beta", torch.zeros(()))

    def survey(self, x: Tensor) -> None:
        """It normalizes by the recordings, which stay put while the policy changes."""
        if self.settings.network.normalize:
            super().survey(self.recorded(SURVEYED_ROWS)[0])

    def _inputs(self, x: Tensor, actions: Tensor) -> Tensor:
        return torch.cat([self.scaler(x), actions[:, self.compared]], 1)

    def _logits(self, code: Tensor) -> Tensor:
        """While it learns."""
        return self.head(code + self.noise * torch.randn_like(code) if self.settings.use_vail else code)[:, 0]

    def reward(self, moves: Moves) -> Tensor:
        logits = self.head(self.body(self._inputs(moves.x, moves.actions)))[:, 0]
        return softplus(logits).clamp(max=MOST_REWARD)

    def loss(self, moves: Moves) -> tuple[Tensor, Figures]:
        played, recorded = self._inputs(moves.x, moves.actions), self._inputs(*self.recorded(len(moves.x)))
        code = self.body(torch.cat([played, recorded]))
        ours, theirs = self._logits(code).chunk(2)
        confusion = (softplus(ours) + softplus(-theirs)).mean()
        penalty = PENALTY_WEIGHT * self._penalty(played[:PENALTY_ROWS], recorded[:PENALTY_ROWS])
        figures = {
            "Losses/GAIL Loss": confusion,
            "Policy/GAIL Policy Estimate": ours.sigmoid().mean(),
            "Policy/GAIL Expert Estimate": theirs.sigmoid().mean(),
            "Policy/GAIL Grad Mag Loss": penalty,
        }
        if not self.settings.use_vail:
            return confusion + penalty, figures
        variance = self.noise.square()
        information = code.square().sum(1).mean() + (variance - variance.log() - 1).sum()
        bottleneck = self.beta * (information - INFORMATION)
        self.beta = (self.beta + BETA_RATE * (information.detach() - INFORMATION)).clamp(min=0)
        figures |= {"Losses/GAIL KL Loss": information, "Policy/GAIL Beta": self.beta}
        return confusion + penalty + bottleneck, figures

    def _penalty(self, played: Tensor, recorded: Tensor) -> Tensor:
        """(|∇D| − 1)² between the two kinds of step (Gulrajani et al., 2017), which keeps D smooth."""
        between = played.lerp(recorded, torch.rand_like(played)).requires_grad_()
        belief = self._logits(self.body(between)).sigmoid().sum()
        (slope,) = torch.autograd.grad(belief, between, create_graph=True)
        return ((slope.square().sum(1) + 1e-7).sqrt() - 1).square().mean()
