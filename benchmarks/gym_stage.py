"""Gymnasium's environments, as Unity scenes would present them."""

from collections.abc import Callable

import gymnasium
import numpy as np

from steadyhand.core.reports import Reports
from steadyhand.core.spec import DEFAULT_ASSISTANCE, GOAL, Sensor, Spec


class GymStage:
    """The first `goal_size` observed values go in a Goal sensor. Continuous actions run from −1 to 1."""

    def __init__(
        self, behavior: str, make: Callable[[], gymnasium.Env], agents: int, pilot: bool, goal_size: int = 0
    ) -> None:
        self.envs = [make() for _ in range(agents)]
        size, self.space = self.envs[0].observation_space.shape[0] - goal_size, self.envs[0].action_space
        sensors = (Sensor(GOAL, (goal_size,), True),) * bool(goal_size) + (
            Sensor(f"VectorSensor_size{size}", (size,)),
        )
        actions = (
            {"continuous": self.space.shape[0]} if self.space.shape else {"branches": (int(self.space.n),)}
        )
        spec = Spec(behavior, sensors, **actions)
        self.spec = spec.with_pilot() if pilot else spec

    def configure(self, name: str, value: float) -> None:
        raise ValueError("Gymnasium takes no environment parameters.")

    def reset(self, seed: int) -> Reports:
        self.seeds = iter(range(seed * 1_000_000, (seed + 1) * 1_000_000))
        return self._reports([self._start(agent) for agent in range(len(self.envs))])

    def _start(self, agent: int) -> tuple:
        return agent, self.envs[agent].reset(seed=next(self.seeds))[0], 0.0, False, False, True

    def step(self, actions: np.ndarray) -> Reports:
        ends, decisions = [], []
        for agent, (env, action) in enumerate(zip(self.envs, actions, strict=True)):
            state, reward, terminated, truncated, _ = env.step(
                action * self.space.high if self.spec.continuous else int(action[0])
            )
            row = agent, state, reward, terminated, truncated and not terminated, False
            if terminated or truncated:
                ends.append(row)
                row = self._start(agent)
            decisions.append(row)
        return self._reports(ends + decisions)

    def _reports(self, rows: list[tuple]) -> Reports:
        agents, states, rewards, terminated, truncated, first = map(np.array, zip(*rows, strict=True))
        observations = np.zeros((len(rows), self.spec.observation_size), np.float32)
        observations[:, : states.shape[1]] = states
        if self.spec.has_pilot:
            observations[:, -2], observations[:, -1] = DEFAULT_ASSISTANCE, first
        masks = np.ones((len(rows), sum(self.spec.branches)), bool)
        return Reports(agents, observations, rewards.astype(np.float32), terminated, truncated, masks)


class Box2DLander(GymStage):
    def __init__(self, agents: int, continuous: bool = False) -> None:
        def make() -> gymnasium.Env:
            return gymnasium.make("LunarLander-v3", continuous=continuous, disable_env_checker=True)

        super().__init__("Box2D", make, agents, pilot=True)
