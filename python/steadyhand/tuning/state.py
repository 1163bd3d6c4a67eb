"""What is known of each trial. It is plain JSON, so that resuming a sweep runs no pickled code."""

import json
import logging
import statistics
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from steadyhand.errors import InputError
from steadyhand.files import write_atomically
from steadyhand.training.job import as_json
from steadyhand.tuning.ranges import draw
from steadyhand.tuning.sweep import Sweep
from steadyhand.views.sheets import as_csv

FORMAT_VERSION = 1
STATE, RANKING, BEST = "sweep.json", "ranking.csv", "best.yaml"
FINISHED, STOPPED, WAITING, FAILED = STATES = "finished", "stopped early", "waiting", "failed"
LEAST_RIVALS = 3

log = logging.getLogger(__name__)


@dataclass
class Trial:
    """One setting, trained with each seed in turn."""

    number: int
    values: dict[str, Any]
    state: str = WAITING
    halfway: float | None = None  # the mean training return, half through the first seed
    scores: list[float] = field(default_factory=list)  # each seed's exported model's
    reason: str = ""  # for a failure

    def standing(self, seeds: int) -> float | None:
        """After so many seeds, if it got that far."""
        if len(self.scores) < seeds:
            return None
        return statistics.fmean(self.scores[:seeds]) if seeds else self.halfway


class SweepState:
    def __init__(self, folder: Path, sweep: Sweep) -> None:
        self.folder, self.sweep = folder, sweep
        self.trials = [Trial(n, values) for n, values in enumerate(draw(sweep.ranges, sweep.rules.trials))]
        rules = asdict(replace(sweep.rules, trials=0, early_stopping=True))  # those two may change
        config = {"behaviors": {sweep.behavior: sweep.settings}, **sweep.sections, "tune": rules}
        self.identity = json.loads(json.dumps(config, default=str))

    def load(self) -> None:
        path = self.folder / STATE
        try:
            saved = json.loads(path.read_bytes())
            if (version := saved["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path} has format version {version}. Upgrade Steadyhand to open it.")
            config, trials = saved["config"], [Trial(**trial) for trial in saved["trials"]]
        except (OSError, ValueError, LookupError, TypeError):
            raise InputError(f"{path} is missing or damaged. Check the run id, or start afresh.") from None
        if config != self.identity:
            raise InputError(
                f"{self.sweep.source} has changed since {self.folder} began, in more than trials and "
                "early_stopping. Change it back, or use another run id."
            )
        self.trials[: len(trials)] = trials

    def enter(self, trial: Trial) -> bool:
        """Take a trial's news, and say whether it is over."""
        if trial.state == WAITING and len(trial.scores) == len(self.sweep.rules.seeds):
            trial.state = FINISHED
        elif trial.state == WAITING and self.sweep.rules.early_stopping and self._behind(trial):
            trial.state = STOPPED
        self.trials[trial.number] = trial
        self.save()
        if trial.state != WAITING:
            done, standing = sum(t.state != WAITING for t in self.trials), trial.standing(len(trial.scores))
            outcome = trial.reason or f"{standing:.4g}" + " halfway" * (not trial.scores)
            log.info("%d/%d Trial %d %s: %s", done, len(self.trials), trial.number, trial.state, outcome)
        return trial.state != WAITING

    def _behind(self, trial: Trial) -> bool:
        """The median stopping rule (Golovin et al., 2017), among the trials that got as far."""
        seeds = len(trial.scores)
        mine, others = (
            trial.standing(seeds),
            (t.standing(seeds) for t in self.trials if t.number != trial.number),
        )
        rivals = [standing for standing in others if standing is not None]
        return mine is not None and len(rivals) >= LEAST_RIVALS and mine < statistics.median(rivals)

    def ranked(self) -> list[Trial]:
        """By state, then by how far each got, then by its standing there."""
        return sorted(
            self.trials,
            key=lambda t: (STATES.index(t.state), -len(t.scores), -(t.standing(len(t.scores)) or 0)),
        )

    def table(self) -> pd.DataFrame:
        rows = [
            {
                "rank": rank,
                "trial": trial.number,
                "state": trial.state,
                "score": statistics.fmean(trial.scores) if trial.scores else None,
                "spread": statistics.stdev(trial.scores) if len(trial.scores) > 1 else None,
                "seeds": len(trial.scores),
                "halfway": trial.halfway,
                **trial.values,
                "reason": trial.reason,
            }
            for rank, trial in enumerate(self.ranked(), 1)
        ]
        return pd.DataFrame(rows).astype(dict.fromkeys(("score", "spread", "halfway"), float))

    def save(self) -> None:
        trials = [asdict(trial) for trial in self.trials]
        facts = {"format_version": FORMAT_VERSION, "config": self.identity, "trials": trials}
        write_atomically(self.folder / STATE, as_json(facts))
        write_atomically(self.folder / RANKING, as_csv(self.table()))
        if (best := self.ranked()[0]).state == FINISHED:
            config = yaml.safe_dump(self.sweep.config(best.values), sort_keys=False)
            write_atomically(self.folder / BEST, config.encode())
        else:
            (self.folder / BEST).unlink(missing_ok=True)
