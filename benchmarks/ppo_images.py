"""split_ppo beside stock PPO on a 21 × 21 grid and an 84 × 84 camera: steps a second, and what it learns.

    python benchmarks/ppo_images.py [grid] [camera] [--seed N]

Both play 64 agents over the wire, with images as PNG and one config. Start-up and the first update are left
out. Stock PPO runs only long enough to be timed. Our exported model is scored on fresh episodes.
"""

import tempfile
from pathlib import Path
from typing import Annotated

import torch
import typer
from ppo_runs import DRIVER, STOCK, train, write_player

from steadyhand.bridge.contract import Model
from steadyhand.training.evaluation import evaluate_gym

BUFFER, AGENTS, EPISODES = 2048, 64, 64
# The game, and the buffers that stock PPO and we each play.
TASKS = {"grid": ("games.kart:GridKart", 10, 32), "camera": ("games.pillars:Pillars", 6, 12)}


def rate(who: str, folder: Path, game: str, buffers: int, seed: int) -> float:
    settings = {
        "hyperparameters": {
            "batch_size": 256,
            "buffer_size": BUFFER,
            "learning_rate": 1e-3,
            "learning_rate_schedule": "constant",
        },
        "network_settings": {"normalize": True},
        "reward_signals": {"extrinsic": {"gamma": 0.95}},
        "time_horizon": BUFFER // AGENTS,
        "max_steps": buffers * BUFFER + AGENTS,
        "summary_freq": 2 * BUFFER,
    }
    scene = f"GymEnv(make_vector_env({game!r}, {AGENTS}), 'Game', pilot=False)"
    player = write_player(folder / "player", scene)
    first, *_, last = train(who, folder / "run", "Game", settings, "--env", player, "--seed", seed)[
        : buffers // 2
    ]
    return (last.step - first.step) / (last.seconds - first.seconds)


def main(tasks: Annotated[list[str] | None, typer.Argument()] = None, seed: int = 1) -> None:
    torch.set_num_threads(1)
    for name in tasks or TASKS:
        game, *buffers = TASKS[name]
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            stock, ours = (
                rate(who, folder, game, n, seed) for who, n in zip((STOCK, DRIVER), buffers, strict=True)
            )
            figures = evaluate_gym(
                Model.load(folder / "run" / "Game.onnx"), game, None, EPISODES, 1000 + seed, 1
            )
        print(f"{name}: {ours:,.0f} steps a second, {ours / stock:.1f}× stock PPO's {stock:,.0f}")
        print(f"  after {buffers[1] * BUFFER:,} steps: {figures['assisted']['stats']}", flush=True)


if __name__ == "__main__":
    typer.run(main)
