"""The shipped copilot configs over three seeds, and the kinds of goal inference. Draws docs/copilot.svg.

    python benchmarks/copilot_scenes.py FOLDER [lander] [quadrotor] [inference] [live]

Runs that FOLDER already holds are not trained again.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
import yaml
from commands import SCRIPTS, read_json, run, write_config
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from steadyhand.assist.trial import Arm
from steadyhand.bridge.contract import Model
from steadyhand.bridge.player import serve
from steadyhand.bridge.wire import free_port
from steadyhand.core.steps import Steps
from steadyhand.people.named import named_person
from steadyhand.people.piloted import Piloted
from steadyhand.scenes import find_scene
from steadyhand.training.evaluation import Exported, simulate
from steadyhand.views.page import plain, svg

ROOT, SEEDS, EPISODES = Path(__file__).parents[1], (1, 2, 3), 1000
UNSEEN = "misguided:gravity=0.6,main_power=1.3,side_power=0.5"
PILOTS = {
    "lander": (
        "laggy",
        "noisy",
        "noisy:p=0.6",
        "sensor",
        "misguided",
        UNSEEN,
        "misjudging",
        "expert",
        "none",
    ),
    "quadrotor": ("laggy", "noisy:p=0.9", "sensor", "expert", "none"),
}
SLIDER = (0, 0.125, 0.25, 0.375, 0.5, 0.75, 1)


def shipped(name: str) -> dict:
    return next(
        iter(yaml.safe_load((ROOT / f"trainers/configs/{name}.yaml").read_bytes())["behaviors"].values())
    )


def trained(folder: Path, scene: str, seed: int, **changes: str) -> Path:
    name, behavior = "-".join([scene, *changes.values(), str(seed)]), scene.capitalize()
    if not (folder / name / behavior / "summary.json").exists():
        settings, before = shipped(f"{scene}_copilot"), os.times()
        settings["hyperparameters"] |= changes
        flags = "--scene", scene, "--run-id", name, "--results-dir", folder, "--seed", seed, "--force"
        seconds = run(
            "steadyhand", "train", write_config(folder / f"{name}.yaml", behavior, **settings), *flags
        )[1]
        print(f"{name} trained in {seconds:.0f} s; {sum(os.times()[2:4]) - sum(before[2:4]):.0f} s of CPU.")
    return folder / name / f"{behavior}.onnx"


def fly(
    name: str, pilot: str, model: Path | None, seed: int, assistance: float = 0.5, episodes: int = EPISODES
) -> np.ndarray:
    """Success, crash and override."""
    scene = find_scene(name)
    arm = Arm("", Exported(Model.load(model), scene.spec, name), assistance) if model else Arm("alone")
    figures = simulate(scene, named_person(pilot, scene.spec, scene), arm, episodes, 9000 + seed).figures(
        scene
    )
    return np.array([figures[key] for key in ("success", "crash", "override")])


def shown(figures: np.ndarray) -> str:
    return " / ".join(f"{100 * share:.1f}" for share in figures)


def decision_time(path: Path) -> str:
    model, times = Model.load(path), []
    seen, masks = (
        np.full((1, sum(s[0] for s in model.shapes)), 0.3, np.float32),
        np.ones((1, sum(model.branches))),
    )
    for _ in range(2000):
        began = time.perf_counter()
        model(seen, masks, np.zeros((1, model.memory_size), np.float32))
        times.append(time.perf_counter() - began)
    return f"A decision of {path.parent.name} takes {1000 * np.median(times):.3f} ms."


def table(folder: Path, scene: str) -> None:
    models = {seed: trained(folder, scene, seed) for seed in SEEDS}
    print(decision_time(models[1]), "Success / crash / override, alone and then for each seed:")
    for pilot in PILOTS[scene]:
        rows = [
            fly(scene, pilot, None, 0)[:2],
            *(fly(scene, pilot, model, seed) for seed, model in models.items()),
        ]
        print(f"{scene} {pilot}: " + " | ".join(map(shown, rows)), flush=True)


def inference(folder: Path) -> None:
    figure = Figure((9, 3.2), layout="constrained")
    row = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, kind in zip(row, ("bayes", "lstm", "none"), strict=True):
        model = trained(folder, "lander", 1, **({} if kind == "bayes" else {"goal_inference": kind}))
        print(decision_time(model))
        for pilot in (*PILOTS["lander"][:5], "expert"):
            points = np.array([fly("lander", pilot, model, 1, assistance, 256) for assistance in SLIDER])
            print(f"{kind} {pilot}: {shown(points[SLIDER.index(0.5)])}", flush=True)
            line = axes.plot(
                points[:, 2], points[:, 0], marker=".", label=pilot if kind == "bayes" else None
            )[0]
            axes.plot(
                *points[SLIDER.index(0.5), [2, 0]],
                "o",
                color=line.get_color(),
                fillstyle="none",
                markersize=8,
            )
        axes.set(title=f"goal_inference: {kind}", xlabel="inputs overridden")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        plain(axes)
    row[0].set_ylabel("landings")
    figure.legend(frameon=False, fontsize=9, loc="outside right upper")
    (ROOT / "docs" / "copilot.svg").write_text(svg(figure))


class Sitting(Piloted):
    """A stand-in who stops playing after 50 episodes. The scene's own end reward stands for their button."""

    left = 50

    def step(self, actions: np.ndarray) -> Steps:
        if not self.left:
            raise EOFError
        steps = super().step(actions)
        self.left -= int(steps.done.sum())
        return steps


def live(folder: Path) -> None:
    before, scene = trained(folder, "lander", 1, pilot="laggy"), find_scene("lander")
    print(
        "Trained for laggy alone:",
        *(f"{p} {shown(fly('lander', p, before, 1))}" for p in ("laggy", "expert")),
    )
    for number, pilot in enumerate(("sensor", "misguided")):
        port, name = free_port(), f"live-{number}"
        command = [
            SCRIPTS / "steadyhand",
            "train",
            ROOT / "trainers/configs/lander_copilot_live.yaml",
            "--force",
        ]
        command += [
            "--initialize-from",
            before.parent.name,
            "--run-id",
            name,
            "--results-dir",
            folder,
            "--port",
            port,
        ]
        with subprocess.Popen(list(map(str, command))), suppress(EOFError):
            serve([Sitting(scene, 1, named_person(pilot, scene.spec, scene))], port)
        episodes = len(read_json(folder / name / "Lander" / "summary.json")["episodes"])
        figures = (shown(fly("lander", pilot, model, 1)) for model in (before, folder / name / "Lander.onnx"))
        print(f"{pilot}, before and after {episodes} live episodes: " + " | ".join(figures), flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    results = Path(sys.argv[1]).resolve()
    for part in sys.argv[2:] or ["lander", "quadrotor", "inference", "live"]:
        table(results, part) if part in PILOTS else {"inference": inference, "live": live}[part](results)
