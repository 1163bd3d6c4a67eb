"""No run spoils another's results, and none ends without its own."""

import shutil
import signal

import pytest
from helpers import finish, start, wait_for, write_build, write_config

from steadyhand.bridge.contract import Model
from steadyhand.bridge.wire import free_port
from steadyhand.errors import InputError
from steadyhand.scenes import find_scene
from steadyhand.training import checkpoints
from steadyhand.training.job import Results
from steadyhand.training.split_ppo import Training
from steadyhand_trainers.config import make_driver, read_config, read_options

PPO = {
    "trainer_type": "split_ppo",
    "hyperparameters": {"batch_size": 64, "buffer_size": 256},
    "network_settings": {"hidden_units": 8},
}


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results" / "run"


def train(results, *flags, steps=1000, gravity=1.0, seed=1, watch=lambda: None, others=(), **settings):
    behaviors = dict.fromkeys(("Paddle3", *others), PPO | {"max_steps": steps, **settings})
    config = write_config(results.parents[1], behaviors, environment_parameters={"gravity": gravity})
    run = {"run_id": "run", **dict.fromkeys(flags, True)}
    options = read_options(
        read_config(config), "", {"checkpoint_settings": run, "env_settings": {"seed": seed}}
    )
    make_driver(options).train(find_scene("paddle3"), 16, 0, "", watch)


def kept(results):
    """All but the logs, and what is pending."""
    files = [results / "Paddle3.onnx", results / "configuration.yaml", *(results / "Paddle3").iterdir()]
    return {file.name: file.read_bytes() for file in files if not file.name.startswith("events")}


def step(folder):
    return checkpoints.load(folder / checkpoints.LATEST, {})["step"]


def test_a_forced_run_replaces_nothing_until_it_has_finished(results):
    def interrupt():
        if (pending / checkpoints.LATEST).exists():
            assert kept(results) == before
            raise KeyboardInterrupt

    train(results, steps=4000)
    before, pending = kept(results), results / "Paddle3.pending"
    with pytest.raises(InputError, match="NaN"):
        train(results, "force", gravity=float("nan"))
    assert kept(results) == before and not pending.exists()
    with pytest.raises(KeyboardInterrupt):
        train(results, "force", steps=3000, seed=2, checkpoint_interval=200, watch=interrupt)
    assert kept(results) == before and 0 < step(pending) < 3000
    stopped = step(pending)
    train(results, "resume", steps=3000, seed=2)
    assert all(content != before.get(name) for name, content in kept(results).items())
    assert sorted(checkpoints.steps(results / "Paddle3")) == [stopped, step(results / "Paddle3")]
    assert not list(results.glob("*.pending*")) and not Model.load(results / "Paddle3.onnx").problems


def test_a_finished_pass_through_replaces_only_another(results, monkeypatch):
    def report(verdict, disappointing, *flags):
        found = Results({"report.html": verdict.encode()}, {}, verdict, disappointing)
        monkeypatch.setattr(Training, "results", lambda _: found)
        train(results, *flags, steps=100)
        return (results / "Paddle3" / "report.html").read_text()

    monkeypatch.setattr(Training, "may_pass_through", True)
    assert report("none", True) == "none"
    assert report("still none", True, "force") == "still none"
    assert report("good", False, "force") == "good"
    assert report("none again", True, "force") == "good"
    assert (results / "Paddle3.pending" / "report.html").read_text() == "none again"


def test_saving_by_the_clock_changes_nothing_else(results, monkeypatch):
    train(results, steps=1000)
    before, saved = kept(results), set()
    shutil.rmtree(results)
    monkeypatch.setattr("steadyhand.training.run.SAVE_EVERY", 0)
    train(results, steps=1000, watch=lambda: saved.add(step(results / "Paddle3")))
    assert len(saved) > 1 and kept(results) | {"report.html": before["report.html"]} == before


def test_a_second_run_cannot_resume_one_that_is_training(results):
    def resume_too():
        with pytest.raises(InputError, match="Another run is training"):
            train(results, "resume", steps=200)

    train(results, steps=100)
    train(results, "resume", steps=200, watch=resume_too)
    assert step(results / "Paddle3") >= 200


def test_a_behavior_that_never_comes_is_an_error_once_the_others_are_saved(results):
    with pytest.raises(InputError, match=r"never sent Typo.*it sent Paddle3"):
        train(results, steps=100, others=["Typo"])
    assert (results / "Paddle3" / "report.html").exists()


@pytest.mark.parametrize("command", [("steadyhand", "train"), ("mlagents-learn",)])
def test_sigterm_saves_as_ctrl_c_does(tmp_path, results, command):
    config = write_config(tmp_path, dict.fromkeys(("Puck", "Typo"), PPO | {"summary_freq": 100}))
    build = write_build(tmp_path, "[Puck()]")
    process = start(*command, config, "--run-id=run", "--env", build, "--base-port", free_port())
    wait_for(lambda: list(results.glob("Puck/events*")), process)
    process.send_signal(signal.SIGTERM)
    output = finish(process, 130 if "train" in command else 0)
    assert step(results / "Puck") > 0 and not Model.load(results / "Puck.onnx").problems
    assert "train" in command or "never sent Typo" in output
