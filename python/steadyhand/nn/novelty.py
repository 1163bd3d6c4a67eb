"""The two rewards for finding something new: `curiosity` and `rnd`."""

import torch
from torch import Tensor, nn

from steadyhand.nn.axes import Axes
from steadyhand.nn.encoders import Layout
from steadyhand.nn.reward_signal import Figures, Moves, RewardSignal, body, linear
from steadyhand.nn.settings import NetworkSettings, SignalSettings

PREDICTOR = NetworkSettings(256, 1)
FORWARD_WEIGHT, INVERSE_WEIGHT = 2.0, 8.0


class Curiosity(RewardSignal):
    """The intrinsic curiosity module (Pathak et al., 2017): r = ½ |f(φ(s), a) − φ(s′)|², up to 1 / strength.

    The features φ also learn to tell which action was taken, so they keep what the agent can affect.
    """

    endless = True
    trained: Tensor

    def __init__(self, size: int, layout: Layout, axes: Axes, settings: SignalSettings) -> None:
        super().__init__(size, layout, settings)
        width, self.parts = settings.network.hidden_units, [axes.continuous, *axes.branches]
        self.features = body(size, settings.network, layout)
        self.forward_model, self.inverse_model = (
            body(inputs, PREDICTOR).append(linear(PREDICTOR.hidden_units, outputs))
            for inputs, outputs in ((width + axes.outputs, width), (2 * width, axes.outputs))
        )
        self.register_buffer("trained", torch.zeros(()))

    def _errors(self, moves: Moves) -> tuple[Tensor, Tensor, Tensor]:
        """The forward model's errors [N], and the features before and after."""
        before, after = self.features(self.scaler(torch.cat([moves.x, moves.after]))).chunk(2)
        guess = self.forward_model(torch.cat([before, moves.actions], 1))
        return 0.5 * (guess - after).square().sum(1), before, after

    def reward(self, moves: Moves) -> Tensor:
        return self._errors(moves)[0].clamp(max=1 / self.settings.strength) * self.trained

    def loss(self, moves: Moves) -> tuple[Tensor, Figures]:
        self.trained.fill_(1.0)
        errors, before, after = self._errors(moves)
        guess, *logits = self.inverse_model(torch.cat([before, after], 1)).split(self.parts, 1)
        sticks, *keys = moves.actions.split(self.parts, 1)
        forward, inverse = errors.mean(), (guess - sticks).square().sum(1).mean()
        inverse = sum(map(nn.functional.cross_entropy, logits, keys), inverse)
        figures = {"Losses/Curiosity Forward Loss": forward, "Losses/Curiosity Inverse Loss": inverse}
        return FORWARD_WEIGHT * forward + INVERSE_WEIGHT * inverse, figures


class RandomDistillation(RewardSignal):
    """Random network distillation (Burda et al., 2018): r = |f(s) − g(s)|². f learns, and g stays random."""

    endless = True

    def __init__(self, size: int, layout: Layout, settings: SignalSettings) -> None:
        super().__init__(size, layout, settings)
        self.predictor = body(size, settings.network, layout)
        self.target = body(size, settings.network, layout).requires_grad_(False)

    def reward(self, moves: Moves) -> Tensor:
        x = self.scaler(moves.x)
        return (self.predictor(x) - self.target(x)).square().sum(1)

    def loss(self, moves: Moves) -> tuple[Tensor, Figures]:
        loss = self.reward(moves).mean()
        return loss, {"Losses/RND Loss": loss}
