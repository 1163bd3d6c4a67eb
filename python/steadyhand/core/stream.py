"""Steps from agents that decide at different steps, as batches of decisions and transitions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.steps import Steps, VectorEnv
from steadyhand.errors import InputError


@dataclass
class Decisions:
    slots: Tensor  # [N], below MAX_AGENTS; an agent keeps its slot for an episode
    steps: Tensor  # [N], 0 on an episode's first decision
    observations: Tensor
    masks: Tensor  # 1 = allowed


@dataclass
class Transitions:
    slots: Tensor
    observations: Tensor
    actions: Tensor
    rewards: Tensor
    after: Tensor
    terminated: Tensor
    truncated: Tensor

    def best_ending(self, so_far: float) -> float:
        """The largest reward that has terminated an episode."""
        return max([so_far, *self.rewards[self.terminated].tolist()])


class Actor(Protocol):
    @property
    def finished(self) -> bool: ...

    def act(self, decisions: Decisions) -> Tensor: ...

    def observe(self, transitions: Transitions) -> None: ...


class Stream:
    """Remembers what each agent last saw and did, until it reports what came of that."""

    def __init__(self, spec: Spec, actor: Actor, device: str = "cpu") -> None:
        self.spec, self.actor, self.device = spec, actor, device
        self.first_column = spec.pilot_columns()[-1:]
        self.slots: dict[int, int] = {}
        self.free = list(reversed(range(MAX_AGENTS)))
        self.observations = np.zeros((MAX_AGENTS, spec.observation_size), np.float32)
        self.actions = np.zeros((MAX_AGENTS, spec.action_size), np.float32)
        self.steps, self.returns = np.zeros(MAX_AGENTS, np.int64), np.zeros(MAX_AGENTS)
        self.ended: list[tuple[float, int]] = []  # return and length, for whoever wants to drain it

    def forget(self) -> None:
        """The scene was reset: no episode goes on."""
        self.free += self.slots.values()
        self.slots.clear()

    def step(self, steps: Steps) -> np.ndarray:
        """The actions for the agents that ask for one."""
        refuse_nan(self.spec, steps.observations, steps.rewards)
        done = steps.done
        if done.any():
            slots = np.array([self.slots.pop(agent, -1) for agent in steps.agents[done].tolist()])
            rows, slots = np.flatnonzero(done)[slots >= 0], slots[slots >= 0]
            self._observe(steps, rows, slots)
            self.ended += zip(self.returns[slots].tolist(), self.steps[slots].tolist(), strict=True)
            self.free += slots[::-1].tolist()
        rows = np.flatnonzero(~done)
        if not len(rows):
            return self.actions[:0]
        agents, observations = steps.agents[rows].tolist(), steps.observations[rows]
        slots = np.array([self.slots.get(agent, -1) for agent in agents])
        # A restarted scene ends no episode, but its pilot sensor tells of the new one.
        going_on = (slots >= 0) & ~(observations[:, self.first_column] > 0.5).any(1)
        self._observe(steps, rows[going_on], slots[going_on])
        for row in np.flatnonzero(slots < 0):
            if not self.free:
                raise InputError(f"{self.spec.behavior} has over {MAX_AGENTS} agents. Use fewer.")
            slots[row] = self.slots[agents[row]] = self.free.pop()
        self.steps[slots[~going_on]], self.returns[slots[~going_on]] = 0, 0.0
        arrays = slots, self.steps[slots], observations, steps.masks[rows].astype(np.float32)
        actions = self.actor.act(Decisions(*map(self._tensor, arrays))).cpu().numpy()
        self.observations[slots], self.actions[slots] = observations, actions
        return actions

    def _observe(self, steps: Steps, rows: np.ndarray, slots: np.ndarray) -> None:
        if not len(rows):
            return
        self.steps[slots] += 1
        self.returns[slots] += steps.rewards[rows]
        news = (
            array[rows] for array in (steps.rewards, steps.observations, steps.terminated, steps.truncated)
        )
        arrays = slots, self.observations[slots], self.actions[slots], *news
        self.actor.observe(Transitions(*map(self._tensor, arrays)))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def refuse_nan(spec: Spec, observations: np.ndarray, rewards: np.ndarray) -> None:
    if np.isfinite(observations).all() and np.isfinite(rewards).all():
        return
    bad = ~np.isfinite(observations).all(0)
    names = [sensor.name for sensor, span in spec.spans() if bad[span].any()] or ["the reward"]
    raise InputError(
        f"{spec.behavior} sent NaN or infinity in {', '.join(names)}. Fix the agent's code, or its "
        "environment_parameters."
    )


def play_out(
    vector_env: VectorEnv, actor: Actor, seed: int, each_step: Callable[[], None] = lambda: None
) -> None:
    stream, steps = Stream(vector_env.spec, actor), vector_env.reset(seed)
    while True:
        actions = stream.step(steps)
        if actor.finished:
            return
        steps = vector_env.step(actions)
        each_step()
