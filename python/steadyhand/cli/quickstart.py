"""`steadyhand quickstart`: the whole job on the lander, in one process."""

import itertools
import logging
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Option

from steadyhand.cli.common import Json, Seed, print_figures
from steadyhand.cli.playing import record
from steadyhand.cli.train import train
from steadyhand.files import write_atomically
from steadyhand.scenes import find_scene

PERSON = "misguided:gravity=0.4,main_power=1.5,side_power=2"
RECORDED, EVALUATED = 20, 500

log = logging.getLogger(__name__)


def quickstart(
    results_dir: Annotated[Path, Option()] = Path("results"), seed: Seed = 0, as_json: Json = False
) -> None:
    """Record a simulated person, train an assistant, and evaluate the exported model."""
    import yaml

    from steadyhand.bridge.contract import Model
    from steadyhand.training.evaluation import evaluate_bundled

    names = itertools.chain(["quickstart"], (f"quickstart-{n}" for n in itertools.count(2)))
    folder = next(results_dir / name for name in names if not (results_dir / name).exists())

    log.info("Recording a simulated person, %s.", PERSON)
    record("lander", folder / "person.demo", PERSON, RECORDED, seed)
    config = yaml.safe_load(files("steadyhand_trainers.configs").joinpath("lander_assist.yaml").read_bytes())
    config["behaviors"]["Lander"]["hyperparameters"]["demo_path"] = str(folder / "person.demo")
    write_atomically(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False).encode())

    # --force is for the folder that we have just made.
    train(folder / "config.yaml", folder.name, "lander", force=True, seed=seed, results_dir=str(results_dir))

    log.info("Flying %d fresh episodes alone, and as many with the exported model.", EVALUATED)
    model, report = folder / "Lander.onnx", folder / "Lander" / "report.html"
    figures = evaluate_bundled(Model.load(model), find_scene("lander"), PERSON, EVALUATED, seed + 1000)
    print_figures({**figures, "model": str(model), "report": str(report)}, as_json)
    if not as_json:
        print(f"\nModel:  {model}\nReport: {report}")
