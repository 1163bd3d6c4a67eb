import json
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np
import yaml
from typer.testing import CliRunner

from steadyhand.bridge.recording import Recording
from steadyhand.cli.main import app
from steadyhand.core.spec import Sensor, Spec

SCRIPTS = Path(sysconfig.get_path("scripts"))
MISGUIDED = "misguided:gravity=0.4,main_power=1.5,side_power=2"
MIXED = Spec("Mixed", (Sensor("Goal", (1,), True), Sensor("VectorSensor_size3", (3,))), 2, (3, 2))


def cli(*arguments):
    """A command in this process. Bad input raises InputError."""
    result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def start(program, *arguments):
    """A command as a user runs it: it hears Ctrl-C, even if the tests are a background job."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [SCRIPTS / program, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def finish(process, code=0):
    try:
        output = process.communicate(timeout=400)[0]
    finally:
        process.kill()
    assert process.returncode == code, output
    return output


def wait_for(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, finish(process, code=None)
        time.sleep(0.02)


def trainer(hyperparameters, **others):
    plain = {key: str(value) if isinstance(value, Path) else value for key, value in hyperparameters.items()}
    network = {"hidden_units": 48, "num_layers": 5}
    return {"trainer_type": "inverse_soft_q", "hyperparameters": plain, "network_settings": network, **others}


def copilot(max_steps, **hyperparameters):
    return {
        "trainer_type": "copilot",
        "hyperparameters": hyperparameters,
        "network_settings": {"hidden_units": 32, "num_layers": 2},
        "max_steps": max_steps,
    }


def write_config(folder, behaviors, **sections):
    path = folder / "config.yaml"
    checkpoints = {"results_dir": str(folder / "results")}
    path.write_text(yaml.safe_dump({"behaviors": behaviors, "checkpoint_settings": checkpoints, **sections}))
    return path


def write_build(folder, stages):
    """An executable for --env that serves `stages`, given as Python source."""
    path = folder / "build"
    path.write_text(
        f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        "from toy import Puck\nfrom steadyhand.bridge.player import serve\n"
        "from steadyhand.scenes import find_scene\nfrom steadyhand.scenes.simulation import Simulation\n"
        "import os, torch\ntorch.set_num_threads(1)\n"
        f"open({str(folder / 'pid')!r}, 'w').write(str(os.getpid()))\n"
        f"stages = {stages}\nport = sys.argv[sys.argv.index('--mlagents-port') + 1]\n"
        f"steps = serve(stages, int(port))\nopen({str(folder)!r} + '/served-' + port, 'w').write(\n"
        "    f\"{steps} {getattr(stages[0], 'masked_offers', 0)} {getattr(stages[0], 'masked_moves', 0)}\")\n"
    )
    path.chmod(0o755)
    return path


def random_recording(spec=MIXED, lengths=(30, 1, 25, 12), seed=0):
    """Episodes that terminate and time out in turn; the last is left open."""
    rng, n = np.random.default_rng(seed), sum(lengths)
    ends = np.cumsum(lengths)[:-1] - 1
    terminated, truncated = np.zeros((2, n), bool)
    terminated[ends[::2]], truncated[ends[1::2]] = True, True
    parts = [
        rng.uniform(-1, 1, (n, spec.continuous)),
        *(rng.integers(size, size=(n, 1)) for size in spec.branches),
    ]
    recording = Recording(
        "made up",
        spec,
        rng.normal(size=(n, spec.observation_size)).astype(np.float32),
        np.hstack(parts).astype(np.float32),
        rng.normal(size=n).astype(np.float32),
        terminated,
        truncated,
        rng.random((n, sum(spec.branches))) > 0.1,
    )
    recording.actions[recording.last] = np.nan
    return recording


def assert_same(a, b):
    assert (a.spec.sensors, a.spec.continuous, a.spec.branches) == (
        b.spec.sensors,
        b.spec.continuous,
        b.spec.branches,
    )
    for name in ("observations", "actions", "rewards", "terminated", "truncated", "masks"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), name)
