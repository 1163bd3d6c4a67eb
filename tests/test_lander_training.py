"""The main job on the lander. One short run through mlagents-learn serves as everyone's value."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import MISGUIDED, cli, copilot, trainer, write_config
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.recorder import write_demo
from steadyhand.errors import InputError


def evaluate(run, person):
    return cli("evaluate", run / "Lander.onnx", "--scene", "lander", "--person", person, "--json")


def findings(run):
    return (json.loads((run / "Lander" / name).read_text()) for name in ("belief.json", "summary.json"))


@pytest.fixture
def refit(lander_run, tmp_path):
    """`steadyhand train`, starting from the checkpoint that mlagents-learn wrote."""

    def train(demo, *flags, sections=None, **hyperparameters):
        shutil.copytree(lander_run, tmp_path / "results" / "first", dirs_exist_ok=True)
        settings = trainer({"demo_path": demo, "scene": "lander", **hyperparameters})
        config = write_config(tmp_path, {"Lander": settings}, **sections or {})
        cli("train", config, "--run-id=new", "--scene=lander", "--initialize-from=first", "--seed=0", *flags)
        return tmp_path / "results" / "new"

    return train


def test_assistant_lands_a_person_who_crashes_alone(lander_run):
    figures = evaluate(lander_run, MISGUIDED)
    assert figures["alone"]["success"] <= 0.4 and figures["assisted"]["success"] >= 0.85
    assert evaluate(lander_run, "none")["assisted"]["success"] < 0.4  # the pad is the person's to tell


def test_belief_report_and_statistics(lander_run):
    belief, summary = findings(lander_run)
    assert belief["gravity"]["high"] < 1 < belief["side_power"]["low"]
    assert belief["gravity"]["estimate"] == pytest.approx(0.4, rel=0.35)
    assert {"alone", "next_state", "goal, tolerance 0.3"} < summary["trial"].keys() and not summary["loose"]
    page = (lander_run / "Lander" / "report.html").read_text()
    assert page.count("<svg") >= 3 and "<script" not in page and 'href="http' not in page
    tags = EventAccumulator(str(lander_run / "Lander")).Reload().Tags()["scalars"]
    assert {"Environment/Cumulative Reward", "Losses/Value Loss"} < set(tags)
    assert cli("inspect", lander_run / "Lander.onnx", "--json")["unity_accepts"]


def test_shuffled_actions_give_no_assistant(refit, lander_demo, tmp_path):
    recording = read_demo(lander_demo)
    actions = recording.actions.copy()
    actions[~recording.last] = np.random.default_rng(0).permutation(actions[~recording.last])
    write_demo(tmp_path / "shuffled.demo", replace(recording, actions=actions))
    run = refit(tmp_path / "shuffled.demo")
    _, summary = findings(run)
    assert not summary["assists"] and not summary["misjudged"]
    assert evaluate(run, MISGUIDED)["assisted"]["override"] == 0


def test_a_fit_that_runs_into_a_corner_claims_nothing(refit, tmp_path):
    """This person thinks that the engine cannot hold them up, and drifts until the time is out."""
    physics = {"gravity": 1.92, "main_power": 0.9, "side_power": 1.64, "game_speed": 1.51}
    person = "misguided:" + ",".join(f"{name}={value}" for name, value in physics.items())
    cli("record", "lander", "--person", person, "--episodes=8", "--out", tmp_path / "adrift.demo")
    run = refit(tmp_path / "adrift.demo", transfer="next_state")
    belief, summary = findings(run)
    assert all(belief[name]["low"] < value < belief[name]["high"] for name, value in physics.items()), belief
    assert summary["loose"].keys() == physics.keys()
    assert "do not pin this down" in (run / "Lander" / "report.html").read_text()


def test_a_person_who_needs_no_help_is_left_alone(refit, tmp_path):
    cli("record", "lander", "--person", "expert", "--out", tmp_path / "<b>&.demo")
    run = refit(tmp_path / "<b>&.demo")
    _, summary = findings(run)
    assert not summary["assists"] and not summary["misjudged"]
    assert evaluate(run, "expert")["assisted"]["override"] == 0
    assert "&lt;b&gt;&amp;.demo" in (run / "Lander" / "report.html").read_text()


def test_a_late_person_who_plans_another_way_is_helped(refit, tmp_path):
    person = "late:gravity=0.6,main_power=1.3"
    cli("record", "lander", "--person", person, "--episodes=40", "--out", tmp_path / "late.demo")
    figures = evaluate(refit(tmp_path / "late.demo"), person)
    assert figures["assisted"]["success"] > figures["alone"]["success"] + 0.3


def test_assisted_play_teaches_the_same_belief(refit, lander_run, tmp_path):
    demo = tmp_path / "assisted.demo"
    cli(
        "record",
        "lander",
        "--person",
        f"{MISGUIDED},delay=3",
        "--model",
        lander_run / "Lander.onnx",
        "--episodes=40",
        "--out",
        demo,
    )
    belief, _ = findings(refit(demo, transfer="next_state"))
    assert belief["gravity"]["high"] < 1 and belief["delay"]["estimate"] in (2, 3, 4)


def test_penalty_method_moves_the_belief_the_right_way(refit, lander_demo):
    belief, _ = findings(refit(lander_demo, method="penalty", penalty_updates=3000, transfer="next_state"))
    assert belief["gravity"]["estimate"] < 0.8 * belief["main_power"]["estimate"]


def test_same_seed_same_model_and_no_overwriting(refit, lander_demo):
    first = (refit(lander_demo) / "Lander.onnx").read_bytes()
    with pytest.raises(InputError, match="--force"):
        refit(lander_demo)
    assert (refit(lander_demo, "--force") / "Lander.onnx").read_bytes() == first


def test_a_scene_with_other_physics_is_not_taken_for_the_bundled_one(refit, lander_demo):
    with pytest.raises(InputError, match="does not move as the bundled lander"):
        refit(lander_demo, sections={"environment_parameters": {"gravity": 1.3}})


def test_a_belief_from_inverse_soft_q_becomes_a_copilots_pilot(lander_run, tmp_path):
    config = write_config(
        tmp_path,
        {"Lander": copilot(12_000, belief=str(lander_run), goal_inference="none", steps_per_update=200)},
    )
    cli("train", config, "--scene=lander", "--agents=64", "--run-id=run")
    folder = tmp_path / "results" / "run"
    assert torch.load(folder / "Lander" / "checkpoint.pt")["state"]["pilots"] == ["believer", "expert"]
