"""The paddle text's four models and two checks of the split, over three seeds. Draws docs/paddle.svg.

python benchmarks/paddle_models.py FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
import yaml
from commands import read_json, run
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from ppo_runs import DRIVER, LSTM, train

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.recorder import write_demo
from steadyhand.views.page import plain, svg

ROOT = Path(__file__).parents[1]
SEEDS, EPISODES, WINDOW = (1, 2, 3), 100, 10


def models(folder: Path, seed: int) -> dict[str, tuple[str, dict]]:
    """All are the shipped config, changed as little as each needs. Each seed has its own recordings."""
    demo, shuffled = folder / f"{seed}.demo", folder / f"{seed}-shuffled.demo"
    run(
        "steadyhand",
        "record",
        "paddle",
        "--episodes=12",
        "--longest=250",
        "--seed",
        seed,
        "--out",
        demo,
        "--force",
    )
    recording = read_demo(demo)
    rows = np.flatnonzero(~recording.last)
    recording.actions[rows, 3:] = recording.actions[np.random.default_rng(seed).permutation(rows), 3:]
    write_demo(shuffled, recording)

    split = yaml.safe_load((ROOT / "trainers/configs/paddle_split_ppo.yaml").read_bytes())["behaviors"][
        "Paddle"
    ]
    cloning = split["hyperparameters"] | {"demo_path": str(demo)}
    alone = split | {"hyperparameters": {k: cloning[k] for k in ("learning_rate", "initial_log_std")}}
    memory = {"network_settings": split["network_settings"] | LSTM}
    added = {"max_steps": 0, "init_path": str(folder / f"3-axis LSTM-{seed}" / "Paddle3" / "checkpoint.pt")}
    return {
        "5-axis PPO": ("paddle", alone),
        "3-axis PPO": ("paddle3", alone),
        "3-axis LSTM": ("paddle3", alone | memory),
        "split": ("paddle", split | {"hyperparameters": cloning}),
        "split, the text's order": ("paddle", split | {"hyperparameters": cloning} | memory | added),
        "split, tilt shuffled": (
            "paddle",
            split | {"hyperparameters": cloning | {"demo_path": str(shuffled)}},
        ),
    }


def measure(folder: Path, scene: str, settings: dict, seed: int) -> dict:
    """A run that has been measured is not repeated."""
    behavior, kept = scene.capitalize(), folder / "figures.json"
    if not kept.exists():
        seconds = train(DRIVER, folder, behavior, settings, "--scene", scene, "--seed", seed)
        flags = "--scene", scene, "--episodes", EPISODES, "--seed", 5000 + seed, "--json"
        figures = json.loads(run("steadyhand", "evaluate", folder / f"{behavior}.onnx", *flags)[0])[
            "assisted"
        ]
        kept.write_text(json.dumps(figures | {"seconds": seconds[-1].seconds if seconds else 0}))
    return read_json(kept) | read_json(folder / behavior / "summary.json")


def draw(results: dict[str, list[dict]]) -> None:
    figure = Figure((8, 3.8), layout="constrained")
    axes = figure.add_subplot(xlabel="training steps", ylabel="reward for each dropped ball", yscale="symlog")
    for colour, (name, runs) in enumerate((n, r) for n, r in results.items() if r[0]["history"]):
        for number, facts in enumerate(runs):
            rows = np.array([[row["step"], row["reward"], row["terminations"]] for row in facts["history"]])
            rows = rows[: len(rows) // WINDOW * WINDOW].reshape(-1, WINDOW, 3)
            reward = rows[..., 1].sum(1) / rows[..., 2].sum(1).clip(min=1)
            axes.plot(rows[:, -1, 0], reward, f"C{colour}", linewidth=1.2, label=None if number else name)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(frameon=False, fontsize=9, loc="outside right upper")
    plain(axes)
    (ROOT / "docs" / "paddle.svg").write_text(svg(figure))


def main(folder: Path) -> None:
    results: dict[str, list[dict]] = {}
    for seed in SEEDS:
        for name, (scene, settings) in models(folder, seed).items():
            facts = measure(folder / f"{name}-{seed}", scene, settings, seed)
            results.setdefault(name, []).append(facts)
            scores = [round(row["score"], 2) for row in facts["cloned_actions"]]
            print(
                f"{name}, seed {seed}: {facts['bounces']:.1f} bounces, {facts['success']:.0%} never dropped, "
                f"{facts['seconds']:.0f} s of training, held-out scores {scores}",
                flush=True,
            )
    draw(results)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
