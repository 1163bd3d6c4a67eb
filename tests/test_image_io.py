"""Camera, grid and buffer sensors: in recordings, over the wire and from Gymnasium."""

import io
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv
from helpers import assert_same, cli, random_recording, trainer, write_config
from mlagents.trainers.demo_loader import load_demonstration
from mlagents_envs.communicator_objects.observation_pb2 import PNG, ObservationProto
from mlagents_envs.rpc_utils import process_pixels, steps_from_proto
from PIL import Image

from steadyhand.bridge import demo, images
from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.demonstrations import load_recordings
from steadyhand.bridge.gym import GymEnv
from steadyhand.bridge.player import serve
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.recording import merge
from steadyhand.bridge.spaces import Observations
from steadyhand.bridge.wire import Connection, free_port
from steadyhand.core.spec import Sensor, Spec
from steadyhand.errors import InputError
from steadyhand_trainers.adapter import StreamPolicy

SENSORS = (
    Sensor("Buffer", (4, 3), variable_length=True),
    Sensor("Camera", (3, 6, 8), compressed=True),
    Sensor("Gray", (1, 5, 4), compressed=True),
    Sensor("Grid", (5, 3, 4), compressed=True),
    Sensor("Raw", (2, 3, 4)),
    Sensor("VectorSensor_size2", (2,)),
)
SEEING = Spec("Seeing", SENSORS, 1, (3,))


def filmed(spec=SEEING, **others):
    """A recording whose images a PNG can hold exactly."""
    recording = random_recording(spec, **others)
    pixels = np.random.default_rng(0).integers(256, size=(len(recording), spec.is_image.sum()))
    recording.observations[:, spec.is_image] = pixels.astype(np.float32) / 255
    return recording


@pytest.fixture
def film(tmp_path):
    write_demo(tmp_path / "film.demo", filmed())
    return tmp_path / "film.demo"


def test_a_recording_holds_what_the_stock_loader_finds_in_it(film):
    recording = read_demo(film)
    assert_same(recording, filmed())
    spec, pairs, _ = load_demonstration(str(film))
    theirs, _ = steps_from_proto([pair.agent_info for pair in pairs], spec)
    assert [values.shape[1:] for values in theirs.obs] == [sensor.shape for sensor in SENSORS]
    rows = np.hstack([values.reshape(len(theirs), -1) for values in theirs.obs])
    np.testing.assert_allclose(recording.observations[~recording.done], rows, atol=1e-6)
    text = cli("inspect", film)
    assert "Buffer [4, 3] (buffer), Camera [3, 6, 8] (PNG image)" in text and "Raw [2, 3, 4] (image)" in text


@pytest.mark.parametrize(
    ("channels", "files", "mapping"),
    [(3, 1, []), (1, 1, []), (4, 2, []), (2, 2, [0, 0, 0, 1, 1, 1]), (4, 2, [0, 1, -1, 2, 3, -1])],
)
def test_png_planes_are_mapped_as_ml_agents_maps_them(channels, files, mapping):
    file, ours = io.BytesIO(), np.empty((channels, 7, 9), np.float32)
    for pixels in np.random.default_rng(0).integers(256, size=(files, 7, 9, 3), dtype=np.uint8):
        Image.fromarray(pixels.cumsum(0, np.uint8)).save(file, "PNG")
    sent = ObservationProto(
        compression_type=PNG, compressed_data=file.getvalue(), compressed_channel_mapping=mapping
    )
    images.decode(sent, ours)
    np.testing.assert_allclose(ours, process_pixels(file.getvalue(), channels, mapping), atol=1e-6)
    with pytest.raises(ValueError, match="not 7 by 9"):
        images.decode(sent, np.empty((channels, 9, 7), np.float32))


def test_an_old_package_puts_channels_last():
    values, ours = np.arange(24.0).reshape(3, 4, 2), np.empty((2, 3, 4), np.float32)
    sent = ObservationProto(shape=values.shape, dimension_properties=[2, 2, 1])
    sent.float_data.data.extend(values.ravel())
    images.decode(sent, ours)
    np.testing.assert_array_equal(ours, values.transpose(2, 0, 1))


def test_images_stay_on_disk_until_their_rows_are_asked_for(tmp_path, monkeypatch):
    spec = Spec("Big", (Sensor("Camera", (3, 84, 84)), Sensor("Speed", (1,))), 1)
    whole = filmed(spec, lengths=(200, 200))
    write_demo(tmp_path / "big.demo", whole)
    monkeypatch.setattr(demo, "MAX_BYTES", 1 << 20)  # which is no limit for such files
    tracemalloc.start()
    (recording,) = load_recordings(tmp_path / "big.demo")
    assert cli("inspect", tmp_path / "big.demo", "--json")["records"] == 400
    both = merge([recording, recording.with_pilot()])
    batch = both.observations[[799, 3, 400]]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < whole.observations.nbytes / 4
    np.testing.assert_array_equal(batch, whole.with_pilot().observations[[399, 3, 0]])


def test_inspect_does_not_wait_for_torch(film):
    code = "import sys; from steadyhand.cli.main import app; app(standalone_mode=False); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code, "inspect", film], text=True).split()
    assert "Seeing" in words and "torch" not in words


def test_convert_keeps_images(film, tmp_path):
    cli("convert", film, tmp_path / "a.csv")
    cli("convert", tmp_path / "a.csv", tmp_path / "b.demo", "--like", film)
    assert_same(read_demo(tmp_path / "b.demo"), filmed())


def test_a_damaged_image_ends_the_recording_before_training_starts(film):
    data = bytearray(film.read_bytes())
    data[data.index(b"IDAT", len(data) // 2) + 20] ^= 1
    film.write_bytes(data)
    recording = read_demo(film)
    assert 30 < len(recording) < 40 and "damaged" in recording.damage[0]
    np.testing.assert_array_equal(recording.observations, filmed().observations[: len(recording)])


def test_nan_in_an_image_and_a_file_that_changes_are_named(film):
    opened, spoiled = read_demo(film), filmed(lengths=(50,))
    spoiled.observations[7, -3] = np.nan
    write_demo(film, spoiled)
    with pytest.raises(InputError, match=r"film.demo has changed since it was opened"):
        opened.observations[0]
    with pytest.raises(InputError, match=r"film.demo has NaN or infinity in Raw \(image 2 × 3 × 4\)"):
        read_demo(film)


class Slides(gymnasium.Env):
    """Shows random pictures, as Gymnasium's cameras do: bytes, with channels last."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Dict(
        BufferSensor=spaces.Box(-1, 1, (4, 3)),
        camera=spaces.Box(0, 255, (6, 8, 3), np.uint8),
        gray=spaces.Box(0, 255, (5, 4), np.uint8),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        random = self.np_random
        seen = {
            key: random.integers(0, 256, box.shape, np.uint8) for key, box in self.observation_space.items()
        }
        return seen | {"BufferSensor": random.uniform(-1, 1, (4, 3))}, 1, random.random() < 0.3, False, {}


def slides():
    return GymEnv(SyncVectorEnv([Slides] * 3), "Slides")


def test_gymnasium_images_become_what_a_unity_camera_gives():
    observations, (seen, _) = Observations(Slides.observation_space), Slides().reset(seed=0)
    assert [(s.kind, s.shape) for s in observations.sensors] == [
        ("buffer", (4, 3)),
        ("image", (3, 6, 8)),
        ("image", (1, 5, 4)),
    ]
    (row,) = observations.rows(seen, 1)
    np.testing.assert_allclose(row[12:-20].reshape(3, 6, 8), seen["camera"].transpose(2, 0, 1) / 255, 1e-6)
    for key, values in observations.one(row).items():
        np.testing.assert_allclose(values, seen[key], 1e-6)
    for given, shape in {(8, 5, 5): (8, 5, 5), (5, 5, 8): (8, 5, 5), (3, 40, 200): (3, 40, 200)}.items():
        assert Observations(spaces.Box(0, 1, given)).sensors[0].shape == shape


@pytest.mark.parametrize("compress", [False, True])
def test_the_wire_carries_images_exactly(compress):
    port, twin = free_port(), slides()
    with ThreadPoolExecutor(1) as pool, closing(Connection(port, timeout=60)) as connection:
        pool.submit(serve, [slides()], port, compress=compress)
        connection.greet(seed=5)
        connection.send(None)
        wanted = twin.reset(5)
        for _ in range(6):
            ((name, steps),) = connection.receive().items()
            np.testing.assert_equal(vars(steps), vars(wanted))
            connection.send({name: (actions := np.ones(((~steps.done).sum(), 1), np.float32))})
            wanted = twin.step(actions)
    assert connection.specs[name] == twin.spec and connection.specs[name].sensors[1].compressed == compress


def test_the_plug_in_lays_out_images_as_our_reader_does(film):
    spec, pairs, _ = load_demonstration(str(film))
    decisions, _ = steps_from_proto([pair.agent_info for pair in pairs[:5]], spec)
    given = []
    stream = SimpleNamespace(step=lambda steps: given.append(steps) or np.zeros((len(steps), 2), np.float32))
    run = SimpleNamespace(plan=SimpleNamespace(seed=0), spec=SEEING, stream=stream)
    StreamPolicy(run, spec).get_action(decisions)
    np.testing.assert_allclose(given[0].observations, filmed().observations[:5], atol=1e-6)


def test_the_papers_trainers_refuse_images_by_name(tmp_path):
    write_demo(tmp_path / "a.demo", filmed(slides().spec.without_pilot()))
    config = write_config(tmp_path, {"Slides": trainer({"demo_path": tmp_path / "a.demo"})})
    with pytest.raises(InputError, match=r"camera \(image 3 × 6 × 8\), which inverse_soft_q does not read"):
        cli("train", config, "--gym", "test_image_io:Slides", "--agents", 2)
