"""Gymnasium's Box2D lander, as a Unity scene with PilotInput would present it."""

import gymnasium
import numpy as np

from steadyhand.scenes.reports import Reports
from steadyhand.scenes.spec import DEFAULT_ASSISTANCE, Sensor, Spec


class Box2DLander:
    def __init__(self, agents: int, continuous: bool = False) -> None:
        self.envs = [
            gymnasium.make("LunarLander-v3", continuous=continuous, disable_env_checker=True)
            for _ in range(agents)
        ]
        actions = {"continuous": 2} if continuous else {"branches": (4,)}
        self.spec = Spec("Box2D", (Sensor("VectorSensor_size8", (8,)),), **actions).with_pilot()

    def configure(self, name: str, value: float) -> None:
        raise ValueError("The Box2D lander takes no environment parameters.")

    def reset(self, seed: int) -> Reports:
        self.seeds = iter(range(seed * 1_000_000, (seed + 1) * 1_000_000))
        return self._reports([self._start(agent) for agent in range(len(self.envs))])

    def _start(self, agent: int) -> tuple:
        return agent, self.envs[agent].reset(seed=next(self.seeds))[0], 0.0, False, False, True

    def step(self, actions: np.ndarray) -> Reports:
        ends, decisions = [], []
        for agent, (env, action) in enumerate(zip(self.envs, actions, strict=True)):
            state, reward, terminated, truncated, _ = env.step(
                action if self.spec.continuous else int(action[0])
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
        observations[:, :8], observations[:, -2], observations[:, -1] = states, DEFAULT_ASSISTANCE, first
        masks = np.ones((len(rows), sum(self.spec.branches)), bool)
        return Reports(agents, observations, rewards.astype(np.float32), terminated, truncated, masks)
