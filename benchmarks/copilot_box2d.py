"""The copilot on a scene we did not write: Gymnasium's continuous lander, with a hidden pad that moves.

Success is coming to rest between the flags. `--people` names real play, as human_lander.py reads it.
"""

import os
from pathlib import Path

import numpy as np
import torch
import typer
from commands import read_json, run, train, write_config
from games.box2d import PADS
from gymnasium.envs.box2d import lunar_lander
from human_lander import tidy

from steadyhand.assist.trial import Arm, Trial
from steadyhand.bridge.contract import Model
from steadyhand.bridge.gym import GymEnv, make_vector_env
from steadyhand.core.stream import Transitions, play_out
from steadyhand.people.named import named_person
from steadyhand.people.person import Person
from steadyhand.training.evaluation import Exported, find_person
from steadyhand.training.pilots import learned_expert

AGENTS = 128


class Scripted(Person):
    """Gymnasium's own pilot, which the copilot never trained with, aimed at the pad."""

    def __init__(self, vector_env: GymEnv) -> None:
        self.env = vector_env.envs.envs[0]

    def decide(self, x: torch.Tensor, mask: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        states = [[row[0] - row[8], *row[1:8]] for row in x.tolist()]
        return torch.tensor(np.array([lunar_lander.heuristic(self.env, state) for state in states])).float()


class Judged(Trial):
    """Counts endings. Coming to rest beside the pad is neither a success nor a crash."""

    successes = crashes = 0

    def observe(self, transitions: Transitions) -> None:
        ended = transitions.terminated & (self.playing[transitions.slots] >= 0)
        moving = transitions.after[ended, 3:5].any(1)  # Box2D zeroes the velocity of a body at rest
        self.successes += int((transitions.rewards[ended] > 0).sum())
        self.crashes += int(moving.sum())
        super().observe(transitions)


def fly(vector_env: GymEnv, person: Person, arm: Arm, episodes: int, seed: int) -> str:
    trial = Judged(vector_env.spec, vector_env.spec.situation_columns(), person, [arm], episodes, seed)
    play_out(vector_env, trial, seed)
    return f"{trial.successes / episodes:6.1%} / {trial.crashes / episodes:5.1%}"


def recordings(people: Path, folder: Path) -> Path:
    """They all flew to the middle, so each episode is moved sideways to a random pad."""
    table, path, demo = tidy(people), folder / "people.csv", folder / "people.demo"
    pads = np.random.default_rng(0).choice(PADS, table["episode"].max() + 1)[table["episode"]]
    table.insert(1, "obs.Goal.0", pads)
    table["obs.VectorSensor_size8.0"] += pads
    table.to_csv(path, index=False)
    run("steadyhand", "convert", path, demo, "--continuous=2", "--behavior=Box2D", "--force")
    return demo


def main(
    folder: Path = Path("results/copilot-box2d"),
    people: Path | None = None,
    seed: int = 1,
    steps: int = 4_000_000,
    episodes: int = 1000,
    trained: bool = False,
) -> None:
    torch.set_num_threads(1)
    folder.mkdir(parents=True, exist_ok=True)
    vector_env, name = GymEnv(make_vector_env("games.box2d:MovedPad", AGENTS), "Box2D"), f"seed-{seed}"
    pilots = ["laggy:p=0.85", "noisy:p=0.3", *([str(recordings(people, folder))] if people else [])]
    settings = {"trainer_type": "copilot", "max_steps": steps, "summary_freq": steps // 20}
    settings["network_settings"] = {"hidden_units": 64, "num_layers": 4}
    if not trained:
        config = write_config(folder / f"{name}.yaml", "Box2D", {"pilot": pilots}, **settings)
        seconds = train(config, name, vector_env, "steadyhand", "--seed", seed)
        print(f"Training took {seconds:.0f} s; scene and trainer used {sum(os.times()[:4]):.0f} s of CPU.")
    print(read_json(folder / name / "Box2D" / "summary.json")["reason"])

    model = folder / name / "Box2D.onnx"
    assisted, expert = (
        Arm("assisted", Exported(Model.load(model), vector_env.spec, "Box2D")),
        learned_expert(model, vector_env.spec)[0],
    )
    cast = {
        pilot: named_person(pilot, vector_env.spec, None, expert) for pilot in (*pilots[:2], "expert", "none")
    }
    cast |= {
        f"scripted, {pilot}": named_person(pilot, vector_env.spec, None, Scripted(vector_env))
        for pilot in pilots[:2]
    }
    if people:
        cast["cloned people"] = find_person(pilots[-1], vector_env.spec, None, seed + 100)
    print(f"{'success / crash':<24}{'assisted':>15}{'alone':>17}")
    for label, person in cast.items():
        arms = (assisted, episodes if label in pilots else episodes // 4), (Arm("alone"), episodes // 8)
        print(
            f"{label:<24}", *(fly(vector_env, person, *arm, 100 + seed) for arm in arms), sep="  ", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
