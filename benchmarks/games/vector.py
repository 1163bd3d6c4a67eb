"""Rules that are written for a whole batch of players, as a Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space


class Game(VectorEnv):
    """An episode that ends is restarted in the same step."""

    def __init__(self, num_envs: int, sensors: dict[str, int | spaces.Box], actions: spaces.Space) -> None:
        self.num_envs, self.rows = num_envs, np.arange(num_envs)
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        boxes = {
            name: spaces.Box(-np.inf, np.inf, (given,)) if isinstance(given, int) else given
            for name, given in sensors.items()
        }
        self.single_observation_space, self.single_action_space = spaces.Dict(boxes), actions
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(actions, num_envs)

    def restart(self, which: np.ndarray) -> None:
        raise NotImplementedError

    def observe(self, which: np.ndarray) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Gives rewards, terminated and truncated."""
        raise NotImplementedError

    def scores(self) -> dict[str, np.ndarray]:
        """The game's own numbers for each episode so far. NaN marks one that does not apply."""
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.rng = np.random.default_rng(seed)
        self.restart(np.ones(self.num_envs, bool))
        return self.observe(self.rows), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        rewards, terminated, truncated = self.advance(actions)
        seen, info, done = self.observe(self.rows), self.scores(), terminated | truncated
        if done.any():
            final = {name: values.copy() for name, values in seen.items()}
            info = {name: values.copy() for name, values in info.items()}
            info = info | {"final_obs": final, "final_info": info}
            self.restart(done)
            for name, values in self.observe(self.rows[done]).items():
                seen[name][done] = values
        return seen, rewards, terminated, truncated, info
