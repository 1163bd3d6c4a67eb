"""Starting a private Ray, or joining the user's, and running trials on it."""

import io
import logging
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, replace
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

from steadyhand.errors import Disconnected, InputError
from steadyhand.progress import Progress
from steadyhand.tuning.inputs import Inputs
from steadyhand.tuning.state import FAILED, WAITING, SweepState, Trial
from steadyhand.tuning.sweep import Sweep

RETRIES = 3  # of a trial whose worker, node or build died
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the whole working folder
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
}
LOOPBACK_ONLY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"
}  # in spite of its name, it has that effect anywhere


@contextmanager
def ray_cluster(address: str | None) -> Iterator[None]:
    """Ray reads its settings when it is first imported, so nothing may import it before this."""
    if not find_spec("ray"):
        raise InputError('Tuning needs Ray. In a clone, run pip install ".[tune]", or uv sync --extra tune.')
    os.environ.update(QUIET)
    if not address:
        os.environ.update(LOOPBACK_ONLY, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
    import ray

    shown: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address:
            ray.init(address, **shown)
        else:
            # Even with no dashboard and no usage reports, that server calls cloud metadata addresses.
            with patch("ray._private.node.Node.start_api_server"):
                ray.init("local", include_dashboard=False, num_gpus=0, resources={"TPU": 0}, **shown)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise Disconnected(f"Ray could not be reached at {address or 'this machine'}: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


def search(sweep_state: SweepState, inputs: Inputs, parallel: int | None) -> None:
    """Run the trials that are waiting. Ray's own files are thrown away; workers share no folder."""
    from ray import tune

    class Referee(tune.Stopper):
        def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
            over = sweep_state.enter(Trial(**result["news"][0]))
            progress.advance(over)
            return over

        def stop_all(self) -> bool:
            return False

    waiting = [trial.number for trial in sweep_state.trials if trial.state == WAITING]
    with (
        Progress(f"Running {len(waiting)} trials", len(waiting)) as progress,
        tempfile.TemporaryDirectory() as scratch,
        redirect_stdout(io.StringIO()),  # Tune prints a banner
    ):
        progress.update(0)
        results = tune.Tuner(
            tune.with_parameters(_work, trials=sweep_state.trials, sweep=sweep_state.sweep, inputs=inputs),
            param_space={"number": tune.grid_search(waiting)},
            tune_config=tune.TuneConfig(max_concurrent_trials=parallel, reuse_actors=True),
            run_config=tune.RunConfig(
                storage_path=scratch, stop=Referee(), failure_config=tune.FailureConfig(RETRIES), verbose=0
            ),
        ).fit()
    for result in (results[i] for i in range(len(results))):
        if result.error and (trial := sweep_state.trials[(result.config or {})["number"]]).state == WAITING:
            sweep_state.enter(replace(trial, state=FAILED, reason=str(result.error).strip().splitlines()[-1]))


def _work(config: dict[str, int], trials: list[Trial], sweep: Sweep, inputs: Inputs) -> None:
    from ray import tune

    from steadyhand.tuning.worker import run_trial

    trial = trials[config["number"]]
    run_trial(trial, sweep, inputs, lambda news: tune.report({"news": [asdict(news)]}))  # Ray flattens dicts
