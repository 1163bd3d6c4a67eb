"""Steps a second on the kart over the wire: split_ppo under both drivers, beside stock PPO.

    python benchmarks/wire_speed.py [--port N] [--only "steadyhand train"] [--case 256x10]

All have ML-Agents' default 2×128 actor and critic, batch 1,024, buffer 10,240 and 3 epochs. Start-up is left
out. The scene runs in this process, so its CPU time, encoding included, is counted apart from the trainer's.
That of mlagents-learn includes its busy wait for the scene. Linux only, since it is read from /proc.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from commands import SCRIPTS, write_config
from games.kart import Kart
from ppo_runs import DRIVER, PLUG_IN, STOCK

from steadyhand.bridge.gym import GymEnv
from steadyhand.bridge.player import serve
from steadyhand.bridge.wire import free_port
from steadyhand.core.steps import Steps

OWN_OBSERVATIONS = 10  # with more, stock PPO takes long, and runs only if it is named
CASES = ["32x10", "256x10", "256x800"]  # agents, and observations of each
# The steps between which each is timed. Ours compile code in their first update, and stock PPO does not.
TIMED = {STOCK: (1024, 33_792), PLUG_IN: (12_288, 43_008), DRIVER: (12_288, 94_208)}
# mlagents-learn listens on a port of our choosing only if it is given a build to start.
IDLE_BUILD = "#!/bin/sh\nwhile kill -0 $PPID; do sleep 1; done\n"


class Seconds(NamedTuple):
    wall: float
    trainer: float  # CPU time, of all its processes
    scene: float  # CPU time


def cpu_seconds(group: int) -> float:
    """Of a process group."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            ticks += (int(fields[11]) + int(fields[12])) * (int(fields[2]) == group)
    return ticks / os.sysconf("SC_CLK_TCK")


class TimedKart:
    """Reads the clocks at the two `marks`, and then ends the trainer. Its observations are repeated."""

    def __init__(self, agents: int, observations: int, trainer: int, marks: tuple[int, int]) -> None:
        self.kart = GymEnv(Kart(agents), "Kart", pilot=False)
        self.copies, self.configure = observations // OWN_OBSERVATIONS, self.kart.configure
        sensors = tuple(replace(s, shape=(s.size * self.copies,)) for s in self.kart.spec.sensors)
        self.spec = replace(self.kart.spec, sensors=sensors)
        self.trainer, self.marks, self.steps, self.readings = trainer, marks, 0, list[Seconds]()

    def reset(self, seed: int) -> Steps:
        return self._widened(self.kart.reset(seed))

    def step(self, actions: np.ndarray) -> Steps:
        self.steps += len(actions)
        if self.steps >= self.marks[len(self.readings) % 2]:
            self.readings.append(Seconds(time.perf_counter(), cpu_seconds(self.trainer), time.process_time()))
        if len(self.readings) == 2:
            os.killpg(self.trainer, signal.SIGKILL)
        return self._widened(self.kart.step(actions))

    def _widened(self, steps: Steps) -> Steps:
        return replace(steps, observations=steps.observations.repeat(self.copies, 1))


def a_step(who: str, agents: int, observations: int, port: int, folder: Path) -> Seconds:
    trainer_type = "ppo" if who == STOCK else "split_ppo"
    config = write_config(folder / "kart.yaml", "Kart", {}, trainer_type=trainer_type, max_steps=10**6)
    (build := folder / "build").write_text(IDLE_BUILD)
    build.chmod(0o755)
    program = [SCRIPTS / "steadyhand", "train"] if who == DRIVER else [SCRIPTS / "mlagents-learn"]
    flags = [f"--env={build}", f"--base-port={port}", f"--results-dir={folder}", "--run-id=run", "--seed=1"]
    with (log := folder / "log").open("w") as file:
        trainer = subprocess.Popen(
            [*program, config, *flags], stdout=file, stderr=file, start_new_session=True
        )
    try:
        kart = TimedKart(agents, observations, trainer.pid, TIMED[who])
        serve([kart], port, wait=600, expected=lambda: trainer.poll() is None)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(trainer.pid, signal.SIGKILL)
        trainer.wait()
    if len(kart.readings) < 2:
        sys.exit(log.read_text())
    return Seconds(*np.subtract(*kart.readings[::-1]) / (TIMED[who][1] - TIMED[who][0]))


def main(
    port: Annotated[int | None, typer.Option(help="By default, a free one.")] = None,
    only: Annotated[list[str] | None, typer.Option(help=f"Of: {', '.join(TIMED)}.")] = None,
    case: Annotated[list[str], typer.Option(help="Agents x observations.")] = CASES,
) -> None:
    print(f"{'':<26}{'steps/s':>9}{'× stock':>9}   CPU µs a step: trainer, scene")
    for name in case:
        agents, observations = map(int, name.split("x"))
        stock = 0.0
        for who in only or (TIMED if observations == OWN_OBSERVATIONS else (PLUG_IN, DRIVER)):
            with tempfile.TemporaryDirectory() as folder:
                wall, trainer, scene = a_step(who, agents, observations, port or free_port(), Path(folder))
            stock = wall if who == STOCK else stock
            ratio = f"{stock / wall:.1f}" if stock else ""
            speed = f"{name:<9}{who:<17}{1 / wall:>9,.0f}{ratio:>9}"
            print(f"{speed}{1e6 * trainer:>26.1f}{1e6 * scene:>7.1f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
