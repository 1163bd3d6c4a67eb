"""Gymnasium's continuous lander with a hidden pad that moves, and Gymnasium's own scripted pilot."""

import itertools
from functools import partial

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.box2d import lunar_lander

CHUNKS, HALF_WIDTH = 11, 0.2
PADS = np.linspace(-0.8, 0.8, CHUNKS - 2)


class MovedPad(gymnasium.Wrapper):
    """The ground is remade around one of nine pads, which rewards use and the Goal sensor holds."""

    def __init__(self) -> None:
        super().__init__(gymnasium.make("LunarLander-v3", continuous=True, disable_env_checker=True))
        self.observation_space = spaces.Dict(
            {"Goal": spaces.Box(-1, 1, (1,)), "VectorSensor_size8": self.env.observation_space}
        )

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        state, info = self.env.reset(seed=seed)
        game, place = self.unwrapped, self.np_random.integers(1, CHUNKS - 1)
        width, top = (
            lunar_lander.VIEWPORT_W / lunar_lander.SCALE,
            lunar_lander.VIEWPORT_H / lunar_lander.SCALE,
        )
        heights = self.np_random.uniform(0, top / 2, CHUNKS + 2)
        heights[place - 1 : place + 4] = game.helipad_y
        ground = list(
            zip(np.linspace(0, width, CHUNKS), np.convolve(heights, [0.33] * 3, "valid"), strict=True)
        )
        for fixture in list(game.moon.fixtures):
            game.moon.DestroyFixture(fixture)
        for edge in itertools.pairwise(ground):
            game.moon.CreateEdgeFixture(vertices=list(edge), density=0, friction=0.1)
        self.pad = PADS[place - 1]
        self.extra = self._extra(state)
        return self._observe(state), info

    def _extra(self, state: np.ndarray) -> float:
        """What turns Gymnasium's shaping toward the middle into shaping toward the pad."""
        x, y = float(state[0]), float(state[1])
        return 100 * ((x * x + y * y) ** 0.5 - ((x - self.pad) ** 2 + y * y) ** 0.5)

    def step(self, action: np.ndarray) -> tuple:
        state, reward, terminated, truncated, info = self.env.step(action)
        before, self.extra = self.extra, self._extra(state)
        landed = reward > 0 and abs(state[0] - self.pad) <= HALF_WIDTH
        # Coming to rest beside the pad is neither a landing nor a crash.
        info = {"landed": terminated and landed, "crashed": terminated and reward < 0}
        reward = (100 if landed else -100) if terminated else reward + self.extra - before
        return self._observe(state), reward, terminated, truncated, info

    def _observe(self, state: np.ndarray) -> dict[str, np.ndarray]:
        return {"Goal": np.float32([self.pad]), "VectorSensor_size8": state}


class FixedPad(gymnasium.Wrapper):
    """Gymnasium's lander as it is, with its endings counted. Its pad is in the middle."""

    def __init__(self) -> None:
        super().__init__(gymnasium.make("LunarLanderContinuous-v3", disable_env_checker=True))

    def step(self, action: np.ndarray) -> tuple:
        state, reward, terminated, truncated, _ = self.env.step(action)
        landed = terminated and reward > 0 and abs(state[0]) <= HALF_WIDTH
        return state, reward, terminated, truncated, {"landed": landed, "crashed": terminated and reward < 0}


class Scripted:
    """Aimed at the pad. Its input sticks with chance `lag`, and is random with chance `noise`."""

    def __init__(self, lag: float, noise: float, envs: gymnasium.vector.SyncVectorEnv) -> None:
        self.lag, self.noise, self.env, self.rng = lag, noise, envs.envs[0], np.random.default_rng(100)
        self.last = np.zeros((envs.num_envs, 2))

    def __call__(self, observations: dict[str, np.ndarray], first: np.ndarray) -> np.ndarray:
        states = observations["VectorSensor_size8"] - np.pad(observations["Goal"], ((0, 0), (0, 7)))
        meant = np.array([lunar_lander.heuristic(self.env, state) for state in states.tolist()])
        stuck, slipped = self.rng.random((2, len(first), 1))
        pressed = np.where(slipped < self.noise, self.rng.uniform(-1, 1, meant.shape), meant)
        self.last = np.where((stuck < self.lag) & ~first[:, None], self.last, pressed)
        return self.last


scripted, laggy, noisy = partial(Scripted, 0, 0), partial(Scripted, 0.85, 0), partial(Scripted, 0, 0.3)
