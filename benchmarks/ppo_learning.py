"""How many steps split_ppo needs to reach the score that stock PPO ends with, on one config, over the wire.

    python benchmarks/ppo_learning.py [SEEDS]

A score is the mean return of training episodes in a tenth of the run, averaged over seeds.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from ppo_runs import DRIVER, STOCK, train, write_player

SMALL = {"batch_size": 128, "buffer_size": 2048, "learning_rate": 1e-3}
TASKS = {
    "CartPole": (
        "GymEnv(make_vector_env('CartPole-v1', 8), 'CartPole', pilot=False)",
        50_000,
        SMALL,
        0.99,
    ),
    "Pendulum": (
        "GymEnv(make_vector_env('Pendulum-v1', 16), 'Pendulum', pilot=False)",
        150_000,
        SMALL,
        0.9,
    ),
    "Paddle3": ("Simulation(find_scene('paddle3'), 32)", 200_000, {"learning_rate": 1e-3}, 0.99),
}


def scores(who: str, folder: Path, task: str, seed: int) -> np.ndarray:
    vector_env, steps, hyperparameters, gamma = TASKS[task]
    settings = {
        "hyperparameters": hyperparameters,
        "network_settings": {"normalize": True},
        "reward_signals": {"extrinsic": {"gamma": gamma}},
        "max_steps": steps,
        "summary_freq": steps // 10,
    }
    lines = train(
        who,
        folder / "run",
        task,
        settings,
        "--env",
        write_player(folder / "player", vector_env),
        "--seed",
        seed,
    )
    return np.array([line.reward for line in lines[:10]])


def main(seeds: int, folder: Path) -> None:
    for task, (_, steps, _, _) in TASKS.items():
        stock, ours = (
            np.nanmean([scores(who, folder, task, seed) for seed in range(1, seeds + 1)], 0)
            for who in (STOCK, DRIVER)
        )
        reached = np.flatnonzero(ours >= stock[-1])
        when = f"at step {(reached[0] + 1) * steps // 10:,}" if len(reached) else "never"
        print(f"{task}: stock ends at {stock[-1]:.1f} after {steps:,} steps. We reach that {when}.")
        print(f"  stock {stock.round(1).tolist()}\n  ours  {ours.round(1).tolist()}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if sys.argv[1:] else 3, Path(temporary))
