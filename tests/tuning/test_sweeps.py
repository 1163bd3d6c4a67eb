"""`steadyhand tune`: on real Ray in a namespace, and its parts without Ray."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml
from helpers import cli, finish, start, write_build, write_config
from namespace import run_isolated

from steadyhand.bridge.contract import Model
from steadyhand.bridge.wire import free_port
from steadyhand.errors import InputError
from steadyhand.tuning.inputs import Inputs
from steadyhand.tuning.ranges import draw, find_ranges
from steadyhand.tuning.state import SweepState, Trial
from steadyhand.tuning.sweep import read_sweep
from steadyhand.tuning.worker import run_trial

DEMOS = Path(__file__).parents[2] / "demos"
LOOPBACK = {"0100007F", "0000000000000000FFFF00000100007F", "00000000000000000000000001000000"}
RATES = {"choice": [1e-7, 3e-3]}


@pytest.fixture(autouse=True)
def no_ray_in_this_process(monkeypatch):
    monkeypatch.setattr("steadyhand.tuning.cluster.ray_cluster", None)


def write_sweep(folder, behavior, tune, steps=20_000, **hyperparameters):
    given = {"batch_size": 256, "buffer_size": 1024, "learning_rate": RATES} | hyperparameters
    settings = {"hyperparameters": given, "network_settings": {"hidden_units": 16}, "max_steps": steps}
    return write_config(folder, {behavior: {"trainer_type": "split_ppo", **settings}}, tune=tune)


def found(scenario, folder):
    run_isolated(scenario, folder)
    return json.loads((folder / "found.json").read_text())


def test_a_local_sweep_stays_on_loopback_resumes_and_finds_the_rate_that_learns(tmp_path):
    tune = {"scene": "gridworld", "seeds": [0], "metric": "return"}
    write_sweep(tmp_path, "Gridworld", tune, 40_000, num_epoch={"choice": [0, 3]})
    facts = found("killed_and_resumed", tmp_path)
    assert facts["listening"] and set(facts["listening"]) <= LOOPBACK and facts["tries_to_leave"] == 0
    assert sorted(trial["state"] for trial in facts["before"]) == ["failed", "failed", "finished", "waiting"]
    assert all(trial in facts["after"] for trial in facts["before"] if trial["state"] != "waiting")
    assert "Running 1 trials" in facts["output"] and not (tmp_path / ".ray").exists()
    with (tmp_path / "results" / "config" / "ranking.csv").open() as file:
        learned, control, failed, _ = csv.DictReader(file)
    assert facts["printed"]["trials"][0]["trial"] == int(learned["trial"])
    assert learned["hyperparameters.learning_rate"] == "0.003"
    assert float(learned["score"]) > float(control["score"]) + 1 and "num_epoch is 0" in failed["reason"]


def test_every_trial_is_accounted_for_after_a_node_is_killed(tmp_path):
    shutil.copy(DEMOS / "paddle_expert.demo", tmp_path / "person.demo")
    tune = {"scene": "paddle", "seeds": [0], "trials": 3, "episodes": 4}
    rates = {"log_uniform": ["1e-4", "1e-2"]}
    write_sweep(
        tmp_path, "Paddle", tune, 2000, demo_path="person.demo", cloned_actions=[3, 4], learning_rate=rates
    )
    facts = found("node_killed", tmp_path)
    assert sum(trial["state"] == "waiting" for trial in facts["before"]) >= 2
    assert [(trial["state"], len(trial["scores"])) for trial in facts["after"]] == [("finished", 1)] * 3

    best = tmp_path / "results" / "config" / "best.yaml"
    winner = max(facts["after"], key=lambda trial: trial["scores"])
    settings = yaml.safe_load(best.read_text())["behaviors"]["Paddle"]["hyperparameters"]
    assert settings["learning_rate"] == winner["values"]["hyperparameters.learning_rate"]
    build = write_build(tmp_path, "[Simulation(find_scene('paddle'), 64)]")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        finish(start("mlagents-learn", best, "--run-id=best", "--env", build, "--base-port", free_port()))
    assert not Model.load(tmp_path / "results" / "best" / "Paddle.onnx").problems


def test_a_trial_on_a_build_reports_halfway_and_after_each_seed(tmp_path, monkeypatch):
    config = write_sweep(tmp_path, "Puck", {"seeds": [5], "episodes": 20}, 6000)
    monkeypatch.chdir(tmp_path)
    sweep, news = read_sweep(config, None, write_build(tmp_path, "[Puck(64)]").name), []
    monkeypatch.chdir(DEMOS)  # a worker has another working folder
    trial = Trial(0, {"hyperparameters.learning_rate": 3e-3})
    run_trial(trial, sweep, Inputs(), lambda trial: news.append((trial.halfway, len(trial.scores))))
    assert [count for _, count in news] == [0, 1] and news[0][0] is not None


def test_trials_behind_the_median_stop_and_rank_below_those_that_finished(tmp_path):
    config = write_sweep(tmp_path, "Paddle", {"scene": "paddle", "trials": 6}, beta={"uniform": [0, 1]})
    sweep_state = SweepState(tmp_path / "sweep", read_sweep(config, None, None))

    def enter(number, halfway, *scores):
        return sweep_state.enter(
            Trial(number, sweep_state.trials[number].values, halfway=halfway, scores=list(scores))
        )

    assert not any(enter(number, 5.0 - number, 3.0 - number) for number in range(3))
    assert enter(3, 3.9) and not enter(4, 4.1) and enter(4, 4.1, 1.9) and enter(2, 3.0, 1.0, 1.0)
    again = SweepState(sweep_state.folder, sweep_state.sweep)
    again.load()
    assert [trial.number for trial in again.ranked()] == [2, 4, 3, 0, 1, 5]
    changed = read_sweep(write_sweep(tmp_path, "Paddle", {"scene": "paddle"}), None, None)
    with pytest.raises(InputError, match="has changed since"):
        SweepState(sweep_state.folder, changed).load()
    with pytest.raises(InputError, match="already exists"):
        cli("tune", config, "--run-id=sweep", "--results-dir", tmp_path)


def test_draws_cover_their_ranges_and_more_of_them_begin_the_same():
    ranges = list(find_ranges({"a": {"b": {"log_uniform": [1e-4, 1]}}, "c": {"integer": [1, 4]}, "d": [1]}))
    drawn = draw(ranges, 16)
    assert draw(ranges, 32)[:16] == drawn
    assert sorted(values["c"] for values in drawn) == sorted([1, 2, 3, 4] * 4)
    assert sum(values["a.b"] < 1e-2 for values in drawn) == 8
    assert len(draw(ranges[1:], 16)) == 4
    narrow = {
        values["gamma"] for values in draw(list(find_ranges({"gamma": {"uniform": [0.999, 0.9999]}})), 16)
    }
    assert len(narrow) == 16 and 0.999 <= min(narrow) < max(narrow) <= 0.9999


def test_every_kind_of_file_travels(tmp_path):
    run = tmp_path / "me" / "Lander"
    run.mkdir(parents=True)
    for name in ("belief.json", "checkpoint.pt"):
        (run / name).write_text(name)
    given = {"pilot": ["laggy", str(DEMOS)], "belief": str(run.parent), "goal_inference": "lstm"}
    settings, inputs = {"hyperparameters": given, "init_path": str(run / "checkpoint.pt")}, Inputs()
    inputs.pack("Lander", settings, str(DEMOS / "lander_misguided.demo"))
    inputs.unpack(there := tmp_path / "worker")
    moved = inputs.moved(settings, there)
    laggy, folder = moved["hyperparameters"]["pilot"]
    assert laggy == "laggy" and len(list(Path(folder).glob("*.demo"))) == len(list(DEMOS.glob("*.demo")))
    assert Path(moved["init_path"]).relative_to(there).name == Path(moved["init_path"]).read_text()
    assert (there / Path(moved["hyperparameters"]["belief"]).relative_to(there) / "belief.json").exists()


@pytest.mark.parametrize(
    ("tune", "hyperparameters", "cause"),
    [
        ({"scene": None}, {}, "either a build with --env"),
        ({"seeds": 3}, {}, r"such as \[0, 1, 2\]"),
        ({"trials": 5000}, {}, "1 to 1000"),
        ({"metric": "joy"}, {}, "return and success and bounces"),
        ({"person": "sleepy"}, {}, "no person named 'sleepy'"),
        ({"trails": 2}, {}, "no setting trails"),
        ({}, {"learning_rate": 0.1}, "Nothing is searched"),
        ({}, {"beta": {"uniform": [1, 0]}}, "the lower end"),
        ({}, {"beta": {"log_uniform": [0, 1]}}, "above 0"),
        ({}, {"betta": 1}, "No trial .* finished"),
        ({}, {"demo_path": "nowhere.demo", "cloned_actions": [3]}, "nowhere.demo could not be read"),
    ],
)
def test_a_wrong_sweep_is_refused_before_ray_starts(tmp_path, tune, hyperparameters, cause):
    with pytest.raises(InputError, match=cause):
        cli("tune", write_sweep(tmp_path, "Paddle", {"scene": "paddle"} | tune, **hyperparameters))
    assert not (tmp_path / "results").exists()
