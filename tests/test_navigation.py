"""Navigation. One short run trains the value that every test starts from."""

import json

import pytest
import torch
from helpers import cli, trainer, write_config

from steadyhand.beliefs import online
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.choice import Candidate
from steadyhand.errors import InputError
from steadyhand.people import planner
from steadyhand.scenes import find_scene

NAVIGATION = find_scene("navigation")


def run(folder, flags, hyperparameters, **others):
    config = write_config(
        folder, {"Navigation": trainer({"scene": "navigation", **hyperparameters}, **others)}
    )
    cli("train", config, "--scene=navigation", "--run-id=run", "--seed=0", *flags)
    return folder / "results" / "run" / "Navigation"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("navigation")
    cli("record", "navigation", "--person=misguided", "--episodes=60", "--out", folder / "me.demo")
    return run(folder, (), {"demo_path": folder / "me.demo"}, max_steps=3500)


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


def test_a_person_who_ignores_inertia_is_understood_and_helped(first_run):
    folder = first_run
    belief = json.loads((folder / "belief.json").read_text())
    assert belief["coasting"]["estimate"] < 0.05 and belief["coasting"]["high"] < 0.3
    # A velocity that moves nothing may decay at any rate.
    assert belief["momentum"]["high"] > 0.4 and "do not pin down" in (folder / "report.html").read_text()
    figures = evaluate(folder, "direct")
    assert figures["alone"]["success"] < 0.3 and figures["assisted"]["success"] >= 0.95
    with pytest.raises(InputError, match="not trained with calibrate: online"):
        run(folder.parents[2], ["--resume"], {"calibrate": "online"})


def test_one_model_with_no_recordings_helps_only_those_who_need_it(first_run, tmp_path, monkeypatch):
    for name, less in {"STATES": 6000, "UPDATES": 600}.items():
        monkeypatch.setattr(online, name, less)
    folder = run(tmp_path, (), {"calibrate": "online"}, init_path=str(first_run / "checkpoint.pt"))
    misguided, expert, idle = (evaluate(folder, person) for person in ("direct", "expert", "none"))
    assert misguided["alone"]["success"] < 0.3 and misguided["assisted"]["success"] > 0.8
    assert expert["assisted"]["success"] >= 0.95
    assert expert["assisted"]["override"] < 0.6 * misguided["assisted"]["override"]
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


def test_online_calibration_refuses_recordings_that_it_would_ignore(tmp_path):
    with pytest.raises(InputError, match="cannot honour demo_path together with calibrate: online"):
        run(tmp_path, (), {"calibrate": "online", "demo_path": "me.demo"})
