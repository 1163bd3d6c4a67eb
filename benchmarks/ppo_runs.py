"""What the PPO benchmarks share: one config for either trainer, and the progress lines that both print."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from commands import SCRIPTS, write_config

from steadyhand.bridge.wire import free_port

LSTM = {"memory": {"memory_size": 128, "sequence_length": 64}}
STOCK, PLUG_IN, DRIVER = "stock PPO", "mlagents-learn", "steadyhand train"
LINE = re.compile(r"Step: (\d+)\. Time Elapsed: ([\d.]+) s\.(?: Mean Reward: (-?\d+\.\d+))?")


class Progress(NamedTuple):
    step: int
    seconds: float
    reward: float  # the mean of the episodes that ended since the line before


def write_player(path: Path, vector_env: str) -> Path:
    """A build that serves `vector_env`, which is Python source. Like Unity, it sends images as PNG."""
    path.write_text(
        f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(Path(__file__).parent.resolve())!r})\n"
        "import torch\nfrom steadyhand.bridge.gym import GymEnv, make_vector_env\n"
        "from steadyhand.bridge.player import serve\n"
        "from steadyhand.scenes import find_scene\nfrom steadyhand.scenes.simulation import Simulation\n"
        "torch.set_num_threads(1)\n"
        f"serve([{vector_env}], int(sys.argv[sys.argv.index('--mlagents-port') + 1]), compress=True)\n"
    )
    path.chmod(0o755)
    return path


def train(who: str, folder: Path, behavior: str, settings: dict, *flags: object) -> list[Progress]:
    """Into `folder`, which is the run's own."""
    settings = {"trainer_type": "ppo" if who == STOCK else "split_ppo", "hyperparameters": {}} | settings
    config = write_config(folder.with_name(f"{folder.name}.yaml"), behavior, **settings)
    program = [SCRIPTS / "steadyhand", "train"] if who == DRIVER else [SCRIPTS / "mlagents-learn"]
    flags += ("--run-id", folder.name, "--results-dir", folder.parent, "--force", "--base-port", free_port())
    done = subprocess.run([*program, config, *map(str, flags)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    lines = LINE.findall(done.stdout + done.stderr)
    return [Progress(int(step), float(seconds), float(reward or "nan")) for step, seconds, reward in lines]
