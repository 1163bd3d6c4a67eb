"""Random beliefs in a scene that the trainer is not told: how well each is recovered, and how much it helps.

    python benchmarks/learned_beliefs.py [--scene navigation] [--people 20] [--seed 1]

The first run learns the scene, for the bundled `misguided` person. Everyone else starts from its value.
A run that has finished is only scored again.
"""

import json
import statistics
from pathlib import Path

import torch
import typer
from beliefs import RECORDED, covered, draw_people, play, refit
from commands import read_json

from steadyhand.beliefs.learned_dynamics import INERTIA_DECISIONS
from steadyhand.scenes import find_goal_scene
from steadyhand.training import checkpoints

PERSON_STEPS = 100_000  # max_steps of a further person, whose run takes only the check's share of them
# The learned parameters that have a truth, each with the lander's value that it stands for.
LANDER_NAMES = {
    "drift": "gravity",
    "gain_0_1": "main_power",
    "gain_1_1": "side_power",
    "gain_1_2": "side_power",
}

Truths = dict[str, dict[str, float]]  # by person


def lander_people(count: int, seed: int) -> Truths:
    people = draw_people("misguided", count, seed)
    return {who: {name: physics[real] for name, real in LANDER_NAMES.items()} for who, physics, _ in people}


def navigation_people(count: int, seed: int) -> Truths:
    """Navigation's people can believe in less inertia than there is, and not in more."""
    inertias = 0.4 + 0.6 * torch.rand(count, generator=torch.Generator().manual_seed(seed))
    return {
        f"misguided:coasting=1,acceleration=1,momentum={inertia ** (1 / INERTIA_DECISIONS):.5f}": {
            "inertia": inertia
        }
        for inertia in inertias.tolist()
    }


def main(
    scene: str = "lander",
    people: int = 20,
    steps: int = 1_500_000,
    episodes: int = 300,
    seed: int = 1,
    folder: Path = Path("results/learned"),
) -> None:
    torch.set_num_threads(1)
    game, folder = find_goal_scene(scene), folder / f"{scene}-{seed}"

    def measure(number: int, person: str, truth: dict[str, float]) -> dict:
        fitted = folder / str(number) / game.spec.behavior
        if not (fitted / "summary.json").exists():
            value, most = (folder / "0", PERSON_STEPS) if number else (None, steps)
            refit(value, game, person, RECORDED, 100 * seed + number, fitted.parent, learned_steps=most)
        belief, summary = (read_json(fitted / name) for name in ("belief.json", "summary.json"))
        alone, assisted = (
            play(game, person, m, episodes, 10_000 + number).figures(game) for m in (None, fitted)
        )
        row = {
            "person": person,
            "alone": alone["success"],
            "assisted": assisted["success"],
            "exported": summary["exported"],
            "steps": checkpoints.load(fitted / checkpoints.LATEST, {})["step"],
            "errors": [round(abs(belief[name]["estimate"] / true - 1), 3) for name, true in truth.items()],
            "covered": covered(belief, truth),
            "widths": [round(belief[name]["high"] / belief[name]["low"], 2) for name in truth],
        }
        print(json.dumps(row), flush=True)
        return row

    first = measure(0, "misguided", {})
    expert = play(game, "expert", folder / "0" / game.spec.behavior, episodes, 9999).figures(game)
    print(f"expert, with misguided's model: {expert['success']:.1%}", flush=True)
    drawn = (lander_people if scene == "lander" else navigation_people)(people, 2026 + seed)
    rows = [measure(number, *each) for number, each in enumerate(drawn.items(), 1)]
    errors, holds, widths = ([x for row in rows for x in row[key]] for key in ("errors", "covered", "widths"))
    alone, assisted = (statistics.mean(row[key] for row in rows) for key in ("alone", "assisted"))
    print(f"steps in all     {sum(row['steps'] for row in (first, *rows))}")
    print(f"median error     {statistics.median(errors):.1%}")
    print(f"interval holds   {statistics.mean(holds):.0%}, median span ×{statistics.median(widths):.2f}")
    print(f"succeeds         {alone:.1%} alone, {assisted:.1%} assisted")
    print(f"worst change     {100 * min(row['assisted'] - row['alone'] for row in rows):+.1f} points")


if __name__ == "__main__":
    typer.run(main)
