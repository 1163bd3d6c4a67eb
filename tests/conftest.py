import os
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from helpers import MISGUIDED, cli, finish, start, trainer, write_build, write_config
from toy import Puck, Slider, slide

from steadyhand.bridge.demonstrations import as_recording
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.wire import free_port
from steadyhand.planning import value_iteration

torch.set_num_threads(1)


@pytest.fixture(autouse=True, scope="session")
def brief_sharpening():
    """No test's value is accurate enough to gain from more."""
    with patch.object(value_iteration, "SHARPENING", 128):
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("STEADYHAND_REAL_DATA"):
        pytest.skip("STEADYHAND_REAL_DATA names no folder of other people's files")
    return Path(os.environ["STEADYHAND_REAL_DATA"])


@pytest.fixture(scope="session")
def lander_demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("lander") / "misguided.demo"
    cli("record", "lander", "--person", MISGUIDED, "--episodes", 20, "--out", path)
    return path


@pytest.fixture(scope="session")
def lander_run(tmp_path_factory, lander_demo):
    """The folder of a short run through real mlagents-learn."""
    folder = tmp_path_factory.mktemp("trained")
    config = write_config(
        folder, {"Lander": trainer({"demo_path": lander_demo, "scene": "lander"}, max_steps=8000)}
    )
    build = write_build(folder, "[Simulation(find_scene('lander'), 64)]")
    finish(
        start(
            "mlagents-learn", config, "--run-id=first", "--seed=1", "--env", build, "--base-port", free_port()
        )
    )
    return folder / "results" / "first"


@pytest.fixture(scope="session")
def puck_demo(tmp_path_factory):
    """A person with the stick reversed, recorded before the scene had a pilot sensor."""
    path = tmp_path_factory.mktemp("puck") / "backwards.demo"
    episodes = slide(Slider(backwards=True), episodes=40, pilot=False).shown
    write_demo(path, as_recording(episodes, Puck(pilot=False).spec))
    return path
