"""Other people's ML-Agents projects: each config trains under both drivers, and each recording a clone.

    python benchmarks/real_projects.py configs FOLDER [--trainers split_ppo,assist] [--only NAME]
    python benchmarks/real_projects.py demos FOLDER [--only NAME]

A config has only `trainer_type` and `demo_path` changed. Its scene is the kart, under the config's behavior
name, and its recordings are ten laps of it. The run gets Ctrl-C once it has had the steps for an update.
Each command is a fork of this process, which saves its imports. Needs Linux.
"""

import multiprocessing
import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
import typer
import yaml
from commands import read_json, write_config
from mlagents.trainers import learn
from sparse_kart import record

from steadyhand.bridge.contract import Model
from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.gym import GymEnv, make_vector_env
from steadyhand.bridge.player import serve
from steadyhand.bridge.wire import free_port
from steadyhand.cli.main import main
from steadyhand.core.steps import Steps
from steadyhand.training import split_ppo  # noqa: F401  (once, for all the forks)

DRIVERS = {"mlagents-learn": (learn.main, []), "steadyhand train": (main, ["train"])}
GYM, AGENTS = "games.kart:Kart", 64

app = typer.Typer()


class Scene(GymEnv):
    """Takes any environment parameter, and interrupts the trainer after `steps`."""

    def __init__(self, behavior: str, steps: int, trainer: int) -> None:
        super().__init__(make_vector_env(GYM, AGENTS), behavior)
        self.ticks_left, self.trainer = steps // AGENTS + 8, trainer

    def configure(self, name: str, value: float) -> None:
        pass

    def step(self, actions: np.ndarray) -> Steps:
        self.ticks_left -= 1
        if not self.ticks_left:
            os.kill(self.trainer, signal.SIGINT)
        return super().step(actions)


def forked(work: Callable[[], object], folder: Path, *arguments: object) -> multiprocessing.Process:
    """It works in `folder`, and prints to the log there."""

    def child() -> None:
        os.chdir(folder)
        for stream in (1, 2):
            os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.argv[1:] = map(str, arguments)
        work()

    (process := multiprocessing.Process(target=child)).start()
    return process


def train(folder: Path, text: str, driver: str, behavior: str, steps: int) -> None:
    """The build only waits, while a fork of this process plays the scene."""
    (folder / "config.yaml").write_text(text)
    (build := folder / "build").write_text(f"#!/bin/sh\nwhile [ ! -e {folder}/over ]; do sleep 0.2; done\n")
    build.chmod(0o755)
    (folder / "over").unlink(missing_ok=True)
    (command, words), port = DRIVERS[driver], free_port()
    trainer = forked(command, folder, *words, "config.yaml", "--env", build, "--base-port", port)
    forked(lambda: serve([Scene(behavior, steps, trainer.pid)], port), folder).join()
    (folder / "over").touch()
    trainer.join()


def outcome(folder: Path, kind: str) -> str:
    """Whether there is a model that Unity takes, from an actor that PPO has updated."""
    with suppress(StopIteration):
        model = Model.load(next(folder.glob("*/*/*.onnx")))
        state = torch.load(next(folder.rglob("checkpoint.pt")), weights_only=True)["state"]
        updated = (state["task"] if kind == "assist" else state)["ppo"]["units"]["count"] > 0
        if updated and not model.problems:
            return f"trained for {state['step']:,} steps"
    return "FAILED\n" + (folder / "log").read_text()[-1500:]


@app.command()
def configs(folder: Path, trainers: str = "split_ppo,assist", only: str = "") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        demo = record(Path(scratch, "laps.demo"), 1, pilot=False)
        for path in sorted(folder.glob(f"{only}*.yaml")):
            ((behavior, settings),) = yaml.safe_load(original := path.read_text())["behaviors"].items()
            if settings.get("self_play"):
                print(f"{path.stem}: has self_play", flush=True)
                continue
            for kind, driver in ((kind, driver) for kind in trainers.split(",") for driver in DRIVERS):
                text = re.sub(r"trainer_type: .*", f"trainer_type: {kind}", original)
                text, run = (
                    re.sub(r"demo_path: .*", f"demo_path: {demo}", text),
                    Path(tempfile.mkdtemp(dir=scratch)),
                )
                if "resume: true" in text:  # so there must be a run to resume
                    train(run, text.replace("resume: true", "resume: false"), driver, behavior, 1)
                rollouts = 2 if kind == "assist" else 1  # its first only measures the scene
                steps = rollouts * max(settings["hyperparameters"]["buffer_size"] + AGENTS, 10 * AGENTS)
                train(run, text, driver, behavior, steps)
                print(f"{path.stem}, {kind}, {driver}: {outcome(run, kind)}", flush=True)


@app.command()
def demos(folder: Path, only: str = "") -> None:
    for path in sorted(folder.resolve().glob(f"{only}*.demo")):
        with tempfile.TemporaryDirectory() as scratch:
            run, spec = Path(scratch), read_demo(path).spec
            given = {"demo_path": str(path), "cloned_actions": list(range(spec.action_size))}
            config = write_config(run / "config.yaml", spec.behavior, given, trainer_type="split_ppo")
            (trainer := forked(main, run, "train", config, "--seed=1")).join()
            if trainer.exitcode or Model.load(next(run.glob("*/*/*.onnx"))).problems:
                print(f"{path.stem}: FAILED\n{(run / 'log').read_text()[-1500:]}", flush=True)
                continue
            facts = read_json(next(run.rglob("summary.json")))
            scores = ["constant" if s["constant"] else f"{s['score']:.2f}" for s in facts["cloned_actions"]]
            print(
                f"{path.stem}: {', '.join(scores)}; left to the player {facts['left_to_the_player']}",
                flush=True,
            )


if __name__ == "__main__":
    torch.set_num_threads(1)
    app()
