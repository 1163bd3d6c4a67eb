"""Learning from recordings whose images are too many for memory."""

import numpy as np
import pytest
import torch
from helpers import random_recording

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.demonstrations import as_demonstrations
from steadyhand.bridge.recorder import write_demo
from steadyhand.core import demonstrations, stored
from steadyhand.core.spec import Sensor, Spec
from steadyhand.nn import cloning
from steadyhand.nn.encoders import ImageEncoder
from steadyhand.nn.settings import CloningSettings, NetworkSettings, SignalSettings
from steadyhand.split.learner import SplitPPO
from steadyhand.split.settings import Settings

SPEC = Spec("Seeing", (Sensor("Camera", (1, 4, 4)), Sensor("VectorSensor_size1", (1,))), branches=(2,))
COLUMNS, PART_ROWS = list(range(SPEC.observation_size)), 300


@pytest.fixture
def filmed(tmp_path, monkeypatch):
    """The person presses a key while the picture is bright. Gives their play in memory and on disk."""
    recording = random_recording(SPEC, (100,) * 10)
    recording.masks[:] = True
    recording.observations[:, :16] = 0.2 * np.abs(recording.observations[:, :16]).clip(max=1)
    recording.observations[:, :16] += 0.5 * np.nan_to_num(recording.actions)
    write_demo(tmp_path / "film.demo", recording)
    held = as_demonstrations([read_demo(tmp_path / "film.demo")], SPEC)
    monkeypatch.setattr(stored, "MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(demonstrations, "PART_VALUES", (PART_ROWS - 1) * len(COLUMNS))
    return held, as_demonstrations([read_demo(tmp_path / "film.demo")], SPEC)


def test_situations_on_disk_are_those_in_memory(filmed):
    held, on_disk = (demos.thinned(500).narrowed(16) for demos in filmed)
    assert not on_disk.x.numel() and len(on_disk.parts()) > 1
    assert torch.equal(torch.cat([on_disk.situations(rows) for rows in on_disk.parts()]), held.x)


@pytest.mark.parametrize("memory_size", [0, 8])
def test_a_clone_learns_from_disk_a_part_at_a_time(filmed, monkeypatch, memory_size):
    demos, read, sizes = filmed[1], stored.StoredRows.__getitem__, []
    monkeypatch.setattr(
        stored.StoredRows, "__getitem__", lambda s, rows: sizes.append(len(rows)) or read(s, rows)
    )
    monkeypatch.setattr(cloning, "EPOCHS", 0)
    monkeypatch.setattr(cloning, "FEWEST_UPDATES", 60)
    settings = Settings(NetworkSettings(16, 1, memory_size, 10), cloned_actions=(0,))
    learner = SplitPPO(settings, SPEC, COLUMNS, demos, 0)
    learner.cloned()
    assert learner.scores[0]["score"] > 0.9 and max(sizes) < len(demos) / 2


def test_every_kind_of_guidance_reads_images_through_an_encoder(filmed):
    small = NetworkSettings(8, 1, normalize=True)
    signals = tuple(
        SignalSettings(name, network=small, demo_path="film") for name in ("curiosity", "gail", "rnd")
    )
    settings = Settings(
        small,
        batch_size=16,
        num_epoch=1,
        signals=signals,
        behavioral_cloning=CloningSettings("film", samples_per_update=16),
    )
    guidance = SplitPPO(settings, SPEC, COLUMNS, None, 0, {"film": filmed[1]}).guidance
    readers = [
        next(m for m in part.modules() if isinstance(m, ImageEncoder))
        for part in (guidance.cloning.actor, *guidance.signals)
    ]
    before = [reader.dense.weight.clone() for reader in readers]
    moves = guidance.moves(torch.rand(32, len(COLUMNS)), torch.zeros(32, 1), torch.rand(32, len(COLUMNS)))
    guidance.update(moves, guidance.rewards(moves), 0)
    assert not any(torch.equal(reader.dense.weight, old) for reader, old in zip(readers, before, strict=True))
