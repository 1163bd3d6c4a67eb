"""Seeded property tests: any recording survives both formats, and any damage is met with whole records."""

import csv
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from helpers import assert_same, random_recording
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mlagents.trainers.demo_loader import load_demonstration

from steadyhand.bridge import demo
from steadyhand.bridge.demo import read_demo, validate_demo
from steadyhand.bridge.recorder import Recorder, write_demo
from steadyhand.bridge.table import Hints, read_csv, write_csv
from steadyhand.bridge.validation import Validation
from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import InputError

seeded = settings(
    derandomize=True, database=None, deadline=5000, max_examples=100, suppress_health_check=list(HealthCheck)
)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False, width=32)
NAMES = st.text(" ,;|\t\"'=+-@<>&$.é日aB1", min_size=1, max_size=8) | st.just("x;;;;=1+1")


@st.composite
def recordings(draw):
    names = sorted(draw(st.lists(NAMES, min_size=1, max_size=3, unique_by=str.casefold)), key=str.casefold)
    sensors = tuple(Sensor(name, (draw(st.sampled_from([1, 2, 5, 40])),)) for name in names)
    branches = tuple(draw(st.lists(st.sampled_from([2, 3, 200]), max_size=2)))
    spec = Spec("Any", sensors, draw(st.integers(0 if branches else 1, 2)), branches)
    lengths = draw(st.lists(st.integers(1, 12), min_size=1, max_size=4))
    made = random_recording(spec, lengths, draw(st.integers(0, 99)))
    made.masks |= draw(arrays(bool, (len(made), 1)))
    return replace(
        made,
        observations=draw(arrays(np.float32, made.observations.shape, elements=NUMBERS)),
        rewards=draw(arrays(np.float32, len(made), elements=NUMBERS)) / 128,
    )


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(demo, "BLOCK_BYTES", 700)


@seeded
@given(recordings())
def test_demo_round_trip_agrees_with_the_stock_loader(tmp_path, recording):
    write_demo(path := tmp_path / "any.demo", recording)
    assert_same(read_demo(path), recording)
    agents = [pair.agent_info for pair in load_demonstration(str(path))[1]]
    observed = [[value for o in agent.observations for value in o.float_data.data] for agent in agents]
    assert observed == recording.observations.tolist()
    assert [agent.reward for agent in agents] == recording.rewards.tolist()
    assert [[*agent.action_mask] for agent in agents] == [[*~m] * (not m.all()) for m in recording.masks]


@seeded
@given(recordings())
def test_csv_round_trip_keeps_names_as_text(tmp_path, recording):
    write_csv(path := tmp_path / "any.csv", recording)
    assert_same(
        read_csv(path, Hints(None, "Any", recording.spec.continuous, recording.spec.branches)), recording
    )
    with path.open(encoding="utf-8", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for cell in next(csv.reader(file)))


@seeded
@given(recordings(), st.data())
def test_validating_in_blocks_is_validating_the_whole(tmp_path, recording, data):
    row = data.draw(st.integers(0, len(recording) - 1))
    recording.observations[row:, 0], recording.actions[row // 2, 0] = np.nan, 999
    write_demo(path := tmp_path / "any.demo", recording)
    blocks, whole = validate_demo(path), Validation([read_demo(path)])
    assert (blocks.records, blocks.episodes_ended) == (len(recording), recording.done.sum())
    assert sorted(blocks.warnings()) == sorted(whole.warnings())
    assert any(f"first in record {row}." in line for line in blocks.warnings())


def read_with_care(path, read):
    """None after a clear error."""
    tracemalloc.start()
    try:
        return read(path)
    except InputError as error:
        assert path.name in str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 20 << 20


@seeded
@given(recordings(), st.floats(0, 1), st.binary(max_size=12), st.booleans())
def test_damage_never_touches_the_records_before_it(tmp_path, recording, share, junk, keep_the_rest):
    write_demo(path := tmp_path / "hurt.demo", recording)
    data = path.read_bytes()
    at = int(share * len(data))
    path.write_bytes(data[:at])
    before = read_with_care(path, read_demo)
    intact = len(before) if before else 0
    if before:
        np.testing.assert_array_equal(before.observations, recording.observations[:intact])
        assert before.damage or intact == len(recording)
    path.write_bytes(data[:at] + junk + data[at + len(junk) :] * keep_the_rest)
    after = read_with_care(path, read_demo)
    if intact:
        np.testing.assert_array_equal(after.observations[:intact], before.observations)
        assert read_with_care(path, validate_demo).records == len(after)


@seeded
@given(recordings(), st.floats(0, 1), st.binary(max_size=12), st.booleans())
def test_a_damaged_csv_gives_a_recording_or_a_clear_error(tmp_path, recording, share, junk, keep_the_rest):
    write_csv(path := tmp_path / "hurt.csv", recording)
    data, spec = path.read_bytes(), recording.spec
    at = int(share * len(data))
    path.write_bytes(data[:at] + junk + data[at + len(junk) :] * keep_the_rest)
    if read := read_with_care(path, lambda path: read_csv(path, Hints(spec))):
        intact = max(0, data[:at].count(b"\n") - 1)
        assert {row.tobytes() for row in recording.observations[:intact] + 0.0} <= {
            row.tobytes() for row in read.observations + 0.0
        }


def test_a_recorder_leaves_a_whole_file_after_each_record(tmp_path):
    whole = random_recording()
    before = np.where(whole.first[:, None], 0, np.roll(whole.actions, 1, 0))
    parts = whole.observations, whole.rewards, whole.terminated, whole.truncated, whole.masks
    steps, recorder = Steps(np.zeros(len(whole)), *parts), Recorder(tmp_path / "live.demo", whole.spec)
    assert not list(tmp_path.iterdir())
    for row in range(len(whole)):
        recorder.add(steps.rows([row]), before[[row]])
        assert not read_demo(recorder.path).damage
        assert len(load_demonstration(str(recorder.path))[1]) == row + 1
    assert_same(read_demo(recorder.path), whole)
