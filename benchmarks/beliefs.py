"""Twenty random beliefs on the lander: how well each is recovered, and how much each person is helped."""

import json
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

import torch
import typer
import yaml
from commands import read_json, run, write_config

from steadyhand.assist.trial import Arm, Score, Trial
from steadyhand.bridge.contract import Model
from steadyhand.cli.main import app
from steadyhand.core.stream import play_out
from steadyhand.people.named import named_person
from steadyhand.scenes import find_scene
from steadyhand.scenes.scene import GoalScene
from steadyhand.scenes.simulation import Simulation
from steadyhand.training.evaluation import Exported, simulate

LANDER = find_scene("lander")
RECORDED, EVALUATED, COMPETENT = 20, 300, 0.7
NETWORK = {"hidden_units": 48, "num_layers": 5}


def run_here(*arguments: object) -> None:
    """A steadyhand command in this process, which saves its start-up."""
    app([str(argument) for argument in arguments], standalone_mode=False)


def lands_as_believed(person: str, physics: dict[str, float], seed: int) -> float:
    world = Simulation(LANDER, EVALUATED)
    for name, value in physics.items():
        world.configure(name, value)
    who = named_person(person, LANDER.spec, LANDER)
    trial = Trial(LANDER.spec, world.columns, who, [Arm("alone")], EVALUATED, seed)
    play_out(world, trial, seed)
    return trial.scores()[0].figures(LANDER)["success"]


def draw_people(kind: str, count: int, seed: int) -> list[tuple[str, dict[str, float], float]]:
    """Each physics value uniform in 0.4 to 2, kept if the person can land in the world they believe in."""
    generator, people = torch.Generator().manual_seed(seed), []
    while len(people) < count:
        values = (0.4 + 1.6 * torch.rand(4, generator=generator)).tolist()
        physics = {name: round(value, 3) for name, value in zip(LANDER.physics, values, strict=True)}
        person = f"{kind}:" + ",".join(f"{name}={value}" for name, value in physics.items())
        if (believed := lands_as_believed(person, physics, seed)) >= COMPETENT:
            people.append((person, physics, believed))
    return people


def refit(
    value: Path | None,
    scene: GoalScene,
    person: str,
    episodes: int,
    seed: int,
    folder: Path,
    transfer: str = "best",
    command: Callable[..., object] = run_here,
    learned_steps: int = 0,
) -> Path:
    """Record a person, and train from the finished run `value`, if any. Gives the behavior's folder.

    With `learned_steps` as max_steps, the trainer is not told the scene.
    """
    demo, behavior = folder / "person.demo", scene.spec.behavior
    flags = f"--seed={seed}", "--force"
    run_here("record", scene.name, f"--person={person}", f"--episodes={episodes}", f"--out={demo}", *flags)
    start = {}
    if value:
        start["init_path"] = str(value / behavior / "checkpoint.pt")
        start["network_settings"] = read_config(value, behavior)["network_settings"]
    hyperparameters = {"demo_path": str(demo), "scene": scene.name, "transfer": transfer}
    if learned_steps:
        del hyperparameters["scene"]
        start |= {"max_steps": learned_steps, "network_settings": NETWORK}
    config = write_config(folder / "config.yaml", behavior, hyperparameters, **start)
    place = f"--run-id={folder.name}", f"--results-dir={folder.parent}"
    if learned_steps and value:  # Agents who wait for a round of the check to end take steps too.
        flags += ("--agents=32",)
    command("train", config, f"--scene={scene.name}", *place, *flags)
    return folder / behavior


def play(
    scene: GoalScene, person: str, model: Path | None, episodes: int, seed: int, keep: bool = False
) -> Score:
    """With the model that belongs to a behavior's folder, or alone."""
    policy = model and Exported(Model.load(model.with_suffix(".onnx")), scene.spec, scene.name)
    return simulate(scene, named_person(person, scene.spec, scene), Arm(person, policy), episodes, seed, keep)


def covered(belief: dict, physics: dict[str, float]) -> list[bool]:
    return [belief[name]["low"] <= true <= belief[name]["high"] for name, true in physics.items()]


def main(
    value: Path = Path("results/lander"),
    kind: str = "misguided",
    transfer: str = "best",
    people: int = 20,
    seed: int = 2027,
) -> None:
    """`value` is a finished lander run of inverse_soft_q."""
    torch.set_num_threads(1)
    folder, rows, seconds = value.with_name(f"{value.name}-{kind}-{transfer}"), [], []
    # With --force, a run that helps nobody would leave an earlier person's results in place.
    shutil.rmtree(folder, ignore_errors=True)

    def timed(*arguments: object) -> None:
        seconds.append(run("steadyhand", *arguments)[1])

    for number, (person, physics, believed) in enumerate(draw_people(kind, people, seed), seed + 1):
        fitted = refit(value, LANDER, person, RECORDED, number, folder / str(number), transfer, timed)
        belief = read_json(fitted / "belief.json")
        alone, assisted = (
            play(LANDER, person, model, EVALUATED, 10_000 + number).figures(LANDER)
            for model in (None, fitted)
        )
        rows.append(
            {
                "person": person,
                "believed": believed,
                "alone": alone["success"],
                "assisted": assisted["success"],
                "override": assisted["override"],
                "exported": read_json(fitted / "summary.json")["exported"],
                "seconds": round(seconds[-1], 1),
                "errors": [
                    round(abs(belief[name]["estimate"] / true - 1), 3) for name, true in physics.items()
                ],
                "covered": covered(belief, physics),
            }
        )
        print(json.dumps(rows[-1]), flush=True)
    summarize(rows)


def read_config(run_folder: Path, behavior: str = "Lander") -> dict:
    return yaml.safe_load((run_folder / "configuration.yaml").read_text())["behaviors"][behavior]


def summarize(rows: list[dict]) -> None:
    def mean(key: str) -> float:
        return statistics.mean(row[key] for row in rows)

    each = [statistics.median(row["errors"][i] for row in rows) for i in range(len(LANDER.physics))]
    print(f"median error     {statistics.median(e for row in rows for e in row['errors']):.1%}")
    print(
        "  by parameter   "
        + ", ".join(f"{name} {e:.1%}" for name, e in zip(LANDER.physics, each, strict=True))
    )
    print(f"interval holds   {statistics.mean(c for row in rows for c in row['covered']):.0%}")
    print(
        "lands            " + ", ".join(f"{mean(key):.1%} {key}" for key in ("alone", "assisted", "believed"))
    )
    print(f"gap closed       {(mean('assisted') - mean('alone')) / (mean('believed') - mean('alone')):.0%}")
    print(f"worst change     {100 * min(row['assisted'] - row['alone'] for row in rows):+.1f} points")
    print(f"override         {mean('override'):.0%}")
    print(f"exported         {sorted(row['exported'].partition(',')[0] for row in rows)}")
    print(f"seconds a person {mean('seconds'):.1f}, at most {max(row['seconds'] for row in rows)}")


if __name__ == "__main__":
    typer.run(main)
