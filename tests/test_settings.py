import pytest
import torch
from helpers import cli, trainer, write_config

from steadyhand.errors import InputError
from steadyhand.files import write_atomically
from steadyhand.training import checkpoints


@pytest.mark.parametrize(
    ("hyperparameters", "others", "cause"),
    [
        ({"method": "magic"}, {}, "amortized or penalty"),
        ({"demo_path": None}, {}, "demo_path is missing"),
        ({"demo_path": "nowhere.demo"}, {}, "nowhere.demo could not be read"),
        ({"beta": 0.1}, {}, "beta"),
        ({"batch_size": "many"}, {}, "many"),
        ({"scene": None, "goal_indices": [6]}, {}, "indices from 0 to 5"),
        ({}, {"network_settings": {"memory": {"memory_size": 8}}}, "cannot honour network_settings.memory"),
        ({}, {"reward_signals": {"curiosity": {}}}, "cannot honour reward_signals"),
        ({}, {"threaded": True}, "cannot honour threaded"),
        ({}, {"max_steps": 0}, "max_steps is 0"),
    ],
)
def test_settings_that_cannot_be_honoured_stop_the_run_before_it_writes(
    tmp_path, lander_demo, hyperparameters, others, cause
):
    settings = trainer({"demo_path": lander_demo, "scene": "lander"} | hyperparameters, **others)
    with pytest.raises(InputError, match=cause):
        cli("train", write_config(tmp_path, {"Lander": settings}), "--scene=lander")
    assert not (tmp_path / "results").exists()


def test_checkpoints_are_pruned_checked_and_run_no_code(tmp_path):
    for step in (5, 100, 20):
        checkpoints.save(tmp_path, step, 2, {"size": 1}, {"step": step})
    assert [path.stem.rpartition("-")[2] for path in checkpoints.numbered(tmp_path)] == ["20", "100"]
    latest = tmp_path / checkpoints.LATEST
    assert checkpoints.load(latest, {"size": 1}) == {"step": 20}
    with pytest.raises(InputError, match="trained with size = 1, but this run has 2"):
        checkpoints.load(latest, {"size": 2})
    torch.save({"steadyhand_format_version": 1, "identity": {}, "state": tmp_path}, latest)
    with pytest.raises(InputError, match="not a Steadyhand checkpoint"):
        checkpoints.load(latest, {})


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "model", b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(tmp_path / "model", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
