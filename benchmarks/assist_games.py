"""`assist` on games that it knows nothing of, with players that it never trained with.

    python benchmarks/assist_games.py [GAME ...] [--seeds 1,2,3]

Every config holds only `trainer_type` and `max_steps`. A run that has finished is only scored again.
`cartpole` and `people` are played by clones of real people, from the folder that STEADYHAND_REAL_DATA names;
their `-recorded` twins add `demo_path`.
"""

import json
import os
import sys
from pathlib import Path
from statistics import fmean, median
from typing import Annotated, NamedTuple

import numpy as np
import torch
import typer
from commands import read_json, run, write_config
from games import lander, people

from steadyhand.assist.trial import Arm, Trial
from steadyhand.bridge.contract import Model
from steadyhand.bridge.gym import GymEnv, make_vector_env
from steadyhand.core.stream import play_out
from steadyhand.people.scripted import AtTheControls
from steadyhand.training.evaluation import evaluate_gym


class Game(NamedTuple):
    gym: str
    max_steps: int
    module: str  # of its players
    players: tuple[str, ...]
    episodes: int = 512
    recordings: bool = False


KART, AIM = ("novice", "decent", "hands_off", "brake"), ("shaky", "steady", "hands_off")
GAMES = {
    "kart": Game("games.kart:Kart", 4_000_000, "kart_players", KART),
    "stick": Game("games.kart:AnalogueKart", 4_000_000, "kart_players", KART),
    "endless": Game("games.kart:EndlessKart", 2_000_000, "kart_players", KART, 32),
    "aim": Game("games.aim:Aim", 8_000_000, "aim", AIM, 256),
    "no-goal": Game("games.aim:AimNoGoal", 8_000_000, "aim", AIM, 256),
    "lander": Game("games.lander:Moon", 6_000_000, "lander", tuple(lander.STYLES), 256),
    "box2d": Game("games.box2d:MovedPad", 6_000_000, "box2d", ("laggy", "noisy"), 200),
    "cartpole": Game("CartPole-v1", 1_000_000, "people", people.CARTPOLE, 200),
    "cartpole-recorded": Game("CartPole-v1", 1_000_000, "people", people.CARTPOLE, 200, recordings=True),
    "people": Game("games.box2d:FixedPad", 2_000_000, "people", people.LANDER, 64),
    "people-recorded": Game("games.box2d:FixedPad", 2_000_000, "people", people.LANDER, 64, recordings=True),
}


def recordings(names: tuple[str, ...], folder: Path) -> Path:
    """The real people's own play, as .demo files."""
    for name in names:
        table = people.recorded(name).filter(regex=r"^(episode|obs\.|action\.|reward|terminated|truncated)")
        sensor = f"VectorSensor_size{len(table.filter(like='obs.').columns)}"
        folder.mkdir(parents=True, exist_ok=True)
        table.set_axis(table.columns.str.replace("state", sensor), axis=1).to_csv(
            folder.with_suffix(".csv"), index=False
        )
        actions = "--branches=2" if name in people.CARTPOLE else "--continuous=2"
        run("steadyhand", "convert", folder.with_suffix(".csv"), folder / f"{name}.demo", actions, "--force")
    return folder


def trained(name: str, seed: int, folder: Path) -> Path:
    game, run_id = GAMES[name], f"{name}-{seed}"
    if not (folder / run_id / "Game" / "summary.json").exists():
        given = {"demo_path": str(recordings(game.players, folder / name))} if game.recordings else {}
        config = write_config(
            folder / f"{run_id}.yaml", "Game", given, trainer_type="assist", max_steps=game.max_steps
        )
        flags = "--run-id", run_id, "--results-dir", folder, "--seed", seed, "--force"
        print(f"Training took {run('steadyhand', 'train', config, '--gym', game.gym, *flags)[1]:.0f} s.")
    print(read_json(folder / run_id / "Game" / "summary.json")["reason"])
    return folder / run_id / "Game.onnx"


def show(label: str, figures: list[dict]) -> None:
    """Means over these evaluations, alone → assisted."""
    alone, assisted = ([each[arm] | each[arm]["stats"] for each in figures] for arm in ("alone", "assisted"))
    cells = []
    for key in (*figures[0]["assisted"]["stats"], "length", "override", "jitter"):
        means = (
            fmean(values) for rows in (alone, assisted) if (values := [r[key] for r in rows if key in r])
        )
        cells.append(f"{key} " + " → ".join(f"{mean:.3g}" for mean in means))
    print(f"  {label:13}", *cells, sep="  ", flush=True)


def show_likeness(name: str, gym: str) -> None:
    """A real person beside their clone: how long an episode lasts, and how often the input changes."""
    table = people.recorded(name).dropna(subset="action.0")
    theirs = np.diff(table.filter(like="action.").to_numpy(), axis=0).any(1).mean()
    vector_env = GymEnv(make_vector_env(gym, 32), name)
    vector_env.player, inputs = people.Clone(name, vector_env.envs), vector_env.spec.pilot_columns()[:-2]
    trial = Trial(vector_env.spec, inputs, AtTheControls(), [Arm("alone")], 96, 0, shown=96)
    play_out(vector_env, trial, 0)
    episodes = trial.scores()[0].shown
    clones = torch.cat([episode.actions for episode in episodes]).diff(dim=0).any(1).float().mean()
    lengths = table.groupby("episode").size().median(), median(len(e.actions) for e in episodes)
    print(f"  {name:13}  person, clone: median length {lengths}, switches {theirs:.2f} and {clones:.2f}")


def main(
    games: Annotated[list[str] | None, typer.Argument()] = None,
    seeds: str = "1,2,3",
    folder: Path = Path("results/assist"),
) -> None:
    torch.set_num_threads(1)
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # so that the trainer finds `games`
    for name in games or GAMES:
        game, everyone = GAMES[name], []
        for seed in map(int, seeds.split(",")):
            print(f"{name}, seed {seed}")
            model, scores = Model.load(trained(name, seed, folder)), {}
            for player in game.players:
                person = f"games.{game.module}:{player}"
                episodes = min(game.episodes, 32) if player in ("hands_off", "brake") else game.episodes
                scores[player] = evaluate_gym(model, game.gym, person, episodes, 1000 + seed, 0.5)
                show(player, [scores[player]])
                if game.module == "people":
                    show_likeness(player, game.gym)
            (folder / f"{name}-{seed}.json").write_text(json.dumps(scores))
            everyone += scores.values()
        if game.module in ("lander", "people"):
            show("everyone", everyone)


if __name__ == "__main__":
    typer.run(main)
