"""Cloning and GAIL on a kart that is rewarded only at the finish, with ten laps of the decent player.

    python benchmarks/sparse_kart.py ppo [--seeds 1,2,3] [--who stock,plug-in,driver,control]
    python benchmarks/sparse_kart.py assist [--seeds 1,2,3]

`ppo` gives one config and one build to each trainer. It pauses the trainer at each checkpoint and drives the
exported model, until one finishes 90% of laps. Times run from the launch, without the pauses. `control` is
the driver with no recordings. Needs Linux.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import recordings
import torch
import typer
from assist_games import show
from commands import SCRIPTS, read_json, run, write_config
from games import kart_players
from ppo_runs import write_player

from steadyhand.bridge.contract import Model
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.wire import free_port
from steadyhand.training import checkpoints
from steadyhand.training.evaluation import evaluate_gym

GYM, AGENTS, LAPS, MARK = "games.sparse_kart:FinishOnlyKart", 16, 10, 0.9
PPO = {"batch_size": 256, "buffer_size": 2048, "learning_rate": 3e-4, "learning_rate_schedule": "constant"}
FOLDER, CHECKPOINT_INTERVAL = Path("results/sparse_kart"), 1024

app = typer.Typer()


class Reached(NamedTuple):
    steps: int
    seconds: float
    cpu_seconds: float
    laps: float  # the share that the model finished
    hits: float


def guidance(demo: Path) -> dict:
    """A weak GAIL beside the scene's reward, and cloning that fades out."""
    gail = {"strength": 0.01, "gamma": 0.99, "demo_path": str(demo)}
    return {
        "reward_signals": {"extrinsic": {"strength": 1.0, "gamma": 0.99}, "gail": gail},
        "behavioral_cloning": {"demo_path": str(demo), "strength": 0.5, "steps": 150_000},
    }


def record(path: Path, seed: int, pilot: bool) -> Path:
    def seat(envs):
        player = kart_players.decent(envs)
        player.rng = np.random.default_rng(seed)
        return player

    recording = recordings.record(GYM, "Kart", seat, LAPS, seed)
    if not pilot:
        recording.spec = recording.spec.without_pilot()
        recording.observations = recording.observations[:, : recording.spec.observation_size]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_demo(path, recording)
    return path


def drive(path: Path, seed: int) -> tuple[float, float]:
    """Laps finished and hits a lap. A stock export can draw its actions or take the likeliest: the better."""
    contents = [path.read_bytes()]
    model = onnx.load_model_from_string(contents[0])
    if any(node.op_type == "Multinomial" for node in model.graph.node):
        swap = {"discrete_actions": "deterministic_discrete_actions"}
        swap |= {new: old for old, new in swap.items()}
        for names in (names for node in model.graph.node for names in (node.input, node.output)):
            names[:] = [swap.get(name, name) for name in names]
        contents.append(model.SerializeToString())
    stats = (
        evaluate_gym(Model(content, str(path)), GYM, None, 50, 1000 + seed, 1.0)["assisted"]["stats"]
        for content in contents
    )
    return max(((some["laps"], some["hits"]) for some in stats), key=lambda both: both[0])


def family(pid: int) -> list[int]:
    """A process and all that it has started: the trainer, its workers and the build."""
    found = [pid]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += [other for child in children.read_text().split() for other in family(int(child))]
    return found


def cpu_seconds(pids: list[int]) -> float:
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(sum(map(int, some[11:15])) for some in fields) / os.sysconf("SC_CLK_TCK")


def tell(pids: list[int], message: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, message)


def latest_model(run: Path) -> tuple[int, Path]:
    """Its step is −1 until the newest checkpoint's model is written. Only stock ML-Agents numbers those."""
    step, checkpoint = max(checkpoints.steps(run / "Kart").items(), default=(-1, run))
    for model in (checkpoint.with_suffix(".onnx"), run / "Kart.onnx"):
        if model.exists() and model.stat().st_size and model.stat().st_mtime >= checkpoint.stat().st_mtime:
            return step, model
    return -1, run


def race(who: str, seed: int, folder: Path, max_steps: int) -> Reached:
    """Where the first checkpoint that reaches the mark was made or, failing that, the last."""
    run_id, demo = f"{who}-{seed}", record(folder / f"laps-{seed}.demo", seed, pilot=False)
    config = write_config(
        folder / f"{run_id}.yaml",
        "Kart",
        PPO,
        trainer_type="ppo" if who == "stock" else "split_ppo",
        network_settings={"normalize": True},
        max_steps=max_steps,
        checkpoint_interval=max_steps // 2 if who == "control" else CHECKPOINT_INTERVAL,
        keep_checkpoints=1000,
        **({} if who == "control" else guidance(demo)),
    )
    build = write_player(folder / "build", f"GymEnv(make_vector_env({GYM!r}, {AGENTS}), 'Kart', pilot=False)")
    program = (
        [SCRIPTS / "mlagents-learn"] if who in ("stock", "plug-in") else [SCRIPTS / "steadyhand", "train"]
    )
    flags = (
        "--run-id",
        run_id,
        "--results-dir",
        folder,
        "--env",
        build,
        "--seed",
        seed,
        "--base-port",
        free_port(),
    )
    shutil.rmtree(folder / run_id, ignore_errors=True)
    began, reached = time.perf_counter(), Reached(-1, 0, 0, 0, 0)
    with (folder / f"{run_id}.log").open("w") as log:
        process = subprocess.Popen([*program, config, *map(str, flags)], stdout=log, stderr=log)
    try:
        while reached.laps < MARK and reached.steps < max_steps and process.poll() is None:
            time.sleep(0.05)
            steps, model = latest_model(folder / run_id)
            if steps > reached.steps:
                tell(pids := family(process.pid), signal.SIGSTOP)
                seconds = time.perf_counter() - began
                reached = Reached(steps, seconds, cpu_seconds(pids), *drive(model, seed))
                tell(pids, signal.SIGCONT)
                began = time.perf_counter() - seconds
    finally:
        tell(family(process.pid), signal.SIGKILL)
        process.wait()
    if reached.steps < 0:
        sys.exit(Path(log.name).read_text())
    return reached


@app.command()
def ppo(
    seeds: str = "1,2,3",
    who: str = "stock,plug-in,driver,control",
    max_steps: int = 100_000,
    folder: Path = FOLDER,
) -> None:
    for name in who.split(","):
        for seed in map(int, seeds.split(",")):
            steps, seconds, cpu, laps, hits = race(name, seed, folder, max_steps)
            print(
                f"{name:8} seed {seed}: {laps:4.0%} of laps, with {hits:.1f} hits a lap, "
                f"after {steps:,} steps, {seconds:.1f} s and {cpu:.1f} CPU s",
                flush=True,
            )


@app.command()
def assist(
    seeds: str = "1,2,3", max_steps: int = 4_000_000, recordings: bool = True, folder: Path = FOLDER
) -> None:
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # where the trainer finds `games`
    for seed in map(int, seeds.split(",")):
        run_id, demo = f"assist-{seed}", record(folder / f"piloted-{seed}.demo", seed, pilot=True)
        given = guidance(demo) if recordings else {}
        config = write_config(
            folder / f"{run_id}.yaml", "Kart", {}, trainer_type="assist", max_steps=max_steps, **given
        )
        flags = "--run-id", run_id, "--results-dir", folder, "--seed", seed, "--force"
        run("steadyhand", "train", config, "--gym", GYM, *flags)
        print(f"seed {seed}:", read_json(folder / run_id / "Kart" / "summary.json")["reason"])
        model = Model.load(folder / run_id / "Kart.onnx")
        for player, episodes in {"novice": 256, "decent": 256, "hands_off": 16}.items():
            show(
                player, [evaluate_gym(model, GYM, f"games.kart_players:{player}", episodes, 1000 + seed, 0.5)]
            )


if __name__ == "__main__":
    torch.set_num_threads(1)
    app()
