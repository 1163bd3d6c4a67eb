"""Reading against the stock loader, and a decision in onnxruntime."""

import logging
import tempfile
import timeit
from pathlib import Path

import numpy as np
import typer
from commands import run
from mlagents.trainers.demo_loader import demo_to_buffer

from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import load_recordings
from steadyhand.errors import InputError


def reading(path: Path) -> None:
    """Ours includes the checks that come before training."""
    try:
        records = len(load_recordings(path)[0])
    except InputError:
        return
    ours = min(timeit.repeat(lambda: load_recordings(path), number=1, repeat=3))
    stock = min(timeit.repeat(lambda: demo_to_buffer(str(path), 1), number=1, repeat=2))
    print(
        f"read {path.name:<20} {records:>6} records {1e3 * ours:7.1f} ms, "
        f"stock {1e3 * stock:8.1f} ms: {stock / ours:.0f} times"
    )


def deciding(path: Path) -> None:
    """One agent, one thread."""
    model, rng = Model.load(path), np.random.default_rng(0)
    feed = {
        name: rng.uniform(0.1, 0.5, (1, *shape[1:])).astype(np.float32)
        for name, shape in model.inputs.items()
    }
    if model.branches:
        feed["action_masks"][:] = 1
    times = timeit.repeat(lambda: model.session.run(None, feed), number=1, repeat=3000)
    print(
        f"decide {path}: median {1e3 * np.median(times):.3f} ms, "
        f"99th percentile {1e3 * np.percentile(times, 99):.3f} ms"
    )


def main(model: Path = Path("results/lander/Lander.onnx"), demos: Path | None = None) -> None:
    """`demos` is a folder of further recordings to read."""
    logging.disable(logging.WARNING)
    deciding(model)
    with tempfile.TemporaryDirectory() as folder:
        ours = {episodes: Path(folder, f"lander-{episodes}.demo") for episodes in (20, 2000)}
        for episodes, path in ours.items():
            run("steadyhand", "record", "lander", "--person=misguided", "--episodes", episodes, "--out", path)
        for path in [*ours.values()] + (sorted(demos.glob("*.demo")) if demos else []):
            reading(path)


if __name__ == "__main__":
    typer.run(main)
