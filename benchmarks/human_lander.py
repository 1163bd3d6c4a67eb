"""The main job on real people's gamepad play of Gym's continuous lander.

The folder holds observations.csv.gz and actions.csv.gz, each one JSON list a row, with no rewards and no
marks between episodes.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from commands import read_json, run, train, write_config

from steadyhand.bridge.gym import GymEnv, make_vector_env
from steadyhand.bridge.wire import free_port

JUMP = 0.25  # the lander never moves this far in a step, so such a move is a reset


def tidy(data: Path) -> pd.DataFrame:
    observations, actions = (
        np.array([json.loads(cell) for cell in pd.read_csv(data / f"{name}.csv.gz").iloc[:, 0]])
        for name in ("observations", "actions")
    )
    moved = np.linalg.norm(np.diff(observations[:, :2], axis=0), axis=1)
    episode = np.append(0, np.cumsum(moved > JUMP))
    same = episode[1:] == episode[:-1]
    # Which row's action fired the main engine tells whether a row holds the state before or after its action.
    lift = np.diff(observations[:, 3])[same]
    fits = [np.corrcoef(lift, fired[same] > 0)[0, 1] for fired in (actions[:-1, 0], actions[1:, 0])]
    print(f"Lift correlates {fits[0]:.2f} with the same row's action, and {fits[1]:.2f} with the next row's.")
    answered = np.roll(actions, -int(np.argmax(fits)), 0).clip(-1, 1)
    answered[np.append(~same, True)] = np.nan
    columns = {f"obs.VectorSensor_size8.{i}": values for i, values in enumerate(observations.T)}
    return pd.DataFrame(
        {"episode": episode, **columns, "action.0": answered[:, 0], "action.1": answered[:, 1]}
    )


def main(
    data: Path, folder: Path = Path("results/human"), driver: str = "mlagents-learn", seed: int = 0
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table, demo = folder / "people.csv", folder / "people.demo"
    vector_env = GymEnv(make_vector_env("LunarLanderContinuous-v3", 32), "Box2D")
    tidy(data).to_csv(table, index=False)
    print(run("steadyhand", "convert", table, demo, "--continuous=2", "--behavior=Box2D", "--force")[0])
    config = write_config(folder / "config.yaml", "Box2D", {"demo_path": str(demo)})
    print(f"Training took {train(config, 'people', vector_env, driver, '--seed', seed):.0f} s.")
    for name in ("belief", "summary"):
        print(json.dumps(read_json(folder / "people" / "Box2D" / f"{name}.json")))
    port = free_port()
    arguments = "evaluate", folder / "people" / "Box2D.onnx", "--editor", "--person", demo, "--port", port
    print(run("steadyhand", *arguments, vector_env=vector_env, port=port)[0])


if __name__ == "__main__":
    typer.run(main)
