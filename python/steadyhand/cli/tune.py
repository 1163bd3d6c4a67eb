"""`steadyhand tune`."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from steadyhand.cli.common import Json
from steadyhand.errors import InputError

if TYPE_CHECKING:
    from steadyhand.tuning.inputs import Inputs
    from steadyhand.tuning.state import SweepState

log = logging.getLogger(__name__)


def tune(
    config: Annotated[Path, Argument(help="A config with ranges in it, and a tune section.")],
    run_id: Annotated[
        str | None, Option(help="Results go to results/<run-id>. By default, its name.")
    ] = None,
    scene: Annotated[str | None, Option(help="Train on this bundled scene.")] = None,
    env: Annotated[str | None, Option(help="Train on this build, which every node must have.")] = None,
    address: Annotated[str | None, Option(help="A Ray cluster's. Without one, this machine's cores.")] = None,
    parallel: Annotated[
        int | None, Option(min=1, help="The most trials at once. By default, one a core.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Continue this sweep.")] = False,
    force: Annotated[bool, Option("--force", help="Overwrite this sweep.")] = False,
    results_dir: Annotated[Path | None, Option()] = None,
    as_json: Json = False,
) -> None:
    """Search a config's ranges on Ray Tune, and write a ranked table and the best config."""
    if address and "://" in address:
        raise InputError(
            f"--address is {address}. Run this on a node of the cluster, with the head's HOST:PORT."
        )
    from steadyhand.tuning.cluster import ray_cluster, search
    from steadyhand.tuning.state import BEST, FINISHED, RANKING, WAITING, SweepState
    from steadyhand.tuning.sweep import read_sweep

    sweep = read_sweep(config, scene, env)
    results = results_dir or (sweep.sections.get("checkpoint_settings") or {}).get("results_dir", "results")
    sweep_state = SweepState(Path(results, run_id or config.stem), sweep)
    if resume:
        sweep_state.load()
    elif sweep_state.folder.exists() and not force:
        raise InputError(
            f"{sweep_state.folder} already exists. Add --resume or --force, or choose another --run-id."
        )
    inputs = _prepare(sweep_state)
    if waiting := sum(trial.state == WAITING for trial in sweep_state.trials):
        with ray_cluster(address):
            sweep_state.save()
            log.info("Running %d trials. %s follows them.", waiting, sweep_state.folder / RANKING)
            search(sweep_state, inputs, parallel)
    if (first := sweep_state.ranked()[0]).state != FINISHED:
        raise InputError(
            f"No trial of {config} finished. Trial {first.number}: {first.reason or first.state}"
        )
    table, best = sweep_state.table(), sweep_state.folder / BEST
    if as_json:
        print(json.dumps({"best": str(best), "trials": json.loads(table.to_json(orient="records"))}))
    else:
        shown = table.drop(columns="reason").rename(columns=lambda name: name.rpartition(".")[2])
        print(shown.to_string(index=False, na_rep="", float_format="{:.4g}".format))
        print(f"\nTable:       {sweep_state.folder / RANKING}\nBest config: {best}")


def _prepare(sweep_state: "SweepState") -> "Inputs":
    """Check each trial's settings here, so that a slip costs no training. One that failed is tried again."""
    from steadyhand.tuning.inputs import Inputs
    from steadyhand.tuning.state import FAILED, WAITING
    from steadyhand_trainers.config import check_config

    sweep, inputs = sweep_state.sweep, Inputs()
    for trial in (trial for trial in sweep_state.trials if trial.state in (WAITING, FAILED)):
        config = sweep.config(trial.values)
        try:
            check_config(config, sweep.source)
        except InputError as error:
            sweep_state.trials[trial.number] = replace(trial, state=FAILED, reason=str(error))
            continue
        sweep_state.trials[trial.number] = replace(trial, state=WAITING, reason="")
        settings = config["behaviors"][sweep.behavior]
        inputs.pack(sweep.behavior, settings, sweep.person(settings))
    return inputs
