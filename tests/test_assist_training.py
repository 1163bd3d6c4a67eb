"""`assist` on a toy scene that it knows nothing about, judged by its exported models on a scripted player."""

import json
from unittest.mock import patch

import numpy as np
import pytest
import torch
from helpers import cli, finish, start, write_build, write_config
from toy import Puck, Slider, arrivals, slide

from steadyhand.assist.pipeline import Assist
from steadyhand.assist.settings import Settings
from steadyhand.assist.trial import Arm
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import as_recording
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.wire import free_port
from steadyhand.core.stream import play_out
from steadyhand.errors import InputError
from steadyhand.nn.settings import NetworkSettings
from steadyhand.people.flawed import Flawed
from steadyhand.people.person import Idle
from steadyhand.training.evaluation import Exported

SPEC = Puck().spec


def late(delay=4):
    person = Slider()
    person.delay = delay
    return Flawed(person, SPEC, lag=0.6)


def assist(max_steps, **hyperparameters):
    network = {"hidden_units": 48}
    return {
        "trainer_type": "assist",
        "max_steps": max_steps,
        "hyperparameters": hyperparameters,
        "network_settings": network,
    }


def summary(run):
    return json.loads((run / "Puck" / "summary.json").read_text())


def assisted(run, assistance=0.5):
    return Arm("assisted", Exported(Model.load(run / "Puck.onnx"), SPEC, "the toy"), assistance)


def test_a_run_that_is_too_short_says_so_and_carries_on_to_a_model_that_helps(tmp_path):
    """It begins under mlagents-learn, and resumes under the batched driver."""
    demo, run, build = (
        tmp_path / "late.demo",
        tmp_path / "results" / "run",
        write_build(tmp_path, "[Puck(256)]"),
    )
    write_demo(demo, as_recording(slide(late(), episodes=60).shown, SPEC))

    def train(driver, max_steps, *flags):
        config = write_config(tmp_path, {"Puck": assist(max_steps, goal_indices=[2], demo_path=str(demo))})
        flags = "--run-id=run", "--seed=1", "--env", build, "--base-port", free_port(), *flags
        return finish(start(*driver, config, *flags))

    assert "Raise max_steps and --resume" in train(["mlagents-learn"], 3000)
    assert not summary(run)["assists"] and slide(late(), assisted(run)).override == 0

    assert "The model assists" in train(["steadyhand", "train"], 500_000, "--resume")
    served = [path.read_text().split() for path in tmp_path.glob("served-*")]
    assert served and all(int(offers) > 0 and moves == "0" for _, offers, moves in served)  # masked keys
    facts = summary(run)
    assert all(check["passed"] for check in facts["checks"].values()) and len(facts["checks"]) == 5
    assert (
        3 <= facts["recordings"]["delay"] <= 5 and "react after" in (run / "Puck" / "report.html").read_text()
    )
    alone, helped = (slide(late(), arm, episodes=400, seed=7) for arm in (None, assisted(run)))
    assert arrivals(helped) > arrivals(alone) + 0.1
    assert arrivals(slide(Slider(), assisted(run), seed=7)) > 0.95
    assert arrivals(slide(Idle(2), assisted(run), seed=7)) < 0.15

    flags = "--env", build, "--port", free_port(), "--json"
    figures = cli("evaluate", run / "Puck.onnx", "--person", "laggy:p=0.9", *flags)
    assert figures["assisted"]["return"] > figures["alone"]["return"]

    before = (run / "Puck.onnx").read_bytes()
    train(["steadyhand", "train"], 500_000, "--resume")
    assert (run / "Puck.onnx").read_bytes() == before and summary(run)["checks"] == facts["checks"]


def test_rewards_that_mean_nothing_give_no_assistant():
    """Its players have a memory, as a stock config may ask."""

    class Meaningless(Puck):
        def step(self, actions):
            steps = super().step(actions)
            steps.rewards = self.rng.normal(size=len(steps)).astype(np.float32)
            return steps

    settings = Settings(NetworkSettings(16, 1, memory_size=16, sequence_length=8), 40_000, goal_indices=(2,))
    learner = Assist(settings, SPEC, None, None, seed=0)
    play_out(Meaningless(128), learner, 0, learner.learn)
    assert not learner.verdict.assists and not learner.verdict.checks["helps"]["passed"]
    pressed = torch.tensor([[0.3, 2.0]])
    seen = torch.cat([torch.zeros(1, 2), pressed, torch.ones(1, 2)], 1)
    assert torch.equal(learner.assistant()(seen, torch.ones(1, 3), torch.zeros(1, 0))[0], pressed)


@pytest.mark.parametrize(
    ("hyperparameters", "cause"),
    [
        ({"assisted_actions": [2]}, "Count from 0 to 1"),
        ({"assisted_actions": []}, "is empty"),
        ({"max_override": 15}, "such as 0.15"),
        ({"max_correction": 0}, "above 0"),
        ({"max_correction": 0.3}, "has none"),
        ({"belief": "nowhere"}, "holds no fitted belief"),
    ],
)
def test_bad_settings_are_named(tmp_path, hyperparameters, cause):
    with pytest.raises(InputError, match=cause):
        cli("train", write_config(tmp_path, {"Lander": assist(1000, **hyperparameters)}), "--scene=lander")
    assert not (tmp_path / "results").exists()


def test_a_fitted_person_joins_the_players_and_a_budget_raises_the_price(lander_run, tmp_path):
    def trained(name, **hyperparameters):
        config = write_config(tmp_path, {"Lander": assist(25_000, **hyperparameters)})
        with patch.object(Assist, "state", autospec=True, side_effect=Assist.state) as saved:
            cli("train", config, "--scene=lander", f"--run-id={name}", "--seed=1")
        return saved.call_args.args[0].helper

    helper, control = trained("told", belief=str(lander_run), max_override=0.01), trained("plain")
    assert helper.pool.guest.any() and helper.surcharge > 1.2
    assert not control.pool.guest.any() and control.surcharge == 1
