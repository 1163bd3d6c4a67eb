"""`steadyhand quickstart`: the whole job on the lander, through mlagents-learn."""

import itertools
import logging
import socket
import subprocess
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Option

from steadyhand.cli.common import Json, Seed, print_figures
from steadyhand.cli.playing import record
from steadyhand.core.spec import EDITOR_PORT
from steadyhand.errors import Disconnected, InputError
from steadyhand.files import write_atomically
from steadyhand.scenes import find_scene

PERSON = "misguided:gravity=0.4,main_power=1.5,side_power=2"
RECORDED, EVALUATED, AGENTS = 20, 500, 64

log = logging.getLogger(__name__)


def quickstart(
    results_dir: Annotated[Path, Option()] = Path("results"), seed: Seed = 0, as_json: Json = False
) -> None:
    """Record a simulated person, train with mlagents-learn, and evaluate the exported assistant."""
    import yaml

    from steadyhand.bridge.contract import Model
    from steadyhand.training.evaluation import evaluate_bundled

    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", EDITOR_PORT)) == 0:
            raise InputError(
                f"Port {EDITOR_PORT}, which mlagents-learn needs, is in use. Stop the other trainer."
            )
    names = itertools.chain(["quickstart"], (f"quickstart-{n}" for n in itertools.count(2)))
    folder = next(results_dir / name for name in names if not (results_dir / name).exists())

    log.info("1/3 Recording a simulated person, %s.", PERSON)
    record("lander", folder / "person.demo", PERSON, RECORDED, seed)
    config = yaml.safe_load(
        files("steadyhand_trainers.configs").joinpath("lander_inverse_soft_q.yaml").read_bytes()
    )
    config["behaviors"]["Lander"]["hyperparameters"]["demo_path"] = str(folder / "person.demo")
    write_atomically(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False).encode())

    log.info("2/3 Training with mlagents-learn.")
    _train(folder, seed)

    log.info("3/3 Flying %d fresh episodes alone, and as many with the exported model.", EVALUATED)
    model, report = folder / "Lander.onnx", folder / "Lander" / "report.html"
    figures = evaluate_bundled(Model.load(model), find_scene("lander"), PERSON, EVALUATED, seed + 1000)
    print_figures({**figures, "model": str(model), "report": str(report)}, as_json)
    if not as_json:
        print(f"\nModel:  {model}\nReport: {report}")


def _train(folder: Path, seed: int) -> None:
    """This process is the player. --force is for the folder that we have just made."""
    from steadyhand.bridge.player import serve
    from steadyhand.scenes.simulation import Simulation

    program = Path(sysconfig.get_path("scripts"), "mlagents-learn")
    command = [str(program), str(folder / "config.yaml"), "--force"]
    command += [f"--run-id={folder.name}", f"--results-dir={folder.parent}", f"--seed={seed}"]
    with subprocess.Popen(command, stdout=sys.stderr) as trainer:
        try:
            serve(
                [Simulation(find_scene("lander"), AGENTS)], EDITOR_PORT, 300, lambda: trainer.poll() is None
            )
        finally:
            trainer.wait()  # after Ctrl-C it is still saving
    if trainer.returncode or not (folder / "Lander" / "report.html").exists():
        raise Disconnected(
            f"mlagents-learn stopped early, with exit code {trainer.returncode}. Its output is above."
        )
