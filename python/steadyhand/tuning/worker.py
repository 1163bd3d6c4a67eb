"""One trial, as a worker runs it: train with each seed, and score each exported model."""

import statistics
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import torch

from steadyhand.bridge.contract import Model
from steadyhand.bridge.wire import free_port
from steadyhand.errors import Disconnected, InputError
from steadyhand.scenes import find_scene
from steadyhand.training.driver import Driver
from steadyhand.training.evaluation import evaluate_bundled, evaluate_live, usual_assistance
from steadyhand.tuning.inputs import Inputs
from steadyhand.tuning.state import FAILED, Trial
from steadyhand.tuning.sweep import Sweep
from steadyhand_trainers.config import make_driver, read_options

FRESH = 1 << 30  # added to a seed, for episodes that no training has seen


def run_trial(trial: Trial, sweep: Sweep, inputs: Inputs, report: Callable[[Trial], None]) -> None:
    """`report` raises SystemExit when the trial is to stop."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs.unpack(folder)
        config = sweep.config(trial.values)
        settings = config["behaviors"][sweep.behavior]
        config["behaviors"][sweep.behavior] = inputs.moved(settings, folder)
        person = inputs.moved(sweep.person(settings), folder)
        try:
            for seed in sweep.rules.seeds[len(trial.scores) :]:
                flags: dict = {
                    "checkpoint_settings": {"results_dir": name, "run_id": f"seed-{seed}"},
                    "env_settings": {"seed": seed, "env_path": sweep.build},
                    "engine_settings": {"no_graphics": True},
                }
                driver = make_driver(read_options(config, sweep.source, flags))
                _train(driver, trial, sweep, report)
                trial.scores.append(_score(driver, sweep, person))
                report(trial)
        except InputError as error:
            trial.state, trial.reason = FAILED, inputs.restored(str(error), folder)
            report(trial)


def _train(driver: Driver, trial: Trial, sweep: Sweep, report: Callable[[Trial], None]) -> None:
    def watch() -> None:
        run = driver.runs.get(sweep.behavior)
        if trial.scores or trial.halfway is not None or not (run and run.job.returns_show_progress):
            return
        if run.latest and 2 * run.step >= run.plan.settings.max_steps:
            trial.halfway, runs = statistics.fmean(run.latest), driver.runs.copy()
            driver.runs.clear()  # nothing is saved of a run that ends here
            report(trial)
            driver.runs |= runs

    scene = find_scene(sweep.rules.scene) if sweep.rules.scene else None
    driver.train(scene, None, free_port(driver.options.env_settings.num_envs), "localhost", watch)
    if not driver.finished:
        raise Disconnected("The build quit before training had finished.")


def _score(driver: Driver, sweep: Sweep, person: str | None) -> float:
    model, rules = Model.load(driver.runs[sweep.behavior].model_path), sweep.rules
    playing = person, rules.episodes, FRESH + driver.seed, usual_assistance(person)
    if rules.scene:
        figures = evaluate_bundled(model, find_scene(rules.scene), *playing, compare=False)
    else:
        with closing(driver.connect(0, free_port(), "localhost")) as connection:
            figures = evaluate_live(
                model, connection, *playing, driver.options.engine_settings.time_scale, compare=False
            )
    return figures["assisted"][rules.metric]
