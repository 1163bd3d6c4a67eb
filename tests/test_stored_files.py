"""What the release of format version 1 stored still opens whole, and its documented imports still work."""

import json
import shutil
from collections import deque
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from mlagents.trainers.stats import StatsReporter
from toy import Puck, Slider, Steered

from steadyhand import paths
from steadyhand.copilot.settings import Settings
from steadyhand.scenes import find_scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.training.pilots import believer, learned_expert
from steadyhand.training.run import Run
from steadyhand.tuning.state import SweepState
from steadyhand.tuning.sweep import read_sweep
from steadyhand_trainers.config import make_driver, read_options

STORED = Path(__file__).with_name("stored")
RUNS = ("known", "learned", "online", "table", "bayes", "lstm", "live", "split", "walk")


@pytest.fixture(autouse=True)
def from_the_repository(monkeypatch):
    monkeypatch.chdir(STORED.parents[1])  # the configs name demos/
    monkeypatch.setattr(StatsReporter, "writers", [])


def opened(name, folder, more_steps=0, **flags):
    """The stored run, taken up from a copy in `folder`, and its scene."""
    shutil.copytree(STORED / name, folder / name)
    config = yaml.safe_load((STORED / name / "config.yaml").read_text())
    ((behavior, settings),) = config["behaviors"].items()
    settings["max_steps"] = settings.get("max_steps", 0) + more_steps or 1000
    flags = {"run_id": name, "results_dir": str(folder), "resume": True} | flags
    plan = make_driver(read_options(config, name, {"checkpoint_settings": flags})).plans[behavior]
    if behavior == "Puck":
        scene = Steered(Slider(), 16) if name == "live" else Puck(128)
    else:
        scene = Simulation(find_scene(behavior), 128)
    return Run(plan, scene.spec, StatsReporter(behavior), deque()), scene


def stored_state(name):
    return torch.load(next((STORED / name).glob("*/checkpoint.pt")), weights_only=True)["state"]


@pytest.mark.parametrize("name", [name for name in RUNS if name != "walk"])
def test_a_checkpoint_answers_as_its_model_did(name, tmp_path):
    run, scene = opened(name, tmp_path, inference=True)
    policy, then = run.job.policy(), np.load(STORED / name / "outputs.npz")
    memory, masks = torch.zeros(8, policy.memory_size), torch.ones(8, sum(scene.spec.branches))
    with torch.no_grad():
        for observations, actions in zip(then["observations"], then["actions"], strict=True):
            answer, memory = policy(torch.from_numpy(observations[:, policy.columns]), masks, memory)
            np.testing.assert_allclose(answer, actions, atol=1e-4)
    np.testing.assert_allclose(memory, then["memory"], atol=1e-4)


def test_a_walker_which_answers_at_random_is_fitted_as_it_was(tmp_path):
    now = json.loads(opened("walk", tmp_path, inference=True)[0].job.results().files["summary.json"])
    then = json.loads((STORED / "walk" / "Wayfinding" / "summary.json").read_text())
    assert now.keys() >= then.keys() and now["heldout_nll"] == pytest.approx(then["heldout_nll"], abs=1e-3)


@pytest.mark.parametrize("name", [name for name in RUNS if name != "table"])  # a table is fitted at once
def test_a_run_resumes_from_its_step(name, tmp_path):
    run, scene = opened(name, tmp_path, more_steps=50_000)
    began, steps = stored_state(name)["step"], scene.reset(0)
    assert run.step == began
    for _ in range(20):
        steps = scene.step(run.stream.step(steps))
        run.advance()
    assert run.learner.state()["step"] > began + 100
    run.folder.release()


@pytest.mark.parametrize("name", ["known", "learned"])
def test_a_fitted_belief_can_play(name):
    spec = find_scene("navigation").spec
    person = believer(STORED / name / "Navigation" / "belief.json", Settings(), spec)
    torch.testing.assert_close(person.physics, stored_state(name)["belief"]["theta"][:-2].exp())
    x = torch.rand(64, len(spec.situation_columns()))
    assert len(person.decide(x, torch.ones(64, sum(spec.branches)), torch.Generator()).unique()) > 1


def test_evaluate_finds_a_copilots_expert():
    expert, columns = learned_expert(STORED / "bayes" / "Puck.onnx", Puck().spec)
    actions = expert.decide(2 * torch.rand(64, 3) - 1, torch.ones(64, 3), torch.Generator())
    assert columns == [0, 1, 2] and len(actions.unique(dim=0)) > 1


def test_a_sweep_keeps_its_trials_and_its_best_config(tmp_path):
    shutil.copy(STORED / "sweep" / "sweep.json", tmp_path)
    state = SweepState(tmp_path, read_sweep(STORED / "sweep" / "config.yaml", None, None))
    state.load()
    state.save()
    for name in ("sweep.json", "ranking.csv", "best.yaml"):
        assert (tmp_path / name).read_text() == (STORED / "sweep" / name).read_text()


def test_a_path_model_predicts_what_it_did():
    model = paths.PathModel.load(STORED / "paths" / "island.npz")
    trip, then = (
        paths.predict(model, (8, 15), (32, 15), 50, routes=3),
        np.load(STORED / "paths" / "outputs.npz"),
    )
    assert model.facts == json.loads(then["facts"].item())
    np.testing.assert_allclose(trip.heat_map().to_numpy(float), then["heat_map"], atol=1e-5)


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("paths", "fit predict fill read_tracks PathModel"),
        ("beliefs.rewards", "infer_rewards plan"),
        ("beliefs.tabular", "fit_belief"),
        ("people.tabular", "Problem"),
        ("people.planner", "main"),
        ("errors", "InputError"),
        ("views.path_files", "__doc__"),
    ],
)
def test_documented_imports_work(module, names):
    assert all(hasattr(import_module(f"steadyhand.{module}"), name) for name in names.split())
