"""Options and output that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from steadyhand.errors import InputError
from steadyhand.files import require_writable
from steadyhand.scenes import SCENES

MAX_EPISODES = 100_000

Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 2**16, help="The same seed gives the same result.")]
Episodes = Annotated[int, Option(min=1, max=MAX_EPISODES)]
Overwrite = Annotated[bool, Option("--force", help="Replace the output file if it exists.")]
Assistance = Annotated[float, Option(min=0, max=1, help="The slider: 0 leaves the input alone.")]
SceneName = Annotated[str, Argument(metavar="SCENE", help=", ".join(SCENES))]
Gym = Annotated[
    str | None, Option(help="A Gymnasium environment, in process: a registered id, or module:callable.")
]
Port = Annotated[int, Option(min=1, max=65535)]
PERSON_HELP = (
    "expert, laggy:p=0.85, noisy:p=0.3, sensor, misguided:gravity=0.4,…, none, recordings to clone, "
    "or module:callable."
)


def require_new(path: Path, force: bool) -> None:
    require_writable(path)
    if path.exists() and not force:
        raise InputError(f"{path} already exists. Choose another name, or add --force to replace it.")


def require_new_demo(path: Path, force: bool) -> None:
    if path.suffix != ".demo":
        raise InputError(f"{path} must end in .demo, or Unity and ML-Agents will not read it.")
    require_new(path, force)


def one_thread() -> None:
    """Batches here are too small to gain from more, and a trainer may need the other cores."""
    import torch

    torch.set_num_threads(1)


def print_figures(figures: dict[str, Any], as_json: bool) -> None:
    """A table of the `alone` and `assisted` rows."""
    if as_json:
        print(json.dumps(figures))
        return
    formats = {
        "bounces": "10.1f",
        "success": "10.1%",
        "crash": "10.1%",
        "return": "10.1f",
        "length": "10.0f",
        "timeouts": "10.1%",
        "override": "10.1%",
        "jitter": "10.2f",
    }
    if "alone" not in figures:  # Nobody was at the controls, so there is no input to compare with.
        del formats["override"], formats["jitter"]
    names = [name for name in formats if name in figures["assisted"]]
    print(" " * 8 + "".join(f"{name:>10}" for name in names))
    for arm in ("alone", "assisted"):
        if row := figures.get(arm):
            cells = (format(row[name], formats[name]) for name in names if name in row)
            print(f"{arm:<8}" + "".join(cells))
    stats = [figures[arm].get("stats", {}) for arm in ("alone", "assisted") if arm in figures]
    for name in dict.fromkeys(name for each in stats for name in each):
        print(f"{name}: " + " → ".join(f"{each[name]:.4g}" if name in each else "none" for each in stats))
