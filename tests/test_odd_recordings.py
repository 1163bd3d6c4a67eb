"""Recordings as projects have them: mouse input, a branch out of range, and other behaviors in the folder."""

import json

import numpy as np
import pytest
import torch
from helpers import cli, random_recording, write_config
from toy import Puck

from steadyhand.assist.settings import Settings
from steadyhand.assist.wide import WideAssist, Widened
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import as_demonstrations, load_recordings
from steadyhand.bridge.export import export
from steadyhand.bridge.recorder import write_demo
from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.stream import Stream
from steadyhand.errors import InputError
from steadyhand.nn.cloning import Cloning
from steadyhand.training.job import Plan

SPEC = Spec("Shooter", (Sensor("VectorSensor_size2", (2,)),), 1, (3, 2)).with_pilot()


def shooter():
    """The mouse follows the first value, out to ±20. One key is written as −1, 0, 1. The other is right."""
    recording = random_recording(SPEC, (100,) * 8)
    x = recording.observations
    x[:, :2], x[:, 2:], x[:, -2] = x[:, :2].clip(-2, 2), 0, -1
    recording.actions[~recording.last] = np.c_[10 * x[:, 0], np.sign(x[:, 1]), x[:, 1] > 0][~recording.last]
    return recording


def cloned(folder, demo_path):
    settings = {
        "trainer_type": "split_ppo",
        "hyperparameters": {"demo_path": str(demo_path), "cloned_actions": [0, 1, 2]},
        "network_settings": {"hidden_units": 16, "num_layers": 1},
    }
    cli("train", write_config(folder, {"Shooter": settings}), "--run-id=run", "--seed=1")
    run = folder / "results" / "run"
    return Model.load(run / "Shooter.onnx"), json.loads((run / "Shooter" / "summary.json").read_text())


def acts(model, state, pressed, assistance):
    seen = np.float32([[*state, *pressed, assistance, 0]])
    return model(seen, np.ones((1, 5)), np.zeros((1, 0), np.float32))[0][0].tolist()


def test_a_clone_learns_the_mouse_and_leaves_a_bad_branch_to_the_player(tmp_path):
    write_demo(tmp_path / "shooter.demo", shooter())
    write_demo(tmp_path / "other.demo", random_recording())
    model, facts = cloned(tmp_path, tmp_path)
    assert facts["left_to_the_player"] == [1] and "Action 1 is left to the player" in facts["reason"]
    assert acts(model, (1.5, -1), (0, -1, 1), 1.0) == [pytest.approx(15, abs=2), -1, 0]
    assert acts(model, (1.5, -1), (-37.125, -1, 1), 0.0) == [-37.125, -1, 1]


def test_a_clone_that_is_worse_than_a_constant_is_exported_as_that_constant(tmp_path, monkeypatch):
    """Training is replaced by weights that are surely bad."""
    monkeypatch.setattr(Cloning, "train", lambda self: self.network.head.weight.data.normal_(0, 10))
    recording = shooter()
    recording.actions[:, 0] = 0.3 + recording.actions[:, 0] / 100
    write_demo(tmp_path / "shooter.demo", recording)
    model, facts = cloned(tmp_path, tmp_path)
    assert "Action 0 is held constant" in facts["reason"]
    sticks = {acts(model, (x, -x), (0, 0, 0), 1.0)[0] for x in (-2, 0, 2)}
    assert len(sticks) == 1 and sticks.pop() == pytest.approx(0.3, abs=0.02)


def test_trainers_that_need_usual_input_still_refuse_it(tmp_path):
    write_demo(tmp_path / "shooter.demo", shooter())
    with pytest.raises(InputError, match=r"(?s)action 0 runs from -1 to 1.*branch 0 has size 3"):
        load_recordings(tmp_path)


def test_other_behaviors_are_skipped_by_name_and_a_renamed_one_is_kept(tmp_path, caplog):
    write_demo(tmp_path / "shooter.demo", shooter())
    write_demo(tmp_path / "other.demo", random_recording())
    assert [r.spec.behavior for r in load_recordings(tmp_path, "Shooter", any_input=True)] == ["Shooter"]
    assert "other.demo is a recording of Mixed, not of Shooter" in caplog.text
    assert len(as_demonstrations(load_recordings(tmp_path, "Renamed", any_input=True), SPEC)) == 8 * 99


def test_assist_takes_the_recorded_reach_and_leaves_a_bad_branch_alone(tmp_path):
    plan = Plan("assist", tmp_path, Settings(max_correction=2.0), [shooter()], 0, False, False, None, 1, 1, 1)
    job = plan.job(plan, SPEC)
    learner = job.learner
    assert learner.reach.tolist() == [20, 1, 1] and learner.settings.assisted_actions == (0, 2)
    learner.corrector.actor.network.head.weight.data.normal_(0, 3)  # an assistant with opinions
    seen = torch.cat([torch.randn(200, 2), 30 * torch.randn(200, 1), torch.zeros(200, 4)], 1)
    seen[:, 3] = -1
    model = Model(export(Widened(learner.corrector, learner.reach), SPEC, job.observations()), "the export")
    given = np.ones((200, 5)), np.zeros((200, learner.corrector.memory_size), np.float32)
    np.testing.assert_array_equal(model(seen.numpy(), *given)[0], seen[:, 2:5])
    seen[:, -2] = 1.0
    changes = np.abs(model(seen.numpy(), *given)[0] - seen[:, 2:5].numpy()).max(0)
    assert 1.9 < changes[0] <= 2.0 and changes[1] == 0


def test_assists_players_push_a_mouse_as_far_as_people_did():
    class Mouse(Puck):
        farthest = 0.0

        def step(self, actions):
            self.farthest = max(self.farthest, np.abs(actions[:, 0]).max(initial=0))
            return super().step(actions / np.float32([20, 1]))

    scene = Mouse()
    learner = WideAssist(Settings(), scene.spec, None, None, 0, {}, torch.tensor([20.0, 1.0]))
    stream, steps = Stream(scene.spec, learner), scene.reset(0)
    for _ in range(20):
        steps = scene.step(stream.step(steps))
    assert scene.farthest == 20 and learner.task.last[:, 0].abs().max() <= 1
