"""Seconds and memory of each command that does not train, on a usual input and on ten times that."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from commands import Cost, measured

from steadyhand.bridge.demo import HEADER_BYTES

SAMPLES = Path(__file__).parents[1] / "unity" / "com.steadyhand.assist" / "Samples~"
LANDER, PADDLE = (SAMPLES / name / f"{name}.onnx" for name in ("Lander", "Paddle"))
PLUG_IN = """
import time, mlagents.trainers.learn
began = time.perf_counter()
import steadyhand_trainers
steadyhand_trainers.register()
print(f"{time.perf_counter() - began:.2f}")
"""


def write_tracks(path: Path, count: int) -> None:
    """Made-up walks of 100 fixes across a square, with a gap in each."""
    rng, share = np.random.default_rng(count), np.linspace(0, 1, 110)[:, None]
    starts, goals = rng.uniform(0, 100, (2, count, 1, 2))
    points = starts + share * (goals - starts) + rng.normal(0, 0.3, (count, 110, 2)).cumsum(1)
    ids, times = np.indices((count, 110)).reshape(2, -1)
    frame = pd.DataFrame({"id": ids, "t": times, "x": points[..., 0].ravel(), "y": points[..., 1].ravel()})
    frame[~frame["t"].between(50, 59)].round(3).to_csv(path, index=False)


def commands(folder: Path, times: int) -> dict[str, Cost]:
    demo, table, tracks, model = (folder / name for name in ("a.demo", "a.csv", "tracks.csv", "paths.npz"))
    person, found = ("--person=misguided", f"--seed={times}"), {}

    def measure(label: str, *arguments: object) -> None:
        found[label] = measured(*arguments)

    measure("record, 20 landings", "record", "lander", *person, f"--episodes={20 * times}", "--out", demo)
    measure(
        "record, 20 paddle episodes",
        "record",
        "paddle",
        f"--episodes={20 * times}",
        "--out",
        folder / "b.demo",
    )
    measure("inspect, the landings", "inspect", demo)
    measure("inspect, the paddle episodes", "inspect", folder / "b.demo")
    measure("convert, the landings to CSV", "convert", demo, table)
    measure("convert, and back", "convert", table, folder / "c.demo", "--like", demo)
    measure(
        "evaluate, 200 landings", "evaluate", LANDER, "--scene=lander", *person, f"--episodes={200 * times}"
    )
    measure("evaluate, 20 paddle episodes", "evaluate", PADDLE, "--scene=paddle", f"--episodes={20 * times}")
    for name, flags in {"alone": (), "assisted": ("--model", LANDER)}.items():
        measured(
            "record",
            "lander",
            *person,
            "--episodes=30",
            *flags,
            "--out",
            folder / "study" / "0" / f"{name}.demo",
        )
    for participant in range(1, 12 * times):
        shutil.copytree(folder / "study" / "0", folder / "study" / str(participant))
    measure("evaluate, a study of 12", "evaluate", "--recordings", folder / "study", "--out", folder / "out")
    write_tracks(tracks, 20 * times)
    measure("paths inspect, 20 tracks", "paths", "inspect", tracks)
    measure("paths fit", "paths", "fit", tracks, "--out", model)
    trip = "--start=30,30", "--goal=60,60", "--duration=100", f"--routes={20 * times}"
    measure("paths predict, 20 routes", "paths", "predict", model, *trip, "--out", folder / "trip.csv")
    measure("paths fill", "paths", "fill", model, tracks, "--out", folder / "filled.csv")
    return found


def gigabyte(demo: Path) -> Path:
    """A closed recording's records, over and over."""
    data, large = demo.read_bytes(), demo.with_name("large.demo")
    start = HEADER_BYTES + 1 + data[HEADER_BYTES]
    with large.open("wb") as file:
        file.write(data[:start])
        while file.tell() < 1 << 30:
            file.write(data[start : -data[0]])
    return large


def limits(folder: Path) -> None:
    """`folder` holds the landings that `commands` recorded. Each large file is deleted in turn."""
    large, landings = folder / "large.csv", pd.read_csv(folder / "a.csv", dtype=str, keep_default_na=False)
    episodes, rest = landings.pop("episode").astype(int), landings.to_csv(index=False).splitlines()
    with large.open("w") as file:
        file.write(f"episode,{rest[0]}\n")
        while file.tell() < 1 << 30:
            file.writelines(f"{episode},{row}\n" for episode, row in zip(episodes, rest[1:], strict=True))
            episodes += episodes.nunique()
    cost = measured("convert", large, folder / "converted.demo", "--like", folder / "a.demo")
    print(f"convert, 1 GB of CSV: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s, {cost.peak_mb} MB")
    (folder / "converted.demo").unlink()
    with large.open("w") as file:
        file.write("id,time,lon,lat\n")
        file.writelines(["bird,2024-06-30 17:05:30,139.25000,38.46000\n" * 100_000] * 310)
    print(f"Refusing 31 million fixes: {measured('paths', 'inspect', large, exit_code=2).seconds:.1f} s")
    large.unlink()


def main() -> None:
    print(f"--help {min(measured('--help').seconds for _ in range(5)):.2f} s")
    added = subprocess.run([sys.executable, "-c", PLUG_IN], capture_output=True, text=True, check=True).stdout
    print(f"The plug-in adds {added.strip()} s to mlagents-learn")
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as tenfold:
        small, large = commands(Path(usual), 1), commands(Path(tenfold), 10)
        for label in small:
            costs = small[label], large[label]
            print(f"{label:32}" + "".join(f"{cost.seconds:7.1f} s {cost.peak_mb:5} MB" for cost in costs))
        cost = measured("inspect", gigabyte(Path(tenfold, "a.demo")))
        print(f"inspect, 1 GB of landings: {cost.seconds:.1f} s, {cost.peak_mb} MB")
        limits(Path(tenfold))


if __name__ == "__main__":
    typer.run(main)
