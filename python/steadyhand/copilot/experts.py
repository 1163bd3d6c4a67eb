"""The expert who plays a scene with the goal in view, from whom a copilot's simulated pilots are made."""

from typing import Any

import torch
from torch import Tensor

from steadyhand.copilot.policy import CopilotPolicy
from steadyhand.core.discretized import NEVER, DiscretizedActions, sample
from steadyhand.core.spec import Spec
from steadyhand.nn.settings import NetworkSettings, PPOSettings
from steadyhand.people.learned import LearnedPlayer, PlayerPolicy
from steadyhand.people.person import Person

HESITATION = 0.1  # a temperature, as a share of the gap between the best and the worst option


class GreedyPilot(Person):
    """Flies by a copilot's Q-values alone, and hesitates between options of like value."""

    def __init__(self, policy: CopilotPolicy) -> None:
        self.policy = policy

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        policy, options, x = self.policy, self.policy.options, self.policy.padded(x)
        no_input = torch.zeros(len(x), options.valid.numel())
        advantage = policy.advantages(x[:, : policy.state_size], policy.certain(x), no_input)
        gap = advantage.amax(2, keepdim=True) - advantage.amin(2, keepdim=True)
        logits = torch.where(options.allowed(mask), advantage / (HESITATION * gap + 1e-9), NEVER)
        return options.action(sample(logits, generator))


def saved_expert(
    saved: dict[str, Any], spec: Spec, state: list[int], goal: list[int], network: NetworkSettings
) -> Person | None:
    """The expert that a run of `copilot` or `assist` learned, if any. They read these columns."""
    if saved.get("expert"):  # Q-values, in a copilot that learned the task without PPO
        options = DiscretizedActions(spec.continuous, spec.branches)
        return GreedyPilot(CopilotPolicy(len(state), len(goal), options, network).restore(saved["expert"]))
    if not saved.get("task"):
        return None
    players = PlayerPolicy(spec, state, goal, PPOSettings(network))
    players.load_state_dict(saved["task"]["players"])
    return LearnedPlayer(players)
