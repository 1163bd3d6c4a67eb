"""Image and buffer sensors in split_ppo and assist: learning from them, and exporting what was learned."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import random_recording

from steadyhand.assist.settings import Settings as AssistSettings
from steadyhand.bridge.contract import Model
from steadyhand.bridge.export import export
from steadyhand.core.columns import Columns
from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.steps import Steps
from steadyhand.core.stream import play_out
from steadyhand.errors import InputError
from steadyhand.nn.encoders import FEATURES, BufferEncoder, ImageEncoder, normalizer
from steadyhand.nn.settings import NetworkSettings
from steadyhand.split.learner import SplitPPO
from steadyhand.split.settings import Settings
from steadyhand.training import assist
from steadyhand.training.job import Plan

GRID, CLOCK = Sensor("Grid", (2, 7, 9)), Sensor("Clock", (1,))
BUFFER = Sensor("Buffer", (5, 2), variable_length=True)
SMALL = NetworkSettings(32, 1, normalize=True)


class Signpost:
    """Press the side where the sign is. Only `sensor` shows it, beside a decoy of another colour.

    If `blind`, the side that is rewarded has nothing to do with the sign.
    """

    agents = np.arange(32)

    def __init__(self, sensor, blind=False):
        self.sensor, self.blind = sensor, blind
        self.spec = Spec("Signpost", (sensor, CLOCK), branches=(2,)).with_pilot()

    def reset(self, seed):
        self.rng, self.ticks = np.random.default_rng(seed), 0
        return self._reports(np.zeros(32))

    def step(self, actions):
        wanted, self.ticks = self.rng.integers(2, size=32) if self.blind else self.side, self.ticks + 1
        steps = self._reports(actions[:, 0] == wanted)
        if self.ticks % 10:
            return steps
        ends = replace(steps, truncated=~steps.truncated)
        return Steps.joined([ends, replace(steps, rewards=0 * steps.rewards)])

    def _reports(self, rewards):
        shown, (self.side, decoy) = np.zeros((32, *self.sensor.shape)), self.rng.integers(2, size=(2, 32))
        places = self.rng.integers(5, size=32)
        for colour, side in enumerate((self.side, decoy)):
            if self.sensor.kind == "image":
                shown[self.agents, colour, places, 1 + 6 * side] = 1
            else:
                shown[self.agents, (places + colour) % 5] = np.c_[2 * side - 1, np.full(32, colour)]
        rest = np.tile([self.ticks % 10, 0, 1, 0], (32, 1))
        seen, no = np.hstack([shown.reshape(32, -1), rest]).astype(np.float32), np.zeros(32, bool)
        return Steps(self.agents, seen, rewards.astype(np.float32), no, no, np.ones((32, 2), bool))


def learner_for(spec, network=SMALL):
    settings = Settings(network, 4000, 128, 256, learning_rate=3e-3, gamma=0.0, annealed=())
    return SplitPPO(settings, spec, spec.situation_columns(), None, 0)


def exported(policy, spec):
    """`export` itself refuses a file that differs from torch, or has an operator that Unity lacks."""
    observations = np.random.default_rng(0).random((3, 4, spec.observation_size), np.float32)
    observations[..., spec.pilot_columns()] = 1
    return export(policy, spec, observations)


@pytest.mark.parametrize("sensor", [GRID, BUFFER], ids=["grid", "buffer"])
def test_the_export_has_learned_what_only_the_sensor_shows(sensor):
    def score(blind):
        learner = learner_for((scene := Signpost(sensor, blind)).spec)
        play_out(scene, learner, 0, learner.learn)
        model, steps = Model(exported(learner.policy(), scene.spec), "model"), scene.reset(1)
        return np.mean(model(steps.observations, steps.masks, np.zeros((32, 0)))[0][:, 0] == scene.side)

    assert score(blind=False) > 0.95 and score(blind=True) < 0.85


@pytest.mark.parametrize("kind", ["simple", "nature_cnn", "resnet", "match3", "fully_connected"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (4, 5, 5), (2, 21, 21), (1, 3, 40), (3, 49, 66)])
def test_every_pixel_of_any_image_is_read(shape, kind):
    torch.manual_seed(0)
    x = torch.rand(4, np.prod(shape), requires_grad=True)
    features = ImageEncoder(shape, kind)(x)
    assert features.shape == (4, FEATURES)
    assert torch.autograd.grad(features.square().sum(), x)[0].abs().sum(0).min() > 0


def test_a_buffers_order_and_padding_mean_nothing_but_its_entities_do():
    torch.manual_seed(0)
    small, large, rows = BufferEncoder((4, 3)), BufferEncoder((9, 3)), torch.randn(1, 3, 3)
    for weight in small.parameters():
        weight.data += 0.1 * torch.randn_like(weight)  # with biases, a row of zeros gives features too
    large.load_state_dict(small.state_dict())

    def features(encoder, rows):
        padded = torch.cat([rows, torch.zeros(1, encoder.shape[0] - rows.shape[1], 3)], 1)
        return encoder(padded[:, torch.randperm(encoder.shape[0])].flatten(1))

    torch.testing.assert_close(features(small, rows), features(large, rows))
    assert not torch.allclose(features(small, rows), features(small, rows[:, :2]), atol=0.01)
    assert features(small, rows[:, :0]).isfinite().all()


def test_only_plain_values_are_normalized():
    spec = Spec("Mixed", (CLOCK, GRID, BUFFER, Sensor("Rays", (3,))))
    x, plain = 5 + 3 * torch.randn(200, spec.observation_size), [0, -3, -2, -1]
    scaler = normalizer(x.shape[1], spec.structured(spec.state_columns()))
    scaler.update(x)
    assert scaler(x)[:, plain].mean(0).abs().max() < 1e-4 and torch.equal(scaler(x)[:, 1:-3], x[:, 1:-3])
    assert torch.equal(Columns([3, 4, 5, 0, 9, 10])(x), x[:, [3, 4, 5, 0, 9, 10]])


@pytest.mark.parametrize(("kind", "memory_size"), [("simple", 0), ("resnet", 8)])
def test_an_export_takes_tensors_as_unity_feeds_them(kind, memory_size):
    """Images are [batch, channels, height, width], and buffers [batch, entities, values]."""
    spec = Spec("Many", (Sensor("AGoalCamera", (3, 48, 52), True), BUFFER, CLOCK, GRID), continuous=2)
    learner = learner_for(spec, replace(SMALL, vis_encode_type=kind, memory_size=memory_size))
    actor, inputs = learner.ppo.actor, [torch.rand(3, *sensor.shape) for sensor in spec.sensors]
    actor.network.head.weight.data *= 10
    actor.scaler.update(torch.rand(9, spec.observation_size))
    session = onnxruntime.InferenceSession(exported(learner.policy(), spec))
    assert [tuple(i.shape[1:]) for i in session.get_inputs()[:4]] == [s.shape for s in spec.sensors]

    def answer(*inputs):
        feed = {f"obs_{i}": tensor.numpy() for i, tensor in enumerate(inputs)}
        memory = {"recurrent_in": np.zeros((3, 1, memory_size), np.float32)} if memory_size else {}
        return torch.from_numpy(session.run(["continuous_actions"], feed | memory)[0])

    camera, buffer, clock, grid = inputs
    row = torch.cat([part.flatten(1) for part in (buffer, clock, grid, camera)], 1)
    expected = actor(row, torch.zeros(3, memory_size))[0].clamp(-1, 1)
    torch.testing.assert_close(answer(*inputs), expected)
    torch.testing.assert_close(answer(camera, buffer.flip(1), clock, grid), expected)
    assert not torch.allclose(answer(camera, buffer, clock, grid.flip(1)), expected, atol=1e-4)


def test_a_checkpoint_that_read_a_buffer_as_a_flat_list_goes_on_doing_so():
    scene = Signpost(BUFFER)
    old = learner_for(Signpost(replace(BUFFER, variable_length=False)).spec)
    play_out(scene, old, 0, old.learn)
    new = learner_for(scene.spec)
    encoded = new.state()
    new.load({key: value for key, value in old.state().items() if key != "encoded"}, whole=True)
    x = torch.rand(8, 11)
    assert torch.equal(new.ppo.actor(x, x[:, :0])[0], old.ppo.actor(x, x[:, :0])[0])
    play_out(scene, new, 0, new.learn)
    learner_for(scene.spec).load(new.state(), whole=True)
    with pytest.raises(InputError, match="other image or buffer sensors"):
        old.load(encoded, whole=True)


def assist_job(spec, folder, recordings=(), resume=False, **given):
    settings = AssistSettings(SMALL, max_steps=20_000, gamma=0.5, **given)
    plan = Plan("assist", folder, settings, list(recordings), 0, resume, False, None, 10**9, 1, 10**9)
    return assist.Training(plan, spec)


def test_assist_learns_to_see_and_then_keeps_its_encoders(tmp_path):
    scene = Signpost(GRID)
    recording = random_recording(scene.spec.without_pilot())
    job = assist_job(scene.spec, tmp_path, [recording])
    learner, frozen = job.learner, []

    def learn():
        learner.learn()
        if learner.sees and not frozen:
            frozen.append(learner.whole(torch.ones(1, scene.spec.observation_size)))

    play_out(scene, learner, 0, learn)
    assert torch.equal(frozen[0], learner.whole(torch.ones(1, scene.spec.observation_size)))
    torch.testing.assert_close(
        job.assist.demos.x[:5], learner.situation(torch.tensor(recording.observations[:5]))
    )
    steps, players = scene.reset(1), job.assist.players
    x = players.scaler(learner.whole(torch.from_numpy(steps.observations))[:, players.columns])
    out = players.actor(players.features(x, torch.zeros(32, 2), players.wishes.plain(32)), x[:, :0])[0]
    assert (out.argmax(1).numpy() == scene.side).mean() > 0.9
    assert "report.html" in job.results().files

    resumed = assist_job(scene.spec, tmp_path, resume=True)
    resumed.load(learner.state())
    assert resumed.learner.step == learner.step and resumed.learner.sees
    for chosen in (None, 0):
        for each in (job, resumed):
            each.assist.verdict = replace(each.assist.verdict, chosen=chosen)
        models = [
            Model(export(each.policy(), scene.spec, each.observations()), "m") for each in (job, resumed)
        ]
        memory = np.zeros((32, models[0].memory_size), np.float32)
        np.testing.assert_equal(*(model(steps.observations, steps.masks, memory) for model in models))

    restarted = assist_job(scene.spec, tmp_path)
    restarted.load(learner.state())
    assert restarted.assist.verdict.chosen == 0
    restarted.learner.learn()  # the encoders may change now, so nothing has been checked
    assert restarted.assist.verdict.chosen is None


def test_an_assistant_never_reads_a_goal_image(tmp_path):
    goal, rays = Sensor("Goal", (1, 4, 4)), Sensor("Rays", (3,))
    spec = Spec("Goals", (BUFFER, goal, rays), continuous=1).with_pilot()
    job = assist_job(spec, tmp_path, goal_indices=(1,))
    job.assist.verdict = replace(job.assist.verdict, chosen=0)
    assert job.policy().columns == [*range(10), 26, 28, 29, 30, 31]
    assert not Model(export(job.policy(), spec, job.observations()), "model").problems
    with pytest.raises(InputError, match="belief cannot be used"):
        assist_job(spec, tmp_path, belief="somewhere")
