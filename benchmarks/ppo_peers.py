"""The PPO of Stable-Baselines3, SBX or sb3-contrib on the batched paddle. Prints steps a second.

python benchmarks/ppo_peers.py STEPS AGENTS THREADS [lstm | sbx]
"""

import sys
import time

import gymnasium
import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from steadyhand.scenes import find_scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.split.settings import Settings


class Batched(VecEnv):
    """The same Simulation that `steadyhand train --scene` plays, with no Python for each agent."""

    render_mode = None

    def __init__(self, scene: str, agents: int) -> None:
        self.simulation = Simulation(find_scene(scene), agents)
        self.size = len(self.simulation.columns)
        actions = gymnasium.spaces.Box(-1, 1, (self.simulation.spec.continuous,))
        super().__init__(agents, gymnasium.spaces.Box(-np.inf, np.inf, (self.size,)), actions)

    def reset(self) -> np.ndarray:
        self.simulation.begin(0)
        return self.simulation.seen[:, : self.size].numpy()

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = torch.from_numpy(actions)

    def step_wait(self) -> tuple:
        news, _ = self.simulation.advance(self.actions)
        infos = [{}] * self.num_envs
        for agent in news.truncated.nonzero()[:, 0].tolist():
            last = news.after[agent, : self.size].numpy()
            infos[agent] = {"TimeLimit.truncated": True, "terminal_observation": last}
        done = (news.terminated | news.truncated).numpy()
        return self.simulation.seen[:, : self.size].numpy(), news.rewards.numpy(), done, infos

    def get_attr(self, name: str, indices: object = None) -> list:
        return [getattr(self, name)] * self.num_envs

    def _unused(self, *_: object, **__: object) -> None:
        raise NotImplementedError

    close = set_attr = env_method = env_is_wrapped = _unused


def main(steps: int, agents: int, threads: int, kind: str) -> None:
    torch.set_num_threads(threads)
    ours, network = Settings(), {"net_arch": [128, 128], "activation_fn": torch.nn.ReLU}
    lstm = kind == "lstm"
    algorithm = RecurrentPPO if lstm else PPO
    if kind == "sbx":
        import jax
        import sbx

        algorithm, network["activation_fn"] = sbx.PPO, jax.nn.relu
    model = algorithm(
        "MlpLstmPolicy" if lstm else "MlpPolicy",
        Batched("paddle3", agents),
        n_steps=ours.buffer_size // agents,
        batch_size=ours.batch_size,
        n_epochs=ours.num_epoch,
        ent_coef=ours.beta,
        policy_kwargs=network | ({"lstm_hidden_size": 64} if lstm else {}),
        device="cpu",
        seed=0,
    )
    model.learn(1)  # one update, to warm up
    began, before = time.perf_counter(), model.num_timesteps
    model.learn(steps, reset_num_timesteps=False)
    print((model.num_timesteps - before) / (time.perf_counter() - began))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:4]), kind="".join(sys.argv[4:]))
