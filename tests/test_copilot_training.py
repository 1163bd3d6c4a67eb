"""The copilot on a toy scene that it knows nothing about, judged by its exported models."""

import json

import numpy as np
import pytest
import torch
from helpers import cli, copilot, finish, start, write_build, write_config
from toy import Puck, Slider, Steered, arrivals, slide

from steadyhand.assist.trial import Arm
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import as_demonstrations, as_recording
from steadyhand.bridge.export import export
from steadyhand.bridge.player import serve
from steadyhand.bridge.wire import free_port
from steadyhand.copilot.learner import Copilot
from steadyhand.copilot.live import MOST_ALPHA, PERSON, LiveCopilot
from steadyhand.copilot.settings import Settings
from steadyhand.core.stream import Stream, Transitions
from steadyhand.errors import InputError
from steadyhand.people.flawed import Flawed
from steadyhand.people.learned import LearnedPlayer
from steadyhand.people.person import Idle
from steadyhand.training.evaluation import Exported
from steadyhand.training.pilots import Pilots
from steadyhand.views.copilot_report import summary as summary_of

SPEC = Puck().spec
CLUMSY = Flawed(Slider(), SPEC, noise=0.75)
QUICK = {"goal_indices": [2], "steps_per_update": 50, "batch_size": 128}


def assisted(model, assistance=0.5):
    model = model if isinstance(model, Model) else Model.load(model)
    return Arm("assisted", Exported(model, SPEC, "the toy"), assistance)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Through mlagents-learn. Its pilots are made from an expert that it learns."""
    folder = tmp_path_factory.mktemp("copilot")
    config = write_config(folder, {"Puck": copilot(300_000, pilot=["Noisy: p=0.75", "laggy"], **QUICK)})
    flags = "--run-id=run", "--seed=1", "--base-port", free_port()
    finish(start("mlagents-learn", config, "--env", write_build(folder, "[Puck(256)]"), *flags))
    return folder / "results" / "run"


def test_a_clumsy_pilot_arrives_and_nobody_arrives_by_a_leak(run):
    summary, arm = json.loads((run / "Puck" / "summary.json").read_text()), assisted(run / "Puck.onnx")
    assert (summary["goal_inference"], summary["listed_goals"]) == ("bayes", 2)
    alone, helped = (slide(CLUMSY, each, episodes=500) for each in (None, arm))
    assert helped.mean > alone.mean + 0.1
    assert arrivals(slide(Idle(2), arm, 200)) < 0.7  # guessing one of the two targets gives a half
    assert arrivals(slide(Slider(), arm, episodes=200)) > 0.9
    assert slide(CLUMSY, assisted(run / "Puck.onnx", 0.0)).override == 0

    model, seen = (
        Model.load(run / "Puck.onnx"),
        np.random.default_rng(0).uniform(0, 1, (50, 7)).astype(np.float32),
    )
    masks, memory = np.ones((50, 3)), np.zeros((50, model.memory_size), np.float32)
    seen[:, -1], other = 1, seen * np.float32([1, 1, -1, 1, 1, 1, 0]) + np.float32([0] * 6 + [1])
    for mine, theirs in zip(model(seen, masks, memory), model(other, masks, memory + 0.5), strict=True):
        np.testing.assert_array_equal(mine, theirs)  # neither the goal nor leftover memory counts


def test_it_follows_a_pilot_who_changes_their_mind(run):
    class Fickle(Slider):
        calls = 0

        def decide(self, x, mask, generator):
            self.calls += 1
            return super().decide(x * torch.tensor([1, 1, -1 if self.calls < 8 else 1]), mask, generator)

    assert arrivals(slide(Fickle(), assisted(run / "Puck.onnx", 1.0), episodes=32)) > 0.8


def test_evaluate_makes_named_pilots_from_the_learned_expert(run, tmp_path):
    flags = "--env", write_build(tmp_path, "[Puck(256)]"), "--port", free_port(), "--episodes=600", "--json"
    figures = cli("evaluate", run / "Puck.onnx", "--person", "noisy:p=0.75", *flags)
    assert figures["assisted"]["return"] > figures["alone"]["return"] + 0.15


class Sitting(Steered):
    """The stick is reversed, so the trained copilot reads the wrong goal."""

    overridden = 0

    def __init__(self, checkpoint):
        super().__init__(Slider(backwards=True), 8)
        self.checkpoint = checkpoint

    def _reports(self, *arguments):
        self.sent = super()._reports(*arguments)
        return self.sent

    def step(self, actions):
        if self.ticks == 300:
            raise EOFError
        self.saved = self.checkpoint.exists()
        self.overridden += (actions != self.sent.observations[:, 3:5]).any(1).sum()
        return super().step(actions)


def live_config(folder, start_from, max_steps):
    settings = copilot(max_steps, pilot="live", **QUICK | {"steps_per_update": 5})
    return write_config(folder, {"Puck": settings | ({"init_path": str(start_from)} if start_from else {})})


def sit(folder, start_from):
    """A live run that the person stops. Gives its checkpoint, its log and the scene."""
    checkpoint, port = folder / "results" / "live" / "Puck" / "checkpoint.pt", free_port()
    process = start(
        "steadyhand", "train", live_config(folder, start_from, 10**6), "--run-id=live", "--port", port
    )
    with pytest.raises(EOFError):
        serve([vector_env := Sitting(checkpoint)], port)
    return checkpoint, finish(process), vector_env


def test_live_episodes_are_saved_as_they_end_and_exported_only_once_checked(run, tmp_path):
    checkpoint, output, vector_env = sit(tmp_path, run / "Puck" / "checkpoint.pt")
    assert "has not been checked" in output and vector_env.saved and vector_env.overridden
    state = torch.load(checkpoint, weights_only=True)["state"]
    assert len(state["person"]) == state["step"] and state["policy"]["weights"]["prior"][PERSON] > 0
    model = checkpoint.parents[1] / "Puck.onnx"

    def score(path):
        return slide(Slider(backwards=True), assisted(path), episodes=100).mean

    assert score(model) == score(run / "Puck.onnx")
    flags = "--run-id=live", "--resume", "--env", write_build(tmp_path, "[Puck(256)]"), "--port", free_port()
    cli("train", live_config(tmp_path, None, state["step"]), *flags)
    summary = json.loads(checkpoint.with_name("summary.json").read_text())
    assert summary["assists"], summary["reason"]
    assert score(model) > score(run / "Puck.onnx") + 0.4


def test_live_does_not_switch_on_a_copilot_that_failed(run, tmp_path):
    failed = torch.load(run / "Puck" / "checkpoint.pt", weights_only=True)
    failed["state"]["policy"]["weights"]["alphas"].fill_(1.0)
    torch.save(failed, tmp_path / "failed.pt")
    checkpoint, output, vector_env = sit(tmp_path, tmp_path / "failed.pt")
    assert "does not steer" in output and not vector_env.overridden
    assert slide(CLUMSY, assisted(checkpoint.parents[1] / "Puck.onnx")).override == 0


def test_a_live_time_out_is_no_success_whatever_its_last_reward():
    learner, seen = LiveCopilot(Settings((2,)), SPEC, 0), torch.zeros(2, 7)
    ended = torch.tensor([True, False])
    learner.record(Transitions(torch.arange(2), seen, seen[:, :2], torch.ones(2), seen, ended, ~ended))
    assert [episode["success"] for episode in summary_of(learner, [])["episodes"]] == [True, False]
    assert learner.policy.alphas[PERSON] < MOST_ALPHA


def train_until_the_check(learner, scene):
    stream, steps = Stream(SPEC, learner), scene.reset(0)
    while not learner.check:
        steps = scene.step(stream.step(steps))
        learner.learn()


def at_full_strength(learner):
    learner.policy.alphas.zero_()
    return assisted(Model(export(learner.assistant(), SPEC, np.ones((4, 8, 7), np.float32)), "the export"))


def test_a_goal_that_is_observed_as_an_offset_is_listed_and_served():
    class Offset(Puck):
        def _reports(self, *arguments):
            steps = super()._reports(*arguments)
            steps.observations[:, 2] -= steps.observations[:, 0]
            return steps

    class Chaser(Slider):
        def decide(self, x, mask, generator):
            return super().decide(x + x[:, :1] * torch.tensor([0, 0, 1]), mask, generator)

    settings = Settings((2,), 70_000, 40, 128, hidden_units=64, pilots=("noisy:p=0.75",))
    learner = Copilot(settings, SPEC, Pilots(settings, SPEC, 0), None, seed=0)
    train_until_the_check(learner, Offset(256))
    goals = learner.policy.goals
    assert learner.policy.inference.name == "bayes" and goals.drift[0, 0] == pytest.approx(-1, abs=1e-3)
    assert sorted(goals.listed[:, 0].tolist()) == pytest.approx([-0.5, 0.5], abs=1e-3)
    clumsy, arm = Flawed(Chaser(), SPEC, noise=0.75), at_full_strength(learner)
    alone, helped, idle = (
        slide(who, each, 300, vector_env=Offset()).mean
        for who, each in ((clumsy, None), (clumsy, arm), (Idle(2), arm))
    )
    assert helped > max(alone, idle) + 0.2


def test_recordings_guide_the_first_stage():
    def arrivals_after_two_rollouts(demos):
        learner = Copilot(Settings((2,), 100_000), SPEC, Pilots(Settings(), SPEC, 0), demos, seed=0)
        stream, steps = Stream(SPEC, learner.task), (scene := Puck(256)).reset(0)
        while learner.task.step < 2500:
            steps = scene.step(stream.step(steps))
            learner.task.learn()
        return arrivals(slide(LearnedPlayer(learner.task.players)))

    recording = as_recording(slide(Slider(), episodes=40, pilot=False).shown, Puck(pilot=False).spec)
    assert arrivals_after_two_rollouts(as_demonstrations([recording], SPEC, (2,))) > 0.8
    assert arrivals_after_two_rollouts(None) < 0.5


def test_an_lstm_reads_goals_that_cannot_be_listed():
    class Scattered(Puck):
        def _starts(self, n):
            return np.c_[self.rng.uniform(-1, 1, (n, 2)), self.rng.uniform(-0.9, 0.9, n)].astype(np.float32)

    settings = Settings((2,), 100_000, 50, 128, hidden_units=32, pilots=("noisy:p=0.5",))
    learner = Copilot(settings, SPEC, Pilots(settings, SPEC, 0), None, seed=0)
    train_until_the_check(learner, Scattered(256))
    assert learner.policy.inference.name == "lstm"
    arm = at_full_strength(learner)
    steered, idle = (
        slide(who, arm, 200, vector_env=Scattered()).mean
        for who in (Flawed(Slider(), SPEC, noise=0.5), Idle(2))
    )
    assert steered > idle + 0.3


@pytest.mark.parametrize(
    ("hyperparameters", "cause"),
    [
        ({"pilot": "sleepy"}, "no person named 'sleepy'"),
        ({"pilot": "laggy:p=2"}, "from 0 to 1"),
        ({"pilot": {"laggy": "p=0.5"}}, "no space after a colon"),
        ({"pilot": "nowhere.demo"}, "could not be read"),
        ({"pilot": "live"}, "--initialize-from"),
        ({"pilot": ["live", "noisy"]}, "flies alone"),
        ({"belief": "nowhere"}, "holds no fitted belief"),
        ({"goal_inference": "guess"}, "bayes or lstm or none"),
    ],
)
def test_bad_settings_are_named(tmp_path, hyperparameters, cause):
    with pytest.raises(InputError, match=cause):
        cli("train", write_config(tmp_path, {"Lander": copilot(1000, **hyperparameters)}), "--scene=lander")
    assert not (tmp_path / "results").exists()
