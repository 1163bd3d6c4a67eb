"""The paper's Figure 2 and the simulated counterpart of its Figure 3, with the figures that go with them."""

import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from importlib.resources import files
from multiprocessing import get_context
from pathlib import Path

import grid_study
import lander_study
import navigation_study
import numpy as np
import torch
import typer
from beliefs import LANDER, run_here
from commands import read_json
from matplotlib.figure import Figure

from steadyhand.files import write_atomically
from steadyhand.logs import show_logs
from steadyhand.views.page import BAD, BLUE, GOOD, GREY, NEITHER, plain

CONFIGS = {"navigation": "navigation_inverse_soft_q.yaml", "lander": "lander_online.yaml"}
MIX_UPS = {"one permutation": False, "a permutation for each cell": True}
PLACES = {  # of legends that would otherwise cover data
    "true return": {"loc": "upper right", "bbox_to_anchor": (1, 0.93), "ncols": 2},
    "fitted": {"loc": "upper left"},
}


def quiet() -> None:
    torch.set_num_threads(1)
    show_logs()
    logging.disable(logging.WARNING)


def train(scene: str, config: str, folder: Path, seed: int) -> None:
    path = files("steadyhand_trainers.configs") / config
    place = f"--run-id={scene}", f"--results-dir={folder}", "--force"
    run_here("train", path, f"--scene={scene}", f"--seed={seed}", *place)


def kept(path: Path, resume: bool, job: Callable, *arguments: object) -> dict:
    """A job's result and CPU seconds, saved so that --resume need not measure them again."""
    if not (resume and path.exists()):
        began, result = time.process_time(), job(*arguments)
        write_atomically(
            path, json.dumps({"result": result, "seconds": time.process_time() - began}).encode()
        )
    return read_json(path)


def measure(folder: Path, seeds: range, workers: int, resume: bool) -> tuple[dict, float]:
    """Results and CPU seconds. One value network for each scene, and one online model, serve all seeds."""
    with ProcessPoolExecutor(workers, get_context("spawn"), quiet) as pool:
        submitted = []

        def submit(name: str, job: Callable, *arguments: object) -> Future:
            submitted.append(pool.submit(kept, folder / f"{name}.json", resume, job, *arguments))
            return submitted[-1]

        values = {
            scene: submit(scene, train, scene, config, folder, seeds[0]) for scene, config in CONFIGS.items()
        }
        jobs = {
            name: [
                submit(f"grid-{each:d}-{s}", grid_study.study, s, each, folder / f"grid-{each:d}-{s}")
                for s in seeds
            ]
            for name, each in MIX_UPS.items()
        }
        for scene, study in {"navigation": navigation_study.study, "lander": lander_study.study}.items():
            values[scene].result()
            jobs[scene] = [
                submit(f"{scene}-{s}", study, folder / scene, s, folder / f"{scene}-{s}") for s in seeds
            ]
        found = {name: [job.result()["result"] for job in each] for name, each in jobs.items()}
    worst = min(people(found), key=lambda person: person["alone"]["success"])["person"]
    found["flights"] = [lander_study.flights(worst, model) for model in (None, folder / "lander" / "Lander")]
    return found, sum(job.result()["seconds"] for job in submitted)


def people(found: dict) -> list[dict]:
    return [person for seed in found["lander"] for person in seed["people"]]


def column(rows: list, *keys: str) -> np.ndarray:
    for key in keys:
        rows = [row[key] for row in rows]
    return np.array(rows, float)


def band(axes, x, runs: np.ndarray, colour: str, label: str, **style) -> None:
    mean, error = runs.mean(0), runs.std(0, ddof=1) / len(runs) ** 0.5
    axes.plot(x, mean, color=colour, label=label, marker="o", markersize=3, **style)
    axes.fill_between(x, mean - error, mean + error, color=colour, alpha=0.2, linewidth=0)


def finish(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        plain(axes)
        axes.title.set_fontsize(10)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, fontsize=8, **PLACES.get(axes.get_ylabel(), {}))
    figure.savefig(path, dpi=80)


def figure_2(found: dict, path: Path) -> None:
    figure = Figure((11, 6.6), layout="constrained")
    grids, (navigation, rewards) = figure.subplots(2, 2)
    for axes, name in zip(grids, MIX_UPS, strict=True):
        band(axes, grid_study.TASKS, column(found[name], "prior"), BLUE, "action-intent prior")
        band(axes, grid_study.TASKS, column(found[name], "certain"), GOOD, "no prior")
        band(axes, grid_study.TASKS, column(found[name], "free"), GOOD, "no prior, before the search", ls=":")
        axes.set(title=f"Grid world, {name}", xlabel="training tasks", ylabel="accuracy", ylim=(0, 1.03))
    band(navigation, navigation_study.EPISODES, column(found["navigation"], "curve"), BLUE, "fitted belief")
    navigation.set(title="Navigation", xlabel="recorded episodes", ylabel="dynamics error", ylim=(0, None))
    rows = [seed["rewards"] for seed in found["one permutation"]]
    methods = {
        "belief": (BLUE, "through the belief"),
        "serd": (NEITHER, "SERD"),
        "plain": (BAD, "MaxCausalEnt"),
    }
    for name, (colour, label) in methods.items():
        band(rewards, grid_study.REWARD_STEPS, column(rows, name), colour, label)
    for name, style in {"best": "--", "random": ":"}.items():
        rewards.axhline(column(rows, name).mean(), color=GREY, ls=style, lw=1, label=f"{name} policy")
    rewards.set(
        title="Rewards from misguided play, one permutation", xlabel="gradient steps", ylabel="true return"
    )
    finish(figure, path)


def figure_3(found: dict, path: Path) -> None:
    figure, rows = Figure((11, 6.6), layout="constrained"), people(found)
    (rates, gains, beliefs), (*flights, spare) = figure.subplots(2, 3)
    spare.remove()
    arms = {"alone": (BAD, "alone"), "own": (BLUE, "own model"), "online": (GOOD, "online model")}
    for name, (colour, label) in arms.items():
        dots = {"s": 18, "color": colour, "label": label, "alpha": 0.6}
        rates.scatter(column(rows, name, "crash"), column(rows, name, "success"), **dots)
        if name != "alone":
            gains.scatter(column(rows, "alone", "success"), column(rows, name, "success"), **dots)
    rates.set(title=f"{len(rows)} simulated people", xlabel="crash rate", ylabel="success rate")
    gains.plot([0, 1], [0, 1], color=GREY, lw=1, ls="--")
    gains.set(title="Each person", xlabel="success alone", ylabel="success assisted")
    for i, name in enumerate(LANDER.physics):
        estimate, low, high = column(rows, "belief")[:, i].T
        errors = estimate - low, high - estimate
        beliefs.errorbar(column(rows, "true")[:, i], estimate, errors, fmt="o", ms=3, lw=0.6, label=name)
    beliefs.plot([0.4, 2], [0.4, 2], color=GREY, lw=1, ls="--")
    beliefs.set(title="Beliefs, with 90% intervals", xlabel="true", ylabel="fitted")
    for axes, paths, title in zip(flights, found["flights"], ("alone", "with the online model"), strict=True):
        for x, y, landed in paths:
            axes.plot(x, y, color=GOOD if landed else BAD, lw=1)
        axes.set(
            title=f"The worst pilot, {title}",
            xlabel="x, from the pad",
            ylabel="y",
            xlim=(-1.3, 1.3),
            ylim=(0, 1.6),
        )
    finish(figure, path)


def tell(rows: list, *keys: str) -> None:
    """The mean and the range of every number below `keys`. A curve is given by its means."""
    below = rows[0]
    for key in keys:
        below = below[key]
    if isinstance(below, dict):
        for key in below:
            tell(rows, *keys, key)
    elif keys[-1] not in ("person", "true", "belief") or "rewards" in keys:
        values = column(rows, *keys)
        if values.ndim == 2 and keys[-1] not in ("covered", "loose"):
            print(
                f"  {' / '.join(keys):42}{values.mean(0).round(3)}, last at least {values[:, -1].min():.3f}"
            )
        else:
            print(f"  {' / '.join(keys):42}{values.mean():.3f}  ({values.min():.3f} to {values.max():.3f})")


def main(
    results: Path = Path("results/beliefs"),
    docs: Path = Path("docs"),
    seeds: int = 10,
    first_seed: int = 200,
    workers: int = 2,
    resume: bool = False,
) -> None:
    """Run it in a checkout's root. --resume keeps what has been measured."""
    began = time.perf_counter()
    found, seconds = measure(results, range(first_seed, first_seed + seeds), workers, resume)
    figure_2(found, docs / "beliefs-figure-2.png")
    figure_3(found, docs / "beliefs-figure-3.png")
    tables = {name: found[name] for name in (*MIX_UPS, "navigation")}
    tables |= {"lander": people(found), "correct beliefs": [seed["correct"] for seed in found["lander"]]}
    for name, rows in tables.items():
        print(name)
        tell(rows)
    alone, own, online = (column(people(found), arm, "success").mean() for arm in ("alone", "own", "online"))
    print(f"The online model closes {(online - alone) / (own - alone):.0%} of the gap that own models close.")
    print(f"{time.perf_counter() - began:.0f} s on the clock; the jobs took {seconds:.0f} CPU-seconds.")


if __name__ == "__main__":
    typer.run(main)
