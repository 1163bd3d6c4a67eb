"""split_ppo through the commands, judged by its exported models."""

import json

import numpy as np
import pytest
import torch
from helpers import cli, finish, random_recording, start, write_build, write_config
from toy import Cue, Puck, Slider, arrivals, slide

from steadyhand.assist.trial import Arm, Trial
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.demonstrations import as_recording
from steadyhand.bridge.export import export
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.wire import free_port
from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.stream import play_out
from steadyhand.errors import InputError
from steadyhand.nn.settings import NetworkSettings
from steadyhand.people.person import Idle
from steadyhand.split.learner import SplitPPO
from steadyhand.split.settings import Settings
from steadyhand.training.evaluation import Exported

QUICK = {"batch_size": 256, "buffer_size": 1024, "learning_rate": 3e-3}


def split(max_steps, network=None, **hyperparameters):
    return {
        "trainer_type": "split_ppo",
        "hyperparameters": QUICK | {k: str(v) if k == "demo_path" else v for k, v in hyperparameters.items()},
        "network_settings": {"hidden_units": 32} | (network or {}),
        "max_steps": max_steps,
    }


def exported(path, vector_env, assistance=1.0):
    return Arm("model", Exported(Model.load(path), vector_env.spec, "the toy"), assistance)


@pytest.fixture(scope="module")
def good_demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("good") / "slider.demo"
    write_demo(path, as_recording(slide(Slider(), episodes=80, pilot=False).shown, Puck(pilot=False).spec))
    return path


@pytest.fixture(scope="module")
def paddle_demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("paddle") / "juggler.demo"
    cli("record", "paddle", "--episodes=8", "--longest=150", "--out", path)
    return path


def test_mlagents_learn_trains_mixed_actions_beside_a_clone(tmp_path, good_demo):
    behaviors = {"Puck": split(30_000, demo_path=good_demo, cloned_actions=[0]), "Plain": split(30_000)}
    build = write_build(tmp_path, "[Puck(64), Puck(64, 'Plain', pilot=False)]")
    config, flags = (
        write_config(tmp_path, behaviors),
        ("--run-id=run", "--seed=1", "--base-port", free_port()),
    )
    finish(start("mlagents-learn", config, "--env", build, *flags))
    assert int(next(tmp_path.glob("served-*")).read_text().split()[2]) == 0  # no masked move was made
    run, idle = tmp_path / "results" / "run", Idle(2)
    assert arrivals(slide(idle)) < 0.2
    assert arrivals(slide(idle, exported(run / "Plain.onnx", Puck(pilot=False)), pilot=False)) > 0.8
    assert arrivals(slide(idle, exported(run / "Puck.onnx", Puck()))) > 0.9
    # At 0.5 the cloned stick is the person's, so it matters who they are.
    shared = exported(run / "Puck.onnx", Puck(), 0.5)
    assert arrivals(slide(Slider(), shared)) > 0.9 > 0.3 > arrivals(slide(Slider(backwards=True), shared))
    assert slide(Slider(), exported(run / "Puck.onnx", Puck(), 0.0)).override == 0


@pytest.mark.parametrize("memory", [None, {"memory_size": 16, "sequence_length": 8}], ids=["plain", "lstm"])
def test_cloning_every_axis_needs_no_scene_and_learns_from_actions(tmp_path, good_demo, memory):
    shuffled = read_demo(good_demo)
    rows = np.flatnonzero(~shuffled.last)
    shuffled.actions[rows] = shuffled.actions[np.random.default_rng(0).permutation(rows)]
    write_demo(tmp_path / "shuffled.demo", shuffled)
    behaviors = {
        name: split(1000, {"memory": memory}, demo_path=demo, cloned_actions=[0, 1])
        for name, demo in [("Good", good_demo), ("Shuffled", tmp_path / "shuffled.demo")]
    }
    cli("train", write_config(tmp_path, behaviors), "--run-id=run", "--seed=1")
    run = tmp_path / "results" / "run"
    good, bad = (json.loads((run / name / "summary.json").read_text()) for name in behaviors)
    assert min(row["score"] for row in good["cloned_actions"]) > 0.6 and bad["unexplained"] == [0, 1]
    good, bad = (arrivals(slide(Idle(2), exported(run / f"{name}.onnx", Puck()))) for name in behaviors)
    assert good > 0.9 and bad < 0.4


@pytest.mark.parametrize(("memory_size", "least", "most"), [(16, 0.95, 1), (0, 0, 0.65)])
def test_a_cue_is_remembered_with_an_lstm_and_not_without(memory_size, least, most):
    vector_env = Cue()
    settings = Settings(NetworkSettings(16, 1, memory_size, sequence_length=8), max_steps=30_000, **QUICK)
    learner = SplitPPO(settings, vector_env.spec, [0, 1], None, seed=0)
    play_out(vector_env, learner, 0, learner.learn)
    model = Model(export(learner.policy(), vector_env.spec, np.ones((4, 3, 2), np.float32)), "the export")
    zeros = np.zeros((1, 2), np.float32), np.ones((1, 2)), np.zeros((1, memory_size), np.float32)
    assert not model(*zeros)[1].any()  # what Unity runs between episodes leaves nothing behind
    trial = Trial(
        vector_env.spec, [0, 1], Idle(1), [Arm("model", Exported(model, vector_env.spec, "the cue"))], 400, 0
    )
    play_out(vector_env, trial, 1)
    assert least <= trial.scores()[0].mean <= most


def test_three_axes_then_the_cloned_ones_and_the_same_seed_repeats(tmp_path, paddle_demo):
    def train(run_id, scene, settings, *flags):
        config = write_config(tmp_path, {scene.capitalize(): settings})
        cli("train", config, "--run-id", run_id, "--scene", scene, "--seed=4", *flags)
        return tmp_path / "results" / run_id / scene.capitalize() / "checkpoint.pt"

    def state(path):
        return torch.load(path, weights_only=True)["state"]

    first = train("first", "paddle3", split(3000))
    assert first.read_bytes() == train("again", "paddle3", split(3000)).read_bytes()
    cloning = split(0, demo_path=paddle_demo, cloned_actions=[3, 4]) | {"init_path": str(first)}
    added = state(train("added", "paddle", cloning))
    torch.testing.assert_close(added["ppo"]["actor"], state(first)["ppo"]["actor"])
    assert added["ppo"]["actor"]["axes.log_spread"].shape == (3,) and len(added["scores"]) == 2
    assert (
        state(train("first", "paddle3", split(5000), "--resume"))["history"][:2]
        == state(first)["history"][:2]
    )
    assert state(first)["step"] >= 5000
    with pytest.raises(InputError, match="continuous actions for PPO = 3, but this run has 5"):
        train("wrong", "paddle", split(3000) | {"init_path": str(first)})


@pytest.mark.parametrize(
    ("settings", "flags", "cause"),
    [
        ({"cloned_actions": [5], "demo_path": True}, [], "Count from 0 to 4"),
        ({"cloned_actions": [3]}, [], "demo_path is missing"),
        ({"demo_path": True}, [], "needs cloned_actions"),
        ({"batch_size": 4096}, [], "batch_size is 4096"),
        ({}, ["--torch-device=cuda:99"], "no device cuda:99"),
    ],
)
def test_bad_settings_are_named(tmp_path, paddle_demo, settings, flags, cause):
    settings = settings | ({"demo_path": paddle_demo} if "demo_path" in settings else {})
    with pytest.raises(InputError, match=cause):
        cli("train", write_config(tmp_path, {"Paddle": split(1000, **settings)}), "--scene=paddle", *flags)
    assert not (tmp_path / "results").exists()


def test_names_stay_text_in_the_report(tmp_path):
    spec, demo = Spec("<i>$x^$", (Sensor("<script>", (3,)),), continuous=1), tmp_path / "<b>$x^$&.demo"
    write_demo(demo, random_recording(spec))
    cli("train", write_config(tmp_path, {spec.behavior: split(0, demo_path=demo, cloned_actions=[0])}))
    page = next(tmp_path.rglob("report.html")).read_text()
    assert "&lt;b&gt;$x^$&amp;.demo" in page and not any(tag in page for tag in ("<i>", "<b>", "<script>"))
