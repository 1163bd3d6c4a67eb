"""The papers' trainers with default settings, on games that they treat as a user's own.

Each run must end in a model that passes the check and harms no player here, or in a pass-through that names
the failed check. Every player is simulated, and neither training nor the check meets them.

    python -m benchmarks.own_scenes FOLDER [--seed 1] [ROW ...]
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

from steadyhand.bridge.recorder import write_demo
from steadyhand.importing import import_callable

from . import recordings
from .commands import read_json, run, write_config
from .games.lander import STYLES

GAMES, EPISODES, RECORDED = "benchmarks.games", 100, 20
MISGUIDED = "misguided:gravity=0.4,main_power=1.5,side_power=2"
DRIVERS = tuple(f"kart_players:{name}" for name in ("novice", "decent", "hands_off", "brake"))


class Row(NamedTuple):
    trainer: str
    game: str  # a bundled scene, or a game's module:class
    players: tuple[str, ...]  # inverse_soft_q learns from recordings of the first


ROWS = {
    "lander-beliefs": Row("inverse_soft_q", "lander", (MISGUIDED, "expert")),
    "lander-copilot": Row("copilot", "lander:Moon", tuple(f"lander:{name}" for name in STYLES)),
    "kart-beliefs": Row("inverse_soft_q", "kart:Kart", DRIVERS),
    "kart-copilot": Row("copilot", "kart:Kart", DRIVERS),
    "aim-copilot": Row("copilot", "aim:Aim", ("aim:shaky", "aim:steady", "aim:hands_off")),
}


def record(row: Row, path: Path, seed: int) -> None:
    if ":" not in row.game:
        flags = "--episodes", RECORDED, "--seed", seed, "--out", path, "--force"
        run("steadyhand", "record", row.game, "--person", row.players[0], *flags)
        return
    seat = import_callable(f"{GAMES}.{row.players[0]}")
    write_demo(path, recordings.record(f"{GAMES}.{row.game}", "Game", seat, RECORDED, seed))


def measure(folder: Path, name: str, seed: int) -> None:
    row, run_id, prefix = ROWS[name], f"{name}-{seed}", f"{GAMES}." * (":" in ROWS[name].game)
    behavior, place = ("Game", "--gym") if prefix else (row.game.capitalize(), "--scene")
    summary, game = folder / run_id / behavior / "summary.json", (place, prefix + row.game)
    if not summary.exists():
        demo = folder / f"{run_id}.demo"
        settings = {"demo_path": str(demo)} if row.trainer == "inverse_soft_q" else {}
        config = write_config(folder / f"{run_id}.yaml", behavior, settings, trainer_type=row.trainer)
        if settings:
            record(row, demo, seed)
        run(
            "steadyhand",
            "train",
            config,
            *game,
            "--run-id",
            run_id,
            "--results-dir",
            folder,
            "--seed",
            seed,
            "--force",
        )
    facts = read_json(summary)
    print(f"{run_id}: {facts['reason']}", flush=True)
    for player in row.players if facts["assists"] else ():
        flags = "--person", prefix + player, "--episodes", EPISODES, "--seed", 9000 + seed, "--json"
        figures = json.loads(
            run("steadyhand", "evaluate", folder / run_id / f"{behavior}.onnx", *game, *flags)[0]
        )
        alone, assisted = (figures[arm] | figures[arm]["stats"] for arm in ("alone", "assisted"))
        keys = [
            key
            for key in ("return", "success", *figures["alone"]["stats"])
            if key in alone and key in assisted
        ]
        changes = ", ".join(f"{key} {alone[key]:.3g} → {assisted[key]:.3g}" for key in keys)
        print(
            f"  {player}: {changes}; {assisted['override']:.1%} changed, jitter {assisted['jitter']:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_intermixed_args()
    for each in given.rows:
        measure(given.folder.resolve(), each, given.seed)
