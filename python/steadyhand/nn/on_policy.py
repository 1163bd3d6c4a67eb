"""PPO for a learner that makes up its own inputs and rewards."""

from collections.abc import Sequence

import torch
from torch import Tensor

from steadyhand.core.spec import MAX_AGENTS
from steadyhand.nn.ppo import PPO, PolicyNetwork
from steadyhand.nn.rollout import Rollout
from steadyhand.nn.settings import PPOSettings

SHORTEST_RUN = 8  # decisions of each agent in a rollout


class OnPolicy:
    """An input here can hold what only the next decision tells, such as the player's next key.

    So a step waits for that decision before it joins the rollout. The last step of a run that is cut short
    stands in for its own successor.
    """

    def __init__(
        self,
        actor: PolicyNetwork,
        inputs: int,
        settings: PPOSettings,
        gammas: Sequence[float],
        memory_size: int,
    ) -> None:
        self.actor, self.ppo, self.inputs = actor, PPO(actor, inputs, settings, gammas), inputs
        mask_size = sum(actor.axes.branches)
        self.rollout = Rollout(settings.buffer_size, inputs, mask_size, actor.axes, memory_size, len(gammas))
        self.rewards = torch.zeros(MAX_AGENTS, len(gammas))
        self.acted = torch.zeros(MAX_AGENTS, dtype=torch.bool)  # true from a draw until its reward
        self.waits = torch.zeros(MAX_AGENTS, dtype=torch.bool)  # whether a step waits for its successor

    @property
    def full(self) -> bool:
        """Very many agents need more than `buffer_size`, or none of them would get far in a rollout."""
        size = self.rollout.size
        return size >= self.ppo.settings.buffer_size and size >= SHORTEST_RUN * self.waits.sum().item()

    def forget(self) -> None:
        self.waits.zero_()

    def draw(
        self, slots: Tensor, x: Tensor, out: Tensor, masks: Tensor, first: Tensor, memory: Tensor
    ) -> Tensor:
        """An action from the actor's outputs for x. `first` [N] begins a new run."""
        goes_on = self.waits[slots] & ~first
        rows = goes_on.nonzero()[:, 0]
        waiting = slots[rows]
        self.rollout.add(waiting, x[rows], self.rewards[waiting], torch.zeros(len(rows)))
        drawn, self.waits[slots], self.acted[slots] = self.actor.axes.draw(out, masks), False, True
        self.rollout.decided(slots, x, masks, drawn, out, (~goes_on)[:, None].float(), memory)
        return drawn

    def reward(self, slots: Tensor, rewards: Tensor, terminated: Tensor, cut: Tensor) -> None:
        """rewards: [N, streams]. Those for decisions that it did not draw are passed over."""
        ours = self.acted[slots]
        over, self.acted[slots] = (terminated | cut) & ours, False
        self.rewards[slots], self.waits[slots] = rewards, ours & ~over
        if over.any():
            ended = slots[over]
            self.rollout.add(
                ended, self.rollout.waiting[ended, : self.inputs], rewards[over], terminated[over]
            )
