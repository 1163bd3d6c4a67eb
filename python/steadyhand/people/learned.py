"""Players that PPO has taught the task: one policy that plays for any wish."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from steadyhand.core.encoding import ActionEncoder, products, products_size
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Transitions
from steadyhand.nn.axes import Axes
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.ppo import PolicyNetwork
from steadyhand.nn.settings import PPOSettings
from steadyhand.people.person import Person
from steadyhand.people.wishes import Wishes

FIRST_LOG_SPREAD, USUAL_TEMPO = -0.7, 8.0
MISHAP = 15.0  # usual rewards; a larger penalty is an event, and no swing of the shaping


class Rewards(NamedTuple):
    """What a step is worth to a player, in units of a usual step's reward. Each is [N]."""

    step: Tensor  # the scene's reward, unless the episode terminated, and progress toward their target
    ending: Tensor  # the scene's reward, if it did
    place: Tensor  # their taste for where they arrived
    style: Tensor  # their taste for the action that got them there


class PlayerPolicy(nn.Module):
    """π(action | state, goal, last action, wish), and what has been measured of the scene."""

    unit: Tensor  # the mean size of a step's reward; 0 until there has been one
    tempo: Tensor  # the number of decisions in which the state changes markedly

    def __init__(self, spec: Spec, state: list[int], goal: list[int], settings: PPOSettings) -> None:
        """`state` and `goal` are columns of an observation."""
        super().__init__()
        self.columns, state_size, situation_size = torch.tensor(state + goal), len(state), len(state + goal)
        self.spec, self.state_size, self.goal_size = spec, state_size, situation_size - state_size
        self.scaler, self.encode = Normalizer(situation_size), ActionEncoder(spec)
        self.wishes = Wishes(state_size, spec.continuous, self.encode.size, self.goal_size > 0)
        self.inputs = situation_size + self.encode.size + self.wishes.size + self.wishes.count
        self.inputs += products_size(state_size, self.goal_size)
        axes = Axes(spec, range(spec.action_size), FIRST_LOG_SPREAD)
        self.actor, self.memory_size = (
            PolicyNetwork(self.inputs, axes, settings, False),
            settings.network.memory_size,
        )
        self.register_buffer("unit", torch.zeros(()))
        self.register_buffer("tempo", torch.tensor(USUAL_TEMPO))

    def features(self, x: Tensor, last: Tensor, z: Tensor) -> Tensor:
        """The actor's input, from a normalized situation, the encoded last action and a wish."""
        state, goal = x.split([self.state_size, self.goal_size], 1)
        offsets = (state - self.origin).index_select(1, self.wishes.columns).clamp(-3, 3)
        return torch.cat([x, last, z, offsets * self.wishes.split(z).pulls, *products(state, goal)], 1)

    @property
    def origin(self) -> Tensor:
        """Where a state of zeros lies once it is normalized."""
        return (-self.scaler.mean / self.scaler.spread)[: self.state_size]

    @property
    def pace(self) -> float:
        """The length of a decision here, as a share of a usual scene's. It scales horizons and tastes."""
        return min(1.0, USUAL_TEMPO / self.tempo.item())

    def rewards(self, z: Tensor, news: Transitions, last: Tensor) -> Rewards:
        """`last` is their encoded action before this step. Away from their target, only mishaps count."""
        states = torch.stack([news.observations, news.after]).index_select(2, self.columns)
        before, after = self.scaler(states)[..., : self.state_size]
        place, progress, nearness = self.wishes.place(z, before, after, self.origin)
        reward = news.rewards / (self.unit or 1.0)
        reward = reward * torch.where(reward < -MISHAP, 1.0, self.wishes.split(z).ambition[:, 0] * nearness)
        style = self.wishes.style(z, self.encode(news.actions), last)
        return Rewards(reward * ~news.terminated + progress, reward * news.terminated, place, style)


class LearnedPlayer(Person):
    """Wants the scene's reward and has no limits. Memory holds their last action, then the policy's own."""

    def __init__(self, policy: PlayerPolicy) -> None:
        self.policy = policy

    def memory_size(self, situation_size: int) -> int:
        return self.policy.encode.size + self.policy.memory_size

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        memory = torch.zeros(len(x), self.memory_size(x.shape[1]))
        return self.act(x, mask, memory, torch.ones(len(x), dtype=torch.bool), generator)[0]

    @torch.no_grad()
    def act(
        self, x: Tensor, mask: Tensor, memory: Tensor, first: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        policy = self.policy
        last, memory = (memory * ~first[:, None]).tensor_split([policy.encode.size], 1)
        features = policy.features(policy.scaler(x), last, policy.wishes.plain(len(x)))
        action, memory = policy.actor.best(features, mask, memory)
        return action, torch.cat([policy.encode(action), memory], 1)
