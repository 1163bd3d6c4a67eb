"""Navigation, with the people's own planner in place of a value that would take a minute to train."""

import json

import pytest
import torch
from helpers import cli, trainer, write_config

from steadyhand.beliefs import online, value_learner
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import Candidate
from steadyhand.errors import InputError
from steadyhand.people import planner
from steadyhand.scenes import find_scene

NAVIGATION = find_scene("navigation")


@pytest.fixture
def train(tmp_path, monkeypatch):
    start = value_learner.ValueLearner.__init__

    def with_the_planner(learner, *arguments):
        start(learner, *arguments)
        learner.value.load_state_dict(planner.shipped_planner("navigation").state_dict())
        learner.trained = learner.trainer.calibrated = True

    monkeypatch.setattr(value_learner.ValueLearner, "__init__", with_the_planner)

    def run(*flags, **hyperparameters):
        network = {"hidden_units": planner.HIDDEN, "num_layers": planner.LAYERS}
        settings = trainer({"scene": "navigation", **hyperparameters}, network_settings=network)
        config = write_config(tmp_path, {"Navigation": settings})
        cli("train", config, "--scene=navigation", "--run-id=run", "--seed=0", *flags)
        return tmp_path / "results" / "run" / "Navigation"

    return run


def evaluate(folder, person):
    model = folder.with_suffix(".onnx")
    return cli("evaluate", model, "--scene=navigation", "--person", person, "--episodes=40", "--json")


@pytest.mark.parametrize(
    ("physics", "after"),
    [
        ((1, 1, 1), (0.54, 0.4, 0.05, -0.1)),
        ((0, 0, 0), (0.51, 0.5, 0, 0)),
        ((0.5, 0.25, 1), (0.52, 0.45, 0.02, -0.025)),
    ],
)
def test_each_share_scales_its_own_term(physics, after):
    x = torch.tensor([0.5, 0.5, 0.04, -0.1, 0.25, 0.75])
    moved = NAVIGATION.move(x, torch.tensor([2.0]), torch.tensor(physics, dtype=torch.float32))
    assert moved.tolist() == pytest.approx([*after, 0.25, 0.75])


def test_a_person_who_ignores_inertia_is_understood_and_helped(train, tmp_path):
    cli("record", "navigation", "--person=misguided", "--episodes=60", "--out", tmp_path / "me.demo")
    folder = train(demo_path=tmp_path / "me.demo")
    belief = json.loads((folder / "belief.json").read_text())
    assert belief["coasting"]["estimate"] < 0.05 and belief["coasting"]["high"] < 0.3
    # A velocity that moves nothing may decay at any rate.
    assert belief["momentum"]["high"] > 0.4 and "do not pin down" in (folder / "report.html").read_text()
    figures = evaluate(folder, "direct")
    assert figures["alone"]["success"] < 0.3 and figures["assisted"]["success"] >= 0.95
    with pytest.raises(InputError, match="not trained with calibrate: online"):
        train("--resume", calibrate="online")


def test_one_model_with_no_recordings_helps_only_those_who_need_it(train, monkeypatch):
    for name, less in {"SITUATIONS": 6000, "UPDATES": 600}.items():
        monkeypatch.setattr(online, name, less)
    folder = train(calibrate="online")
    misguided, expert, idle = (evaluate(folder, person) for person in ("direct", "expert", "none"))
    assert misguided["alone"]["success"] < 0.3 and misguided["assisted"]["success"] > 0.8
    assert expert["assisted"]["success"] >= 0.95 and expert["assisted"]["override"] < 0.1
    assert idle["assisted"]["success"] < 0.3  # the goal is the person's to tell
    assert "How soon it is sure" in (folder / "report.html").read_text()
    assert not (folder / "belief.json").exists()


def test_the_input_stands_when_every_action_ends_the_same_way():
    assistant = Candidate("goal", 0.3).build(
        list(range(7)), planner.shipped_planner("navigation"), Belief.real(3)
    )
    doomed = torch.tensor([0.99, 0.5, 0.05, 0.0, 0.0, 0.5, 1.0]).repeat(200, 1)
    doomed[:, 1], doomed[:, 4] = torch.linspace(0.1, 0.9, 200), torch.arange(200) % 5
    assert torch.equal(assistant(doomed, torch.ones(200, 5), torch.zeros(200, 49))[0], doomed[:, 4:5])


def test_online_calibration_refuses_recordings_that_it_would_ignore(train):
    with pytest.raises(InputError, match="cannot honour demo_path together with calibrate: online"):
        train(calibrate="online", demo_path="me.demo")
