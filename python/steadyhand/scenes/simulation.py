"""A bundled scene, played by many agents at once."""

import math

import numpy as np
import torch
from torch import Tensor

from steadyhand.core.spec import DEFAULT_ASSISTANCE
from steadyhand.core.steps import Steps
from steadyhand.core.stream import Actor, Decisions, Transitions, refuse_nan
from steadyhand.errors import InputError
from steadyhand.scenes.scene import Scene

STARTS_AT_ONCE = 1024


class Simulation:
    """A VectorEnv. The k-th episode of a seed has the same start, whoever plays and however many agents.

    It lives on torch's default device. `play` keeps everything there; `step` is for the wire.
    """

    def __init__(self, scene: Scene, agents: int) -> None:
        self.scene, self.spec, self.agents = scene, scene.spec, agents
        self.physics = torch.ones(len(scene.physics))
        self.columns = self.spec.situation_columns()
        self.slots, self.masks = torch.arange(agents), torch.ones(agents, sum(self.spec.branches))
        self.goal_size = len(self.spec.goal_columns())
        idle = [0.0] * self.spec.action_size + [DEFAULT_ASSISTANCE]
        self.pilots = {first: torch.tensor([*idle, first]) for first in (False, True)}

    def configure(self, name: str, value: float) -> None:
        if name not in self.scene.physics:
            raise InputError(
                f"environment_parameters sets {name}, which the {self.scene.name} scene does not have. "
                f"It has: {', '.join(self.scene.physics) or 'none'}."
            )
        self.physics[self.scene.physics.index(name)] = value

    def begin(self, seed: int) -> None:
        self.generator = torch.Generator(self.slots.device).manual_seed(seed)
        self.waiting = self.sights = torch.zeros(0)
        self.x, self.seen = (part.clone() for part in self._starts(self.agents))
        self.steps, self.returns = torch.zeros_like(self.slots), torch.zeros(self.agents)

    def play(self, actor: Actor) -> list[tuple[float, int]]:
        """One decision for everyone. Gives the return and the length of each episode that it ends."""
        actions = actor.act(Decisions(self.slots, self.steps, self.seen, self.masks))
        transitions, ended = self.advance(actions)
        if not math.isfinite(transitions.after.sum() + transitions.rewards.sum()):
            refuse_nan(self.spec, transitions.after.cpu().numpy(), transitions.rewards.cpu().numpy())
        actor.observe(transitions)
        return ended

    def reset(self, seed: int) -> Steps:
        self.begin(seed)
        return self._decisions(np.zeros(self.agents, np.float32))

    def step(self, actions: np.ndarray) -> Steps:
        news, _ = self.advance(torch.from_numpy(actions))
        rows, rewards = np.flatnonzero(news.terminated | news.truncated), news.rewards.numpy().copy()
        if not len(rows):
            return self._decisions(rewards)
        parts = (part.numpy()[rows] for part in (news.after, news.rewards, news.terminated, news.truncated))
        ends, rewards[rows] = Steps(rows, *parts, masks=self.masks.numpy()[rows] > 0), 0.0  # type: ignore[misc]
        return Steps.joined([ends, self._decisions(rewards)])

    def advance(self, actions: Tensor) -> tuple[Transitions, list[tuple[float, int]]]:
        self.x, rewards, terminated = self.scene.step(self.x, actions, self.physics)
        self.steps, self.returns = self.steps + 1, self.returns + rewards
        truncated = (self.steps >= self.scene.max_decisions) > terminated
        after = self._observe(self.x, first=False)
        news = Transitions(self.slots, self.seen, actions, rewards, after, terminated, truncated)
        over, self.seen = (terminated | truncated).nonzero()[:, 0], after
        if not len(over):
            return news, []
        ended = list(zip(self.returns[over].tolist(), self.steps[over].tolist(), strict=True))
        starts, sights = self._starts(len(over))
        self.x.index_copy_(0, over, starts)
        self.steps.index_fill_(0, over, 0)
        self.returns.index_fill_(0, over, 0)
        self.seen = after.index_copy(0, over, sights)
        return news, ended

    def _starts(self, n: int) -> tuple[Tensor, Tensor]:
        """The next n episodes' x, and their first observations."""
        while len(self.waiting) < n:
            x = self.scene.start(STARTS_AT_ONCE, self.generator)
            self.waiting = torch.cat([self.waiting, x])
            self.sights = torch.cat([self.sights, self._observe(x, first=True)])
        starts = self.waiting[:n], self.sights[:n]
        self.waiting, self.sights = self.waiting[n:], self.sights[n:]
        return starts

    def _observe(self, x: Tensor, first: bool) -> Tensor:
        """Bundled scenes' sensors sort as the goal, the state, the pilot."""
        situation = self.scene.situation(x)
        if self.goal_size:
            situation = situation.roll(self.goal_size, 1)
        return torch.cat([situation, self.pilots[first].expand(len(x), -1)], 1)

    def _decisions(self, rewards: np.ndarray) -> Steps:
        no = np.zeros(self.agents, bool)
        return Steps(self.slots.numpy(), self.seen.numpy().copy(), rewards, no, no, self.masks.numpy() > 0)
