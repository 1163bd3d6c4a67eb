"""Both drivers over the real wire, on a scene whose rules they must learn."""

import json
import signal
import time

import pytest
import torch
from helpers import cli, finish, start, trainer, wait_for, write_build, write_config
from toy import Puck, Slider, arrivals, slide

from steadyhand.assist.trial import Arm
from steadyhand.bridge.contract import Model
from steadyhand.bridge.player import serve
from steadyhand.bridge.wire import free_port
from steadyhand.training.evaluation import Exported

DRIVERS = pytest.mark.parametrize("driver", [("mlagents-learn",), ("steadyhand", "train")], ids=" ".join)
PPO = {"trainer_type": "ppo", "max_steps": 600, "hyperparameters": {"batch_size": 64, "buffer_size": 128}}


def puck(demo, **others):
    settings = {"demo_path": demo, "goal_indices": [2], "steps_per_update": 20, "batch_size": 128}
    return trainer(settings, **{"max_steps": 30_000, "summary_freq": 1000} | others)


def launch(driver, config, build, *flags):
    return start(
        *driver, config, "--run-id=run", "--seed=3", "--env", build, "--base-port", free_port(), *flags
    )


def checkpoint(folder):
    return torch.load(folder / "results" / "run" / "Puck" / "checkpoint.pt", weights_only=True)["state"]


@DRIVERS
def test_reversed_stick_is_undone_in_an_unknown_scene(tmp_path, puck_demo, driver):
    config, build = write_config(tmp_path, {"Puck": puck(puck_demo)}), write_build(tmp_path, "[Puck()]")
    finish(launch(driver, config, build, "--num-envs=2"))
    served = [list(map(int, path.read_text().split())) for path in tmp_path.glob("served-*")]
    assert len(served) == 2 and all(
        steps > 100 and offers > 0 and moves == 0 for steps, offers, moves in served
    )

    run = tmp_path / "results" / "run"
    assert "action 0 reversed" in json.loads((run / "Puck" / "belief.json").read_text())
    assisted = Arm("assisted", Exported(Model.load(run / "Puck.onnx"), Puck().spec, "the toy"))
    assert arrivals(slide(Slider(backwards=True), seed=9)) < 0.2
    assert arrivals(slide(Slider(backwards=True), assisted, seed=9)) > 0.9
    figures = cli(
        "evaluate", run / "Puck.onnx", "--env", build, "--port", free_port(), "--person", puck_demo, "--json"
    )
    assert figures["assisted"]["return"] > figures["alone"]["return"] + 1

    before = (run / "Puck" / "checkpoint.pt").read_bytes()
    process = launch(driver, config, build, "--resume", "--inference")
    assert any("Not Training" in line for line in process.stdout)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=120)
    assert (run / "Puck" / "checkpoint.pt").read_bytes() == before


@DRIVERS
def test_ctrl_c_leaves_a_model_and_a_run_that_the_other_driver_resumes(tmp_path, puck_demo, driver):
    config = write_config(tmp_path, {"Puck": puck(puck_demo, checkpoint_interval=4000)})
    build, model = write_build(tmp_path, "[Puck()]"), tmp_path / "results" / "run" / "Puck.onnx"
    process = launch(driver, config, build)
    wait_for(model.exists, process)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=120)[0]
    assert not Model.load(model).problems
    stopped = checkpoint(tmp_path)["step"]
    assert 4000 < stopped < 21_000
    other = ("steadyhand", "train") if len(driver) == 1 else ("mlagents-learn",)
    assert f"at step {stopped}" in finish(launch(other, config, build, "--resume"))
    assert checkpoint(tmp_path)["recipe"]["swaps"] == 1


def test_a_lost_connection_or_nan_leaves_a_model(tmp_path, puck_demo):
    class Quitter(Puck):
        def step(self, actions):
            if self.ticks == 150:
                raise EOFError
            return super().step(actions)

    config = write_config(tmp_path, {"Puck": puck(puck_demo)}, environment_parameters={"wind": 0.5})
    port, vector_env = free_port(), Quitter()
    process = start("steadyhand", "train", config, "--run-id=run", "--port", port)
    with pytest.raises(EOFError):
        serve([vector_env], port)
    assert "The scene was stopped" in finish(process)
    assert vector_env.parameters == {"wind": 0.5}
    stopped = checkpoint(tmp_path)["step"]

    process = start("steadyhand", "train", config, "--run-id=run", "--port", port, "--resume")
    serve([Puck(nan_at=20)], port)
    assert "NaN or infinity in VectorSensor_size3" in finish(process, code=2)
    assert checkpoint(tmp_path)["step"] > stopped > 2000
    assert not Model.load(tmp_path / "results" / "run" / "Puck.onnx").problems


def test_nan_stops_mlagents_learn_too(tmp_path):
    config = write_config(tmp_path, {"Puck": {"trainer_type": "split_ppo"}})
    assert "had NaN values" in finish(
        launch(("mlagents-learn",), config, write_build(tmp_path, "[Puck(nan_at=20)]")), 1
    )
    assert (
        checkpoint(tmp_path)["step"] > 0
        and not Model.load(tmp_path / "results" / "run" / "Puck.onnx").problems
    )


def test_stock_cloning_trains_on_our_file_beside_our_trainer(tmp_path, puck_demo):
    stock = PPO | {"behavioral_cloning": {"demo_path": str(puck_demo)}, "summary_freq": 200}
    config = write_config(tmp_path, {"Puck": puck(puck_demo, max_steps=1000), "Stock": stock})
    build = write_build(tmp_path, "[Puck(), Puck(4, 'Stock', pilot=False)]")
    finish(launch(("mlagents-learn",), config, build))
    run = tmp_path / "results" / "run"
    assert not Model.load(run / "Puck.onnx").problems and not Model.load(run / "Stock.onnx").problems
    assert b"Losses/Pretraining Loss" in b"".join(
        path.read_bytes() for path in (run / "Stock").glob("events*")
    )


@DRIVERS
def test_a_scene_without_the_pilot_sensor_is_told_so(tmp_path, puck_demo, driver):
    config, build = (
        write_config(tmp_path, {"Puck": puck(puck_demo)}),
        write_build(tmp_path, "[Puck(pilot=False)]"),
    )
    output = finish(launch(driver, config, build), code=2)
    assert "Add the PilotInput component" in output and "Traceback" not in output
