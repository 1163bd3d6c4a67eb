"""Path models on other people's tracks: python benchmarks/paths_tracks.py FOLDER scores|gaps|speed|scaling"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from commands import measured
from PIL import Image
from scipy.spatial.distance import cdist

from steadyhand import paths
from steadyhand.paths.grid import interpolated

FOLDS, DRAWS, SEED = 5, 5, 2027
ETH_EXTENT = (-12, 18, -8, 18)


def eth_map(folder, scratch):
    """The obstacle picture, seen from above through its homography."""
    pixels = np.argwhere(np.asarray(Image.open(folder / "map.png")) > 127)
    x, y, w = np.loadtxt(folder / "H.txt") @ np.c_[pixels, np.ones(len(pixels))].T
    walls = np.histogram2d(y / w, x / w, (104, 120), (ETH_EXTENT[2:], ETH_EXTENT[:2]))[0] > 0
    Image.fromarray(walls[::-1]).save(scratch / "eth.png")
    return {"map": scratch / "eth.png", "map_extent": ETH_EXTENT}


def data_sets(folder, scratch):
    paper, eth = folder / "paper_shearwaters", folder / "eth_walkers"
    yield "paper", paths.read_tracks(paper), {"map": paper / "land.png"}
    yield "contest", paths.read_tracks(folder / "contest_shearwaters", "lon=1,lat=2,time=7,day=8"), {}
    yield "eth", paths.read_tracks(eth / "obsmat.txt", "time=1,id=2,x=3,y=5"), eth_map(eth, scratch)


def scores(folder, scratch):
    others = "rapanui_boobies.csv", "chagos_logger.csv"
    more = ((name, paths.read_tracks(folder / name), {}) for name in others)
    timeless = (
        "contest, no times of day",
        paths.read_tracks(folder / "contest_shearwaters", "lon=1,lat=2,seconds=6"),
    )
    for name, tracks, options in (*data_sets(folder, scratch), (*timeless, {"models": ["full"]}), *more):
        began = time.process_time()
        print(
            name, json.dumps(paths.fit(tracks, **options).facts), f"{time.process_time() - began:.0f} CPU s"
        )


def modified_hausdorff(a, b):
    distances = cdist(a, b)
    return max(distances.min(0).mean(), distances.min(1).mean())


def gap_errors(model, tracks, rng):
    """Of `fill` and of a straight line, with a fifth of each track's fixes removed in one piece."""
    plane, kept, truths = model.grid.plane, [], {}
    for name, rows in tracks.fixes.groupby("id", observed=True):
        if (length := len(rows) // 5) >= 2:
            first = rng.integers(1, len(rows) - length)
            kept.append(rows.drop(rows.index[first : first + length]))
            truths[name] = rows.iloc[first - 1 : first + length + 1]
    shortest = min(np.ptp(rows["time"]) for rows in truths.values()) / model.calendar.unit
    filled = paths.fill(model, replace(tracks, fixes=pd.concat(kept)), min_gap=0.99 * shortest)
    filled = filled.rename(columns={"lon": "x", "lat": "y", "seconds": "time"})
    for name, rows in truths.items():
        ends, truth = rows["time"].to_numpy()[[0, -1]], plane.places(rows[["x", "y"]].to_numpy())
        bridge = filled[(filled["id"] == name) & filled["time"].between(*ends, "neither")]
        guesses = (
            plane.places(bridge[["x", "y"]].to_numpy()),
            interpolated(bridge["time"], ends, truth[[0, -1]]),
        )
        yield name, *(modified_hausdorff(guess, truth[1:-1]) for guess in guesses)


def gaps(folder, scratch):
    rng = np.random.default_rng(SEED)
    for name, tracks, options in data_sets(folder, scratch):
        errors, folds = [], tracks.fixes["id"].cat.codes % FOLDS
        for fold in range(FOLDS):
            rest, held = (
                replace(tracks, fixes=tracks.fixes[rows]) for rows in (folds != fold, folds == fold)
            )
            model = paths.fit(rest, models=["full"], folds=0, **options)
            errors += [row for _ in range(DRAWS) for row in gap_errors(model, held, rng)]
        means = pd.DataFrame(errors).groupby(0).mean().to_numpy()
        again = means[rng.integers(len(means), size=(2000, len(means)))].mean(1)
        (ours, line), (low, high) = means.mean(0), np.quantile(1 - again[:, 0] / again[:, 1], (0.05, 0.95))
        print(
            f"{name}: fill {ours:.3g}, line {line:.3g}, {1 - ours / line:.1%} lower ({low:.0%} to {high:.0%})"
        )


def command(label, *arguments, exit_code=0):
    cost = measured("paths", *arguments, exit_code=exit_code)
    print(f"{label}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s, {cost.peak_mb} MB")


def speed(folder, scratch):
    paper, out = folder / "paper_shearwaters", scratch / "model.npz"
    fit = "fit", paper, "--map", paper / "land.png", "--out", out, "--force"
    command("fit, by default", *fit)
    command("fit timed", *fit, "--models=timed", "--folds=0")
    command("fit timed and full", *fit, "--models=timed,full", "--folds=0")
    command("predict", "predict", out, "--start=68,174", "--goal=182,72", "--duration=599")
    model = paths.PathModel.load(out)
    paths.predict(model, (68, 174), (69, 174), 2)
    for use in ("timed", "full"):
        for steps in (360, 599):
            began = np.array([time.perf_counter(), time.process_time()])
            paths.predict(model, (68, 174), (182, 72), steps, use=use).routes()
            wall, cpu = (time.perf_counter(), time.process_time()) - began
            print(f"{use}, {steps} steps, after start-up: {wall:.2f} s, {cpu:.2f} CPU s")
    command("too fine a grid", *fit, "--cell=0.01", exit_code=2)


def scaling(folder, scratch):
    """The boobies' tracks, as more birds: shifted copies."""
    birds, rng = pd.read_csv(folder / "rapanui_boobies.csv"), np.random.default_rng(SEED)
    for copies in (1, 10, 100):
        path = scratch / f"{copies}.csv"
        for i in range(copies):  # one at a time, since a command's peak memory counts this process's too
            north = (birds["Latitude"] + rng.normal(0, 0.01)).round(7)
            birds.assign(IDs=birds["IDs"] + f"-{i}", Latitude=north).to_csv(
                path, mode="a", header=not i, index=False
            )
        label = f"{copies * len(birds):,} fixes in {path.stat().st_size / 2**20:.1f} MB"
        command(f"{label}, inspect", "inspect", path)
        command(f"{label}, fit", "fit", path, "--out", scratch / "model.npz", "--force", "--folds=0")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {f.__name__: f for f in (scores, gaps, speed, scaling)}[sys.argv[2]](Path(sys.argv[1]), Path(scratch))
