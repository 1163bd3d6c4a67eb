"""`travel_time_irl` under both drivers, beside its simulated person. Run it in a checkout's root."""

import os
import tempfile
from pathlib import Path

import numpy as np
import torch
from commands import SCRIPTS, run

from steadyhand.assist.trial import Arm
from steadyhand.bridge.contract import Model
from steadyhand.bridge.wire import free_port
from steadyhand.people.named import named_person
from steadyhand.scenes import find_scene
from steadyhand.training.evaluation import Exported, simulate

ROOM, CONFIG = find_scene("wayfinding"), Path("trainers/configs/wayfinding_travel_time_irl.yaml")
TIME, GRASS, WATER, FLOWERS = 4, 6, 7, 8  # in a flat observation


def score(label, person, model=None):
    policy = model and Exported(Model.load(model), ROOM.spec, "the room")
    played = simulate(ROOM, named_person(person, ROOM.spec, ROOM), Arm(label, policy), 500, 5000, keep=True)
    walks = [episode.observations for episode in played.shown]
    short, long = (
        [walk[:, FLOWERS].max() for walk in walks if a <= walk[0, TIME] <= b] for a, b in ((0, 7), (15, 99))
    )
    off_path = torch.cat(walks)[:, [GRASS, WATER]].sum(1).mean()
    print(
        f"{label}: on time {played.figures(ROOM)['success']:.1%}, by the flowers {np.mean(short):.0%} "
        f"with up to 7 s and {np.mean(long):.0%} with 15 s or more, on grass or water {off_path:.1%}"
    )


def train(label, folder, program, *arguments):
    before = os.times()
    run(program, *arguments, "--run-id=run", "--force", "--seed=1", "--results-dir", folder)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    score(f"{label} ({seconds:.0f} CPU s)", "none", folder / "run" / "Wayfinding.onnx")


def main(folder):
    torch.set_num_threads(1)
    (build := folder / "build").write_text(
        f'#!/bin/sh\nexec "{SCRIPTS}/steadyhand" player wayfinding --agents 64 "$@"\n'
    )
    build.chmod(0o755)
    served = "--env", build, f"--base-port={free_port()}"
    score("the simulated person", "expert")
    train("steadyhand train", folder, "steadyhand", "train", CONFIG, "--scene=wayfinding")
    train("mlagents-learn", folder, "mlagents-learn", CONFIG, *served)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
