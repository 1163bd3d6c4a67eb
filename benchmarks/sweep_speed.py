"""A sweep with no early stopping, beside the same runs trained and evaluated one after another by hand."""

import json
import tempfile
from pathlib import Path

import typer
from commands import run, write_config

TRIALS, STEPS, EPISODES = (2, 20), 50_000, 100


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        plain = {"trainer_type": "split_ppo", "max_steps": STEPS}
        config = write_config(Path(name, "one.yaml"), "Lander", {}, **plain)
        one = run("steadyhand", "train", config, "--scene=lander", "--run-id=one", "--results-dir", name)[1]
        model = Path(name, "one", "Lander.onnx")
        one += run("steadyhand", "evaluate", model, "--scene=lander", f"--episodes={EPISODES}")[1]
        for trials in TRIALS:
            behavior = plain | {"hyperparameters": {"learning_rate": {"log_uniform": [1e-4, 1e-3]}}}
            tune = {
                "scene": "lander",
                "trials": trials,
                "seeds": [0],
                "episodes": EPISODES,
                "early_stopping": False,
            }
            (sweep := Path(name, f"{trials}.yaml")).write_text(
                json.dumps({"tune": tune, "behaviors": {"Lander": behavior}})
            )
            seconds = run("steadyhand", "tune", sweep, "--results-dir", name)[1]
            print(
                f"{trials} trials {seconds:.0f} s, singly {trials * one:.0f} s: {trials * one / seconds:.1f}×"
            )


if __name__ == "__main__":
    typer.run(main)
