"""Clones of real people who played Gymnasium's CartPole and continuous lander at a keyboard.

STEADYHAND_REAL_DATA names a folder whose `people` holds their play. A clone sees its last few observations
and inputs, so that it is as late and as slow to let go as the person was.
"""

import copy
import os
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

LAGS = (0, 1, 2, 4, 8)  # the ages of the observations that a clone sees; its inputs are one decision older
UPDATES, BATCH = 3000, 256
CARTPOLE, LANDER = ("cartpole_1", "cartpole_2"), ("P2", "P5", "P6", "P8")


@cache
def recorded(name: str) -> pd.DataFrame:
    """One row a decision, with `episode`, `step`, `obs.…` and `action.…`."""
    folder = Path(os.environ["STEADYHAND_REAL_DATA"], "people")
    if name in CARTPOLE:
        return pd.read_csv(folder / f"{name}.csv.gz")
    table = pd.read_csv(folder / "lander_keyboard.csv.gz")
    return table[(table["participant"] == name) & (table["interface"] == "Actions")].reset_index(drop=True)


def _features(observations: np.ndarray, keys: np.ndarray, held: np.ndarray) -> torch.Tensor:
    """[N, lags, D], one-hot [N, lags, K] and the decisions since the input last changed [N]."""
    parts = observations.reshape(len(held), -1), keys.reshape(len(held), -1), np.log1p(held)[:, None]
    return torch.from_numpy(np.hstack(parts)).float()


@cache
def fitted(name: str) -> tuple[nn.Module, torch.Tensor, torch.Tensor, np.ndarray]:
    """The network that best explained every fifth episode, its inputs' mean and spread, and the keys."""
    table = recorded(name)
    table = table[table["action.0"].notna()].reset_index(drop=True)
    keys, pressed = np.unique(table.filter(like="action.").to_numpy(), axis=0, return_inverse=True)
    steps, rows = table.groupby("episode").cumcount().to_numpy()[:, None], np.arange(len(table))[:, None]
    lags = np.array(LAGS)
    seen = table.filter(like="obs.").to_numpy()[rows - np.minimum(lags, steps)]
    before = np.eye(len(keys))[pressed[rows - np.minimum(lags + 1, steps)]] * (lags < steps)[..., None]
    changes = (np.diff(pressed, prepend=-1) != 0) | (steps[:, 0] == 0)
    held = np.roll(rows[:, 0] - np.maximum.accumulate(rows[:, 0] * changes) + 1, 1) * (steps[:, 0] > 0)
    x, y = _features(seen, before, held), torch.from_numpy(pressed)
    mean, spread = x.mean(0), x.std(0) + 1e-3
    x, test = (x - mean) / spread, torch.from_numpy(table["episode"].factorize()[0] % 5 == 4)
    train = (~test).nonzero()[:, 0]

    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(x.shape[1], 64), nn.Tanh(), nn.Linear(64, len(keys)))
    optimizer, best, least = torch.optim.AdamW(network.parameters(), 3e-3, weight_decay=0.1), network, np.inf
    with torch.inference_mode(False), torch.enable_grad():
        for update in range(1, UPDATES + 1):
            batch = train[torch.randint(len(train), (BATCH,))]
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(x[batch]), y[batch]).backward()
            optimizer.step()
            if update % 50 == 0 and (loss := nn.functional.cross_entropy(network(x[test]), y[test])) < least:
                best, least = copy.deepcopy(network), loss.item()
    return best.requires_grad_(False), mean, spread, keys


class Clone:
    def __init__(self, name, envs):
        self.network, self.mean, self.spread, self.keys = fitted(name)
        n, self.generator = envs.num_envs, torch.Generator().manual_seed(100)
        self.seen = np.zeros((n, LAGS[-1] + 1, *envs.single_observation_space.shape))
        self.pressed, self.held = np.zeros((n, LAGS[-1] + 1, len(self.keys))), np.zeros(n)

    def __call__(self, observations, first):
        self.seen = np.concatenate([observations[:, None], self.seen[:, :-1]], 1)
        self.seen[first], self.pressed[first], self.held[first] = observations[first, None], 0, 0
        x = _features(self.seen[:, LAGS], self.pressed[:, LAGS], self.held)
        chances = self.network(((x - self.mean) / self.spread).clamp(-5, 5)).softmax(1)
        choice = torch.multinomial(chances, 1, generator=self.generator)[:, 0].numpy()
        now = np.eye(len(self.keys))[choice]
        self.held = np.where((now == self.pressed[:, 0]).all(1), self.held + 1, 1)
        self.pressed = np.concatenate([now[:, None], self.pressed[:, :-1]], 1)
        return self.keys[choice]


cartpole_1, cartpole_2, P2, P5, P6, P8 = (partial(Clone, name) for name in (*CARTPOLE, *LANDER))
