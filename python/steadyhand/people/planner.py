"""Train the planner that a scene's simulated people think with.

    python -m steadyhand.people.planner lander

It is larger than a trainer's value network, has its own seed, and never reaches a trainer or an export.
"""

import sys
from functools import cache, partial
from pathlib import Path

import torch
from rich.progress import track

from steadyhand.nn.optimizer import Optimizer
from steadyhand.planning.dynamics import KnownDynamics
from steadyhand.planning.soft_value import SoftValue
from steadyhand.planning.value_iteration import ROUGH_UPDATES, everyone, imagined, improve
from steadyhand.scenes import find_goal_scene

HIDDEN, LAYERS, BATCH, RATE, SEED = 64, 6, 512, 2e-3, 1_000_003
UPDATES = {"lander": 60_000, "navigation": 12_000}


def weights_path(scene_name: str) -> Path:
    return Path(__file__).with_name(f"{scene_name}_planner.pt")


def untrained(scene_name: str) -> SoftValue:
    return SoftValue(KnownDynamics(find_goal_scene(scene_name)), hidden=HIDDEN, layers=LAYERS)


@cache
def shipped_planner(scene_name: str) -> SoftValue:
    with torch.random.fork_rng([]):  # or the first run in a process would differ from the others
        planner = untrained(scene_name)
    planner.load_state_dict(torch.load(weights_path(scene_name), weights_only=True))
    return planner.requires_grad_(False)


def main(scene_name: str) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    planner = untrained(scene_name)
    starts = partial(everyone, find_goal_scene(scene_name))
    optimizer, batches = Optimizer(planner.weights()), imagined(planner, starts, BATCH)
    updates = UPDATES[scene_name]
    for update in track(range(updates), "Training the planner"):
        improve(planner, optimizer, next(batches), RATE * (1 - update / updates), update >= ROUGH_UPDATES)
    torch.save(planner.state_dict(), weights_path(scene_name))


if __name__ == "__main__":
    main(sys.argv[1])
