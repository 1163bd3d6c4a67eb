"""One run suffers each fault in turn, is resumed after each, and must end as well as any other."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from helpers import SCRIPTS, cli, copilot, trainer, wait_for, write_build, write_config
from toy import Puck, Slider, arrivals, slide

from steadyhand.assist.trial import Arm
from steadyhand.bridge.contract import Model
from steadyhand.bridge.wire import free_port
from steadyhand.errors import InputError
from steadyhand.people.flawed import Flawed
from steadyhand.people.person import Idle
from steadyhand.scenes import find_scene
from steadyhand.training import checkpoints
from steadyhand.training.evaluation import Exported
from steadyhand.training.run import Run
from steadyhand_trainers.config import make_driver, read_config, read_options

DEMOS = Path(__file__).parents[1] / "demos"
DRIVERS = {"mlagents-learn": ["mlagents-learn"], "train": ["steadyhand", "train"]}
QUICK = {"goal_indices": [2], "batch_size": 128}
PPO = {
    "trainer_type": "split_ppo",
    "hyperparameters": {"batch_size": 256, "buffer_size": 1024, "learning_rate": 3e-3},
    "network_settings": {"hidden_units": 32},
}
WALKING = {
    "trainer_type": "travel_time_irl",
    "hyperparameters": {"demo_path": str(DEMOS / "wayfinding_stroller.demo")},
}
ALWAYS = [("split_ppo", "mlagents-learn"), ("inverse_soft_q", "train")]

# Runs a command, and kills it when half of its second checkpoint is on the disk.
DIE_IN_MID_SAVE = """
import os, runpy, sys
def fsync(file, real=os.fsync):
    name = os.readlink(f"/proc/self/fd/{file}")
    if ".checkpoint.pt." in name and os.path.exists(os.path.dirname(name) + "/checkpoint.pt"):
        os.ftruncate(file, os.fstat(file).st_size // 2)
        os.kill(os.getpid(), 9)
    real(file)
os.fsync, sys.argv = fsync, sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
# Runs a command with `results` on a file system of its own, which fills up once the trainer has loaded.
ON_A_FULL_DISK = """
cp -r results kept && mount -t tmpfs -o size=32m none results && cp -r kept/. results && rm -r kept || exit 99
{ "$@" 2>&1; echo $? >code; } | while IFS= read -r line; do
  echo "$line"; case $line in *Loaded*) cat /dev/zero >results/filler 2>/dev/null;; esac
done
rm results/filler; cp -r results kept; umount results; rm -r results; mv kept results; exit $(cat code)
"""


def settings_of(kind, puck_demo):
    """The behavior, its scene as source, and its settings."""
    return {
        "inverse_soft_q": (
            "Puck",
            "[Puck(64)]",
            trainer({"demo_path": puck_demo, "steps_per_update": 20, **QUICK}, max_steps=30_000),
        ),
        "copilot": (
            "Puck",
            "[Puck(256)]",
            copilot(250_000, pilot="noisy:p=0.75", steps_per_update=120, **QUICK),  # for a trial of some size
        ),
        "split_ppo": ("Puck", "[Puck(128)]", PPO | {"max_steps": 40_000}),
        "travel_time_irl": (
            "Wayfinding",
            "[Simulation(find_scene('wayfinding'), 16)]",
            WALKING | {"max_steps": 20_000},
        ),
    }[kind]


def does_its_job(kind, model):
    if kind == "travel_time_irl":
        return (
            cli("evaluate", model, "--scene=wayfinding", "--episodes=40", "--json")["assisted"]["success"]
            > 0.9
        )
    arm = Arm(
        "assisted", Exported(Model.load(model), Puck().spec, "the toy"), 1.0 if kind == "split_ppo" else 0.5
    )
    if kind == "copilot":
        clumsy = Flawed(Slider(), Puck().spec, noise=0.75)
        return slide(clumsy, arm, 500).mean > slide(clumsy, None, 500).mean + 0.1
    return arrivals(slide(Idle(2) if kind == "split_ppo" else Slider(backwards=True), arm, seed=9)) > 0.9


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc and mounts a file system")
@pytest.mark.parametrize(
    ("kind", "driver"),
    [
        pytest.param(kind, driver, marks=() if (kind, driver) in ALWAYS else pytest.mark.exhaustive)
        for kind in ("inverse_soft_q", "copilot", "split_ppo", "travel_time_irl")
        for driver in DRIVERS
    ],
)
def test_a_run_survives_each_fault(tmp_path, puck_demo, request, kind, driver):
    if subprocess.run("unshare -rm true", shell=True).returncode:
        pytest.skip("this machine cannot make a mount namespace")
    behavior, stages, settings = settings_of(kind, puck_demo)
    often = {"checkpoint_interval": settings["max_steps"] // 12, "summary_freq": settings["max_steps"] // 20}
    environment = {
        "env_path": str(write_build(tmp_path, stages)),
        "max_lifetime_restarts": 0,
        "timeout_wait": 20,
    }
    config = write_config(tmp_path, {behavior: settings | often}, env_settings=environment)
    folder = tmp_path / "results" / "run" / behavior
    model, (program, *command) = folder.with_suffix(".onnx"), DRIVERS[driver]

    def launch(*wrapper, flags=("--resume",)):
        arguments = [
            SCRIPTS / program,
            *command,
            config,
            "--run-id=run",
            "--seed=3",
            "--base-port",
            free_port(),
        ]
        with (tmp_path / "log").open("w") as log:
            process = subprocess.Popen(
                [*wrapper, *map(str, arguments), *flags],
                cwd=tmp_path,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        request.addfinalizer(lambda: kill_group(process))
        return process

    def ended(process):
        code = process.wait(timeout=300)
        kill_group(process)  # mlagents-learn's workers outlive a SIGKILL
        assert not Model.load(model).problems
        assert all(checkpoints.load(path, {}) for path in checkpoints.numbered(folder))
        return code, (tmp_path / "log").read_text(), step()

    def step():
        return checkpoints.load(folder / checkpoints.LATEST, {})["step"]

    code, _, first = ended(launch(sys.executable, "-c", DIE_IN_MID_SAVE, flags=()))
    assert code == -signal.SIGKILL and list(folder.glob(".*.partial"))
    assert kind == "split_ppo" or not does_its_job(kind, model)

    process = launch()
    wait_for(lambda: step() > 3 * first, process)
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    code, output, second = ended(process)
    assert code == 1 and f"at step {first}." in output and second < settings["max_steps"]
    assert not list(folder.glob(".*.partial"))

    before = [path.read_bytes() for path in (model, folder / checkpoints.LATEST)]
    code, output, _ = ended(launch("unshare", "-rm", "sh", "-c", ON_A_FULL_DISK, "sh"))
    assert code and "No space left" in output and (driver != "train" or "Traceback" not in output), output
    assert [path.read_bytes() for path in (model, folder / checkpoints.LATEST)] == before
    if driver == "mlagents-learn":
        (folder.parent / "run_logs" / "training_status.json").unlink(missing_ok=True)  # as the docs say

    code, output, last = ended(launch())
    assert code == 0 and f"at step {second}." in output and last > second, output
    assert does_its_job(kind, model) and (folder / "report.html").exists()


def kill_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("scene", "settings"),
    [
        ("navigation", copilot(6000, pilot="noisy", steps_per_update=200)),
        (
            "paddle3",
            PPO
            | {"max_steps": 3000, "network_settings": {"memory": {"memory_size": 8, "sequence_length": 8}}},
        ),
        ("wayfinding", WALKING | {"max_steps": 3000}),
    ],
    ids=lambda value: value["trainer_type"] if isinstance(value, dict) else value,
)
def test_the_same_seed_gives_the_same_run(tmp_path, scene, settings):
    """test_lander_training.py has inverse_soft_q's."""

    def trained(seed, name):
        cli("train", config, f"--scene={scene}", f"--run-id={name}", f"--seed={seed}", "--agents=32")
        folder = tmp_path / "results" / name / scene.capitalize()
        return [path.read_bytes() for path in (folder / checkpoints.LATEST, folder.with_suffix(".onnx"))]

    config = write_config(tmp_path, {scene.capitalize(): settings})
    assert trained(1, "a") == trained(1, "b") != trained(2, "c")


def test_nan_stops_a_run_by_name_and_is_never_saved(tmp_path, monkeypatch):
    def train(gravity, *flags, steps=3000):
        config = write_config(
            tmp_path, {"Paddle3": PPO | {"max_steps": steps}}, environment_parameters={"gravity": gravity}
        )
        cli("train", config, "--scene=paddle3", "--run-id=run", *flags)

    train(1.0)
    with pytest.raises(InputError, match="Paddle3 sent NaN or infinity in VectorSensor_size15"):
        train(float("nan"), "--resume", steps=9000)
    folder = tmp_path / "results" / "run" / "Paddle3"
    before, advance = [path.read_bytes() for path in folder.parent.rglob("*.[po]*")], Run.advance

    def diverge(run):
        run.learner.ppo.critic.head.bias.data.fill_(torch.nan)
        advance(run)

    monkeypatch.setattr(Run, "advance", diverge)
    with pytest.raises(InputError, match="NaN"):
        train(1.0, "--resume", steps=3500)
    assert [path.read_bytes() for path in folder.parent.rglob("*.[po]*")] == before


def test_a_lesson_is_saved_as_it_begins_and_a_torn_status_is_named(tmp_path, monkeypatch):
    done = {"measure": "progress", "behavior": "Paddle3", "threshold": 0.1}
    lessons = [{"name": "light", "value": 0.5, "completion_criteria": done}, {"name": "real", "value": 1.0}]
    config = write_config(
        tmp_path,
        {"Paddle3": PPO | {"max_steps": 1000}},
        environment_parameters={"gravity": {"curriculum": lessons}},
    )
    monkeypatch.setattr(Run, "save", lambda run: None)  # as if killed
    cli("train", config, "--scene=paddle3", "--run-id=run")
    status = tmp_path / "results" / "run" / "run_logs" / "training_status.json"
    assert json.loads(status.read_text())["gravity"]["lesson_num"] == 1
    status.write_text("")
    with pytest.raises(InputError, match=r"training_status\.json is torn"):
        cli("train", config, "--scene=paddle3", "--run-id=run", "--resume")


def test_of_two_runs_that_wait_with_one_id_the_second_is_refused(tmp_path):
    config = write_config(tmp_path, {"Paddle3": PPO | {"max_steps": 100}})
    waiting = make_driver(read_options(read_config(config), "", {"checkpoint_settings": {"run_id": "run"}}))
    cli("train", config, "--scene=paddle3", "--run-id=run")
    with pytest.raises(InputError, match="Another run has taken"):
        waiting.train(find_scene("paddle3"), None, 0, "")
