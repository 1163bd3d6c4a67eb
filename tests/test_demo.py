from dataclasses import replace

import numpy as np
import pytest
from helpers import MIXED, assert_same, cli, finish, random_recording, start
from mlagents.trainers.demo_loader import load_demonstration, write_delimited
from mlagents_envs.communicator_objects.brain_parameters_pb2 import BrainParametersProto
from mlagents_envs.communicator_objects.demonstration_meta_pb2 import DemonstrationMetaProto

from steadyhand.bridge.demo import HEADER_BYTES, read_demo, validate_demo
from steadyhand.bridge.demonstrations import as_demonstrations, load_recordings
from steadyhand.bridge.recorder import write_demo
from steadyhand.core.spec import Sensor, Spec
from steadyhand.errors import InputError


@pytest.fixture
def demo(tmp_path):
    write_demo(tmp_path / "good.demo", random_recording())
    return tmp_path / "good.demo"


def write_by_hand(path, brain, records, closed=False):
    with path.open("wb") as file:
        counts = {"number_steps": len(records), "number_episodes": 1} if closed else {}
        write_delimited(file, DemonstrationMetaProto(api_version=1, demonstration_name="byhand", **counts))
        file.seek(HEADER_BYTES)
        for message in (brain, *records):
            write_delimited(file, message)
    return path


def crashed(demo, lost_bytes):
    """As Unity leaves it: a header that counts nothing, no closing copy of it, and a torn last record."""
    data = demo.read_bytes()
    header = DemonstrationMetaProto(api_version=1, demonstration_name="good").SerializeToString()
    return (bytes([len(header)]) + header).ljust(HEADER_BYTES, b"\0") + data[
        HEADER_BYTES : -data[0] - lost_bytes
    ]


def test_round_trip(demo):
    assert_same(read_demo(demo), random_recording())
    assert validate_demo(demo).warnings() == []


def test_stock_loader_finds_each_action_in_the_next_record(demo):
    _, pairs, count = load_demonstration(str(demo))
    recording = random_recording()
    stored = np.array(
        [[*p.action_info.continuous_actions, *p.action_info.discrete_actions] for p in pairs], np.float32
    )
    assert count == len(recording)
    assert not stored[recording.first].any()
    np.testing.assert_array_equal(stored[~recording.first], recording.actions[~recording.last])
    assert [p.agent_info.max_step_reached for p in pairs] == recording.truncated.tolist()


def test_crashed_file_gives_every_whole_record_beside_a_good_one(demo):
    (demo.parent / "crashed.demo").write_bytes(crashed(demo, 7))
    broken, good = load_recordings(demo.parent)
    assert len(broken) == len(good) - 1
    np.testing.assert_array_equal(broken.observations, good.observations[:-1])
    assert cli("inspect", demo.parent, "--json")["records"] == len(broken) + len(good)
    assert "crash" in broken.damage[0]
    assert len(as_demonstrations([broken, good], MIXED)) == 2 * (len(good) - 4) - 1


def test_any_cut_or_damage_gives_whole_records_or_a_clear_error(demo, tmp_path):
    data, whole, rng = demo.read_bytes(), read_demo(demo), np.random.default_rng(0)
    counts, path = set(), tmp_path / "hurt.demo"
    for size in range(0, len(data), 13):
        path.write_bytes(data[:size])
        try:
            part = read_demo(path)
        except InputError as error:
            assert "hurt.demo" in str(error) and size < 250
            continue
        np.testing.assert_array_equal(part.observations, whole.observations[: len(part)])
        assert part.damage
        counts.add(len(part))
    assert counts >= set(range(1, len(whole)))
    for _ in range(600):
        hurt = bytearray(data)
        hurt[rng.integers(400)] = rng.integers(256)
        path.write_bytes(hurt)
        try:
            assert len(validate_demo(path).warnings()) < 10
        except InputError as error:
            assert "hurt.demo" in str(error)


@pytest.mark.parametrize("aligned", [False, True])
def test_old_action_field(demo, aligned):
    spec = Spec("Old", (Sensor("", (3,)),), continuous=2)
    recording = random_recording(spec, (20,))
    write_demo(demo, recording)
    _, pairs, _ = load_demonstration(str(demo))
    actions = [list(pair.action_info.continuous_actions) for pair in pairs]
    for pair, action in zip(pairs, [*actions[1:], []] if aligned else actions, strict=True):
        pair.action_info.Clear()
        pair.action_info.vector_actions_deprecated.extend(action)
    brain = BrainParametersProto(
        brain_name="Old", vector_action_size_deprecated=[2], vector_action_space_type_deprecated=1
    )
    assert_same(read_demo(write_by_hand(demo, brain, pairs, closed=True)), recording)


def spoiled(row, column, value, part="actions"):
    recording = random_recording()
    getattr(recording, part)[row, column] = value
    return recording


@pytest.mark.parametrize(
    ("recording", "cause"),
    [
        (replace(random_recording(), actions=0 * random_recording().actions), "only zero actions"),
        (spoiled(3, 3, 2), "2 in record 3: discrete branch 1 has size 2"),
        (spoiled(4, 0, 7), "continuous action 0 runs from -1 to 1"),
        (spoiled(5, 2, np.nan, "observations"), "NaN or infinity in VectorSensor_size3"),
        (random_recording(lengths=(9,)), "at least 40"),
        (random_recording(replace(MIXED, branches=(3, 3))), r"\[3, 3\], but the scene has"),
        (random_recording(replace(MIXED, sensors=(Sensor("Rays", (4,)),))), r"Rays \(4\), but the scene has"),
    ],
)
def test_unusable_recordings_are_named_with_their_cause(tmp_path, recording, cause):
    write_demo(tmp_path / "bad.demo", recording)
    with pytest.raises(InputError, match=f"bad.demo.*{cause}"):
        as_demonstrations(load_recordings(tmp_path / "bad.demo"), MIXED)


def test_empty_and_2019_files(demo):
    brain = BrainParametersProto(brain_name="Old", vector_action_size_deprecated=[3])
    empty = write_by_hand(demo.with_name("empty.demo"), brain, [], closed=True)
    with pytest.raises(InputError, match=r"empty\.demo is empty"):
        load_recordings(empty)
    assert [r.source for r in load_recordings(demo.parent)] == [str(demo)]
    old = write_by_hand(demo.with_name("old.demo"), brain, [])
    old.write_bytes(old.read_bytes() + b"\x0a\x0a\x08" + bytes(8))  # then, field 1 held the observation
    output = finish(start("steadyhand", "inspect", old), code=2)
    assert "old.demo has the 2019" in output and "Traceback" not in output


def test_training_reads_the_person_and_not_the_assistant():
    recording = random_recording().with_pilot()
    pressed = np.nan_to_num(random_recording(seed=1).actions)
    recording.observations[:30, -6:-1] = np.c_[pressed, np.full(len(pressed), 0.5)][:30]
    demos = as_demonstrations([recording], MIXED.with_pilot())
    np.testing.assert_array_equal(demos.inputs[:29], pressed[:29])
    np.testing.assert_array_equal(demos.inputs[29:], recording.actions[30:][~recording.last[30:]])
    np.testing.assert_array_equal(demos.x[0], recording.observations[0, [1, 2, 3, 0]])


def test_record_is_seeded_and_replaces_nothing(tmp_path):
    first, second = tmp_path / "a" / "me.demo", tmp_path / "b" / "me.demo"
    for path in (first, second):
        cli("record", "lander", "--episodes", 3, "--seed", 5, "--out", path)
    with pytest.raises(InputError, match="already exists"):
        cli("record", "lander", "--out", first)
    assert first.read_bytes() == second.read_bytes()
    facts = cli("inspect", first, "--json")
    assert (facts["episodes_ended"], facts["warnings"]) == (3, [])
    assert [sensor["name"] for sensor in facts["sensors"]] == ["Goal", "VectorSensor_size6", "zzPilot"]
