"""Internal-to-real transfer (Equation 8): go where the person expects their input to take them."""

import torch
from torch import Tensor

from steadyhand.assist.assistant import Transfer
from steadyhand.core.discretized import NEVER
from steadyhand.planning.dynamics import Dynamics

KEPT, MOST_OWED = 0.9, 3.0  # of the error carried over, in units of a typical move


class NextStateTransfer(Transfer):
    """a = argminₐ ‖T_real(s, a) − (T_φ(s, a_h) + owed)‖, which is the KL rule for deterministic models.

    What one decision cannot deliver is owed to the next, so that pulses of an on/off thruster add up to
    a fraction of its thrust. The slider blends from the real outcome at 0 to the believed one at 0.5.
    """

    def __init__(self, dynamics: Dynamics, physics: Tensor) -> None:
        super().__init__()
        self.dynamics, self.memory_size = dynamics, dynamics.state_size
        self.physics = torch.stack([physics, torch.ones_like(physics)])
        self.place = torch.eye(dynamics.state_size, dynamics.state_size + dynamics.goals.shape[1])

    def forward(
        self, state: Tensor, meant: Tensor, allowed: Tensor, assistance: Tensor, first: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        dynamics, options = self.dynamics, self.dynamics.options
        x = (state @ self.place)[:, None] + torch.zeros(2, 1)
        after = dynamics.moves(x, self.physics)[..., : dynamics.state_size] / dynamics.move_scale
        after = after.reshape(-1, 2, options.groups, options.width, dynamics.state_size)
        pressed = options.one_hot(options.nearest(meant))
        expected = (after * pressed[:, None, ..., None]).sum(3)  # [N, 2, G, S]
        believed, real = (expected.sum(2) - (options.groups - 1) * after[:, :, 0, 0]).unbind(1)
        owed = memory + (2 * assistance).clamp(max=1.0) * (believed - real)
        choices = []
        for g in range(options.groups):
            left = owed[:, None] - (after[:, 1, g] - expected[:, 1, g, None])  # [N, K, S]
            score = 0.01 * pressed[:, g] - (left * left).sum(-1)
            choices.append(torch.where(allowed[:, g], score, NEVER).argmax(-1))
            owed = (left * options.one_hot(choices[-1])[..., None]).sum(1)
        return torch.stack(choices, 1), (KEPT * owed).clamp(-MOST_OWED, MOST_OWED)
