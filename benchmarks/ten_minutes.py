"""Record ten landings in the window, train, and fly assisted: by a simulated person who presses real keys.

It needs Xvfb and xdotool. The person reads the recording as it grows, and so sees one decision later still.
"""

import json
import os
import subprocess
import time
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

import torch
import typer
from commands import SCRIPTS, run

from steadyhand.bridge.demo import read_demo
from steadyhand.people.named import named_person
from steadyhand.scenes import find_scene

LANDER, LANDINGS = find_scene("lander"), 10


def fly(person: str, demo: Path, seed: int, *flags: str) -> None:
    who, generator = named_person(person, LANDER.spec, LANDER), torch.Generator().manual_seed(seed)
    memory, columns = torch.zeros(1, who.memory_size(7)), LANDER.spec.situation_columns()
    flags += f"--record={demo}", f"--episodes={LANDINGS}", f"--seed={seed}"
    with subprocess.Popen([SCRIPTS / "steadyhand", "play", "lander", *flags]) as window:
        while not demo.exists() and window.poll() is None:
            subprocess.run(["xdotool", "mousemove", "300", "300", "key", "space", "sleep", "1"], check=True)
        held, seen = set[str](), 0
        while window.poll() is None:
            time.sleep(0.003)
            if seen == (seen := demo.stat().st_size):
                continue
            recording = read_demo(demo)
            x, first = (
                torch.from_numpy(recording.observations[-1:, columns]),
                torch.tensor(recording.first[-1:]),
            )
            pressed, memory = who.act(x, torch.ones(1, 5), memory, first, generator)
            engine, steer = pressed[0].tolist()
            keys = {
                key for key, on in {"space": engine, "Left": steer == 1, "Right": steer == 2}.items() if on
            }
            keys = set() if recording.done[-1] else keys
            if changes := [
                word for key in keys ^ held for word in ("keydown" if key in keys else "keyup", key)
            ]:
                subprocess.run(["xdotool", *changes], check=True)
            held = keys


def main(folder: Path, person: str = "late:gravity=0.6,main_power=1.3,delay=2", seed: int = 0) -> None:
    torch.set_num_threads(1)
    folder.mkdir(parents=True)
    os.chdir(folder)
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "980x640x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            os.environ["DISPLAY"], times = f":{screen.stdout.readline().strip()}", [time.perf_counter()]
            fly(person, Path("me.demo"), seed)
            times.append(time.perf_counter())
            config = files("steadyhand_trainers.configs") / "lander_me.yaml"
            run("steadyhand", "train", config, "--scene=lander", "--run-id=me", f"--seed={seed}")
            times.append(time.perf_counter())
            fly(person, Path("study/me/assisted.demo"), seed + 1, "--model=results/me/Lander.onnx")
            times.append(time.perf_counter())
        finally:
            screen.terminate()
    Path("me.demo").rename("study/me/alone.demo")
    figures = json.loads(run("steadyhand", "evaluate", "--recordings=study", "--json")[0])
    print(f"Lands {figures['alone']['success']:.0%} alone and {figures['assisted']['success']:.0%} assisted.")
    print("Seconds to record, train and fly:", *(round(b - a) for a, b in pairwise(times)))


if __name__ == "__main__":
    typer.run(main)
