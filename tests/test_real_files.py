"""Other people's recordings and models. The other tests cover the same cases with files of our own."""

import numpy as np
import pytest
from helpers import assert_same, cli
from mlagents.trainers.demo_loader import load_demonstration
from mlagents_envs.rpc_utils import steps_from_proto

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.demonstrations import load_recordings
from steadyhand.bridge.recorder import write_demo
from steadyhand.errors import InputError


def explained(recording, shift):
    """R² of each value's next change, from the newest frame and the action `shift` rows away."""
    newest = (
        recording.observations[:, 70:105] if recording.spec.behavior == "Hallway" else recording.observations
    )
    rows = np.flatnonzero(~(recording.last | np.roll(recording.last, 1) | np.roll(recording.last, -1)))
    change, actions = (newest[rows + 1] - newest[rows]).astype(float), recording.actions[rows + shift]
    if recording.spec.branches:
        actions = np.hstack([actions == option for option in range(max(recording.spec.branches))])
    inputs, change = np.c_[actions, newest[rows], np.ones(len(rows))], change[:, change.std(0) > 1e-6]
    return 1 - (change - inputs @ np.linalg.lstsq(inputs, change, rcond=None)[0]).var(0) / change.var(0)


@pytest.mark.parametrize(
    ("name", "records", "ends"),
    [("Expert3DBall", 549, 0), ("ExpertHallway", 4395, 90), ("airplane", 987, 0), ("multibranch", 1685, 67)],
)
def test_actions_explain_the_change_that_follows_them(real_data, tmp_path, name, records, ends):
    path = real_data / "demos" / f"{name}.demo"
    (recording,) = load_recordings(path)
    assert (len(recording), recording.done.sum(), recording.damage) == (records, ends, [])
    assert explained(recording, 0).mean() > max(explained(recording, shift).mean() for shift in (-1, 1))
    cli("convert", path, tmp_path / "a.csv")
    cli("convert", tmp_path / "a.csv", tmp_path / "b.demo", "--like", path)
    assert_same(read_demo(tmp_path / "b.demo"), recording)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("airplane_empty", "is empty"),
        ("parking_all_zero", "only zero actions"),
        ("dino_bad_branch", "out of range"),
        ("platformer_2019", "2019"),
    ],
)
def test_the_rest_are_refused_by_name(real_data, name, cause):
    with pytest.raises(InputError, match=f"{name}.demo .*{cause}"):
        load_recordings(real_data / "demos" / f"{name}.demo")


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("demos/ExpertGridWorld", ["image"]),
        ("projects/demos/dungeon_grid", ["image", "vector"]),
        ("projects/demos/fighter_buffers", ["buffer", "buffer", "buffer", "vector"]),
    ],
)
def test_images_and_buffers_are_what_the_stock_loader_sees(real_data, name, kinds):
    recording = read_demo(path := real_data / f"{name}.demo")
    assert [sensor["kind"] for sensor in cli("inspect", path, "--json")["sensors"]] == kinds
    spec, pairs, _ = load_demonstration(str(path))
    for row in (0, len(pairs) - 1):
        decision, end = steps_from_proto([pairs[row].agent_info], spec)
        for (sensor, span), theirs in zip(recording.spec.spans(), (decision or end).obs, strict=True):
            theirs = theirs[0] if theirs[0].shape == sensor.shape else theirs[0].transpose(2, 0, 1)
            np.testing.assert_array_equal(recording.observations[row, list(span)], theirs.ravel())


def test_we_write_what_unity_wrote(real_data, tmp_path):
    """Byte for byte, but for the agent's id, which a recording in memory does not keep."""
    theirs, ours = real_data / "demos" / "airplane.demo", tmp_path / "demka.demo"
    write_demo(ours, read_demo(theirs))
    records = [load_demonstration(str(path))[1] for path in (theirs, ours)]
    for a, b in zip(*records, strict=True):
        a.agent_info.id = b.agent_info.id
        assert a.SerializeToString() == b.SerializeToString()
    assert theirs.read_bytes()[:63] == ours.read_bytes()[:63]
    assert theirs.read_bytes()[-19:] == ours.read_bytes()[-19:]


@pytest.mark.parametrize("name", ["hallway_lstm_2025", "continuous", "asteroids_discrete"])
def test_stock_exports_pass_the_checker(real_data, name):
    assert cli("inspect", real_data / "onnx" / f"{name}.onnx", "--json")["unity_accepts"]
