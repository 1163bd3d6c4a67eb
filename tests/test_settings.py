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
        ({"batch_size": "many"}, {}, "behaviors.Lander.hyperparameters.batch_size: 'many'"),
        ({"goal_indices": 3}, {}, "hyperparameters.goal_indices: 3 .* Write a list"),
        ({}, {"max_steps": "soon", "time_horizon": [1]}, "Lander.max_steps: 'soon'"),
        ({}, {"network_settings": 3}, "Lander.network_settings: 3"),
        ({"scene": None, "goal_indices": [6]}, {}, "indices from 0 to 5"),
        ({}, {"network_settings": {"memory": {"memory_size": 8}}}, "cannot honour network_settings.memory"),
        ({}, {"reward_signals": {"curiosity": {}}}, "cannot honour reward_signals"),
        ({}, {"self_play": {}}, "cannot honour self_play. .* Inference Only"),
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


@pytest.mark.parametrize(
    ("behaviors", "cause"),
    [
        ("  A: {trainer_type: split_ppo}\n  A: {trainer_type: split_ppo}", "A twice, on lines 2 and 3"),
        ("  A: {trainer_type: split_ppo, max_steps: 5, max_steps: 6}", "max_steps twice"),
        ("  ../../up: {trainer_type: split_ppo}", "outside the run's folder"),
        ("  /up: {trainer_type: split_ppo}", "outside the run's folder"),
    ],
)
def test_a_config_that_says_two_things_or_leads_elsewhere_is_refused(tmp_path, behaviors, cause):
    (config := tmp_path / "config.yaml").write_text(f"behaviors:\n{behaviors}")
    with pytest.raises(InputError, match=cause):
        cli("train", config, "--scene=paddle", "--results-dir", tmp_path / "a" / "b")


def test_an_output_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    for out, cause in ((tmp_path / "file" / "birds.npz", "could not be written"), (tmp_path, "is a folder")):
        with pytest.raises(InputError, match=cause):
            cli("paths", "fit", tmp_path / "not yet read.csv", "--out", out, "--force")


def test_checkpoints_are_pruned_checked_and_run_no_code(tmp_path):
    for step in (5, 100, 20):
        checkpoints.write(tmp_path, checkpoints.packed({"size": 1}, {"step": step}), step, 2)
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
