"""Running Steadyhand's commands as a user does."""

import json
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from steadyhand.bridge.player import serve
from steadyhand.bridge.wire import free_port
from steadyhand.core.steps import VectorEnv

SCRIPTS = Path(sysconfig.get_path("scripts"))
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: int


def run(
    program: str, *arguments: object, vector_env: VectorEnv | None = None, port: int = 5004
) -> tuple[str, float]:
    """Its standard output and its seconds. Meanwhile `vector_env`, if given, plays for it on `port`."""
    began = time.perf_counter()
    output = sys.stderr if program == "mlagents-learn" else subprocess.PIPE
    with subprocess.Popen([SCRIPTS / program, *map(str, arguments)], stdout=output, text=True) as process:
        if vector_env:
            serve([vector_env], port, expected=lambda: process.poll() is None)
        text = process.communicate()[0]
    if process.returncode:
        sys.exit(f"{program} failed with exit code {process.returncode}.")
    return text, time.perf_counter() - began


def measured(*arguments: object, exit_code: int = 0) -> Cost:
    """Of a steadyhand command. A direct child would inherit this process's peak."""
    command = [sys.executable, "-S", "-c", MEASURE, SCRIPTS / "steadyhand", *map(str, arguments)]
    code, seconds, cpu_seconds, kilobytes = subprocess.check_output(command).split()
    if int(code) != exit_code:
        sys.exit(f"steadyhand ended with exit code {int(code)}, and not {exit_code}.")
    return Cost(float(seconds), float(cpu_seconds), int(kilobytes) >> 10)


def write_config(path: Path, behavior: str, hyperparameters: dict[str, Any], **others: Any) -> Path:
    trainer = {"trainer_type": "inverse_soft_q", "hyperparameters": hyperparameters, **others}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump({"behaviors": {behavior: trainer}}))
    return path


def train(config: Path, run_id: str, vector_env: VectorEnv, driver: str, *flags: object) -> float:
    """Over the wire, into the config's folder. Gives the seconds."""
    flags = (config, "--run-id", run_id, "--results-dir", config.parent, "--force", *flags)
    if driver == "mlagents-learn":
        return run(driver, *flags, vector_env=vector_env)[1]
    port = free_port()
    return run("steadyhand", "train", *flags, "--port", port, vector_env=vector_env, port=port)[1]


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text())
