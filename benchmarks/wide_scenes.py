"""Seconds of `inverse_soft_q` on a small scene, and with 20 continuous actions or 800 observations.

    python benchmarks/wide_scenes.py [GAME ...] [--share 0.2]

`share` scales the default steps and updates.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from commands import read_json, run, write_config
from games.raft import hasty
from recordings import record

from steadyhand.beliefs.settings import Settings
from steadyhand.bridge.recorder import write_demo

GAMES, EPISODES = ("Raft", "ManyThrusters", "ManySensors"), 20


def main(games: Annotated[list[str] | None, typer.Argument()] = None, share: float = 1.0) -> None:
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # so that the trainer finds `games`
    usual, times = Settings(), []
    for game in games or GAMES:
        with tempfile.TemporaryDirectory() as folder:
            gym, demo = f"games.raft:{game}", Path(folder, "hasty.demo")
            write_demo(demo, record(gym, "Raft", hasty, EPISODES, 0))
            given = {"demo_path": str(demo), "steps_per_update": usual.training_steps / usual.updates}
            config = write_config(
                demo.with_suffix(".yaml"), "Raft", given, max_steps=round(share * usual.max_steps)
            )
            flags = "--gym", gym, "--run-id=run", "--results-dir", folder, "--seed=1"
            times.append(run("steadyhand", "train", config, *flags)[1])
            reason = read_json(Path(folder, "run", "Raft", "summary.json"))["reason"]
        print(f"{game}: {times[-1]:.0f} s, {times[-1] / times[0]:.1f} times the first. {reason}", flush=True)


if __name__ == "__main__":
    typer.run(main)
