"""Kill each shipped config's run after its halfway checkpoint, resume it, and score the exported model."""

import json
import subprocess
import sys
import time
from pathlib import Path

import typer
import yaml
from commands import SCRIPTS, run

from steadyhand.training import checkpoints

RUNS = {  # the scene, who plays, and the figure
    "lander_inverse_soft_q": ("lander", "misguided", "success"),
    "lander_copilot": ("lander", "laggy", "success"),
    "paddle_split_ppo": ("paddle", None, "bounces"),
    "wayfinding_travel_time_irl": ("wayfinding", None, "success"),
}


def main(folder: Path, seed: int = 7) -> None:
    """Run it in a checkout's root."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (scene, person, figure) in RUNS.items():
        config = yaml.safe_load(Path(f"trainers/configs/{name}.yaml").read_bytes())
        ((behavior, settings),) = config["behaviors"].items()
        settings["checkpoint_interval"] = settings["max_steps"] // 2
        (path := folder / f"{name}.yaml").write_text(yaml.safe_dump(config))
        train = (
            "train",
            str(path),
            f"--scene={scene}",
            f"--run-id={name}",
            f"--results-dir={folder}",
            f"--seed={seed}",
        )
        with subprocess.Popen([SCRIPTS / "steadyhand", *train], stdout=sys.stderr) as process:
            while process.poll() is None and not (folder / name / behavior / checkpoints.LATEST).exists():
                time.sleep(0.01)
            process.kill()
        run("steadyhand", *train, "--resume")
        flags = [
            f"--scene={scene}",
            "--json",
            *([f"--person={person}", "--episodes=500"] if person else ["--episodes=100"]),
        ]
        figures = json.loads(run("steadyhand", "evaluate", folder / name / f"{behavior}.onnx", *flags)[0])
        print(f"{name:28}{figure} {figures['assisted'][figure]:.3f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
