"""A Gymnasium environment, presented as a Unity scene would present itself."""

import inspect
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from steadyhand.bridge.spaces import MASK, Actions, Observations
from steadyhand.core.spec import DEFAULT_ASSISTANCE, MAX_AGENTS, Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import InputError
from steadyhand.importing import import_callable, names_callable

PICTURES = "rgb_array"  # the render mode

Player = Callable[[Any, np.ndarray], Any]  # all agents' observations, and who begins an episode -> actions


def make_vector_env(name: str, agents: int, most_copies: int = MAX_AGENTS, drawn: bool = False) -> VectorEnv:
    """From a registered id, or a `module:callable` that gives an environment or a vector environment.

    A callable that has a parameter `num_envs` is told the number of agents. Any other environment is copied,
    at most `most_copies` times. One that is to be `drawn` is told so, if it has a parameter `render_mode`.
    """
    make: Callable[..., Any] = import_callable(name) if names_callable(name) else partial(_registered, name)
    parameters = inspect.signature(make).parameters
    if drawn and "render_mode" in parameters:
        make = partial(make, render_mode=PICTURES)
    first = make(num_envs=agents) if "num_envs" in parameters else make()
    if isinstance(first, VectorEnv):
        return first
    if not isinstance(first, gymnasium.Env):
        raise InputError(f"{name} gave a {type(first).__name__}. Return a gymnasium Env or VectorEnv.")
    copies = [lambda: first, *[make] * (min(agents, most_copies) - 1)]
    return SyncVectorEnv(copies, copy=False, autoreset_mode=AutoresetMode.SAME_STEP)


def _registered(name: str, render_mode: str | None = None) -> gymnasium.Env:
    options = {"render_mode": render_mode} if render_mode else {}
    try:
        return gymnasium.make(name, None, disable_env_checker=True, **options)
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise InputError(f"--gym {name}: {error} Give a registered id, or module:callable.") from None


class GymEnv:
    """A VectorEnv with one agent for each copy of the environment, under any of Gymnasium's autoreset modes.

    `player`, if set, fills the pilot sensor as PilotInput would. `stats` gains the last value that each of
    the first `counted` episodes gave for each number in `info`.
    """

    def __init__(self, envs: VectorEnv, behavior: str, pilot: bool = True) -> None:
        if envs.num_envs > MAX_AGENTS:
            raise InputError(f"The environment has {envs.num_envs} copies. Use at most {MAX_AGENTS}.")
        self.envs, self.agents = envs, np.arange(envs.num_envs)
        self.autoreset = AutoresetMode(envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self.observations = Observations(envs.single_observation_space)
        self.actions = Actions(envs.single_action_space)
        spec = Spec(behavior, self.observations.sensors, self.actions.continuous, self.actions.branches)
        spec = replace(spec, action_names=envs.metadata.get("action_names", ()))
        self.spec = spec.with_pilot() if pilot else spec
        self.player: Player | None = None
        self.counted = 0
        self.ended: list[int] = []  # the episodes that the last step ended

    def close(self) -> None:
        self.envs.close()

    def configure(self, name: str, value: float) -> None:
        raise InputError(f"environment_parameters sets {name}, but Gymnasium takes none. Remove the section.")

    def reset(self, seed: int) -> Steps:
        # Copy i is seeded with seed + i, so seeds that lie close together would share episodes.
        seen, info = self.envs.reset(seed=int(np.random.default_rng(seed).integers(1 << 30)))
        everyone = np.ones(len(self.agents), bool)
        self.deciding, self.episodes, self.begun = everyone, np.zeros_like(self.agents), 0
        self.stats: dict[str, dict[int, float]] = defaultdict(dict)
        return self._decisions(seen, info, np.zeros(len(self.agents)), everyone)

    def step(self, actions: np.ndarray) -> Steps:
        rows = np.zeros((len(self.agents), self.spec.action_size), np.float32)
        rows[self.deciding] = actions
        seen, rewards, terminated, truncated, info = self.envs.step(self.actions.batch(rows))
        terminated, rewards = np.asarray(terminated, bool), np.asarray(rewards, np.float32)
        done, first = terminated | np.asarray(truncated, bool), ~self.deciding
        same_step = self.autoreset == AutoresetMode.SAME_STEP
        self._note(info, self.deciding & ~(done & same_step))
        self.deciding = ~done | (self.autoreset != AutoresetMode.NEXT_STEP)
        self.ended = self.episodes[done].tolist()
        if not done.any():
            return self._decisions(seen, info, rewards, first)
        self._note(info.get("final_info", {}), done)
        last = self._final(info, done) if same_step else self.observations.rows(seen, len(done))[done]
        ends = self._reports(done, last, rewards[done], terminated[done], ~terminated[done])
        if self.autoreset == AutoresetMode.DISABLED:
            seen, fresh = self.envs.reset(options={"reset_mask": done})
            if MASK in fresh:
                info[MASK][done] = fresh[MASK][done]
        first |= done & self.deciding
        return Steps.joined([ends, self._decisions(seen, info, rewards * ~done, first)])

    def take_stats(self) -> dict[str, list[float]]:
        """Of the episodes that the last step ended, in order. NaN where one gave none."""
        return {key: [values.pop(n, math.nan) for n in self.ended] for key, values in self.stats.items()}

    def _final(self, info: dict[str, Any], done: np.ndarray) -> np.ndarray:
        """The last observations of episodes that the environment has already restarted."""
        final = info["final_obs"]
        if isinstance(final, dict):
            return self.observations.rows(final, len(done))[done]
        return np.concatenate([self.observations.rows(final[i], 1) for i in np.flatnonzero(done)])

    def _decisions(self, seen: Any, info: dict[str, Any], rewards: np.ndarray, first: np.ndarray) -> Steps:
        count, rows = len(self.agents), self.deciding
        self.episodes[first] = self.begun + np.arange(first.sum())
        self.begun += int(first.sum())
        no = np.zeros(rows.sum(), bool)
        steps = self._reports(rows, self.observations.rows(seen, count)[rows], rewards[rows], no, no)
        if self.spec.has_pilot:
            steps.observations[:, -1] = first[rows]
        if self.player:
            pressed = self.actions.rows(self.player(seen, first), count)
            steps.observations[:, self.spec.pilot_columns()[:-2]] = pressed[rows]
        if (mask := seen[MASK] if self.observations.mask is not None else info.get(MASK)) is not None:
            steps.masks = self._allowed(mask)[rows]
        return steps

    def _allowed(self, mask: Any) -> np.ndarray:
        mask, wanted = np.asarray(mask), (len(self.agents), sum(self.spec.branches))
        if mask.shape != wanted:
            raise InputError(
                f"{MASK} must be one flat array of {wanted[1]} values, with 1 for each allowed choice of the "
                f"branches {list(self.spec.branches)}."
            )
        return (mask > 0) | ~mask.any(1, keepdims=True)  # a copy that gave no mask has only zeros

    def _reports(self, rows: np.ndarray, seen: np.ndarray, rewards: np.ndarray, *ends: np.ndarray) -> Steps:
        observations = np.zeros((len(seen), self.spec.observation_size), np.float32)
        observations[:, : seen.shape[1]] = seen
        if self.spec.has_pilot:
            observations[:, -2] = DEFAULT_ASSISTANCE
        masks = np.ones((len(seen), sum(self.spec.branches)), bool)
        return Steps(self.agents[rows], observations, rewards.astype(np.float32), ends[0], ends[1], masks)

    def _note(self, info: dict[str, Any], rows: np.ndarray) -> None:
        """A vector environment marks in `_key` which copies gave `key`."""
        rows = rows & (self.episodes < self.counted)
        for key, values in info.items() if rows.any() else ():
            if isinstance(values, np.ndarray) and values.shape == rows.shape and not key.startswith("_"):
                if values.dtype.kind not in "biuf":
                    values = np.array(
                        [v if isinstance(v, Real | np.bool_) else math.nan for v in values], float
                    )
                if (given := rows & info.get(f"_{key}", True) & np.isfinite(values)).any():
                    numbers = values[given].astype(float).tolist()
                    self.stats[key].update(zip(self.episodes[given].tolist(), numbers, strict=True))
