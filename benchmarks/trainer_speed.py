"""Seconds of each trainer through both drivers: as usual, and with ten times the recordings and agents."""

import sys
import tempfile
from pathlib import Path

import torch
import typer
from commands import run, train, write_config

from steadyhand.scenes import find_scene
from steadyhand.scenes.simulation import Simulation

AGENTS, STEPS = 32, 60_000
DRIVERS = ("mlagents-learn", "steadyhand")
RECORDINGS = {  # the scene, the usual number of episodes, and whose
    "inverse_soft_q": ("lander", 20, "--person=misguided:gravity=0.7,side_power=1.6"),
    "copilot": ("lander", 20, "--person=noisy"),
    "split_ppo": ("paddle", 12, "--longest=250"),
    "travel_time_irl": ("wayfinding", 40, "--person=wader"),
}


def settings(kind: str, demo: Path, value: Path) -> dict:
    given = {"hyperparameters": {"demo_path": str(demo)}, "trainer_type": kind, "max_steps": STEPS}
    if kind == "inverse_soft_q":
        given["hyperparameters"]["scene"] = "lander"
        given["init_path"] = str(value / "Lander" / "checkpoint.pt")
        given["network_settings"] = {"hidden_units": 48, "num_layers": 5}
    if kind == "copilot":
        given["hyperparameters"] = {"pilot": [str(demo), "laggy"], "steps_per_update": 100}
    if kind == "split_ppo":
        given["hyperparameters"]["cloned_actions"] = [3, 4]
    return given


def main(value: Path = Path("results/lander")) -> None:
    """`value` is a finished lander run, from which inverse_soft_q fits a further person."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        for kind, (scene, episodes, whose) in RECORDINGS.items():
            seconds, rules = [], find_scene(scene)
            for times in (1, 10):
                demo = Path(name, f"{kind}-{times}.demo")
                run("steadyhand", "record", scene, whose, f"--episodes={episodes * times}", "--out", demo)
                config = write_config(
                    demo.with_suffix(".yaml"), rules.spec.behavior, **settings(kind, demo, value)
                )
                seconds += [
                    train(config, kind, Simulation(rules, AGENTS * times), d, "--seed=1") for d in DRIVERS
                ]
            print(f"{kind:18}" + "".join(f"{s:7.1f}" for s in seconds), flush=True)
    print(f"Columns: {' and '.join(DRIVERS)} train, as usual and then tenfold.", file=sys.stderr)


if __name__ == "__main__":
    typer.run(main)
