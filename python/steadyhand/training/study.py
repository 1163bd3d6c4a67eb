"""A user study: recordings in a folder for each participant, as figures for each condition."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from steadyhand.bridge.demo import EmptyRecording, read_demo
from steadyhand.bridge.recording import Recording
from steadyhand.bridge.validation import Validation
from steadyhand.core.spec import CHANGED
from steadyhand.errors import InputError
from steadyhand.scenes import bundled_scene
from steadyhand.training.participants import participants
from steadyhand.training.study_statistics import compare, paired_statistics

if TYPE_CHECKING:  # a study of the user's own scene does not wait for torch
    from steadyhand.scenes.scene import Scene

CONDITIONS, MEASURES = ("alone", "assisted"), ("success", "crash", "return", "duration", "penalties")
UNFINISHED, MIXED = "left out: not recorded from start to end", "left out: partly assisted"
NEARLY = 0.9  # of a bundled scene's time limit, before which an episode was cut and did not time out

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scoring:
    success_above: float | None = None  # the total reward that is a success
    penalty_below: float | None = None  # the reward that is one penalty

    def in_words(self, scene: "Scene | None") -> str:
        penalties = "the sum of an episode's negative rewards"
        if self.penalty_below is not None:
            penalties = f"the number of decisions with a reward of {self.penalty_below:g} or less"
        return f"{self._endings(scene)} Duration is in decisions, and penalties are {penalties}."

    def _endings(self, scene: "Scene | None") -> str:
        if self.success_above is not None:
            crash = (
                f"as the {scene.name} scene defines it" if scene else "an ending with no positive last reward"
            )
            return f"A success is a return of at least {self.success_above:g}. Otherwise, a crash is {crash}."
        if scene:
            return f"Successes and crashes are as the {scene.name} scene defines them."
        return (
            "An ending is a success if its last reward is positive, and else a crash. A time-out is neither."
        )

    def penalties(self, rewards: np.ndarray) -> np.ndarray:
        """What each reward adds to its episode's."""
        return np.maximum(-rewards, 0) if self.penalty_below is None else rewards <= self.penalty_below


@dataclass
class Study:
    behavior: str
    rule: str  # what the measures count
    episodes: pd.DataFrame  # those left out too, with the reason as their condition

    @cached_property
    def participants(self) -> pd.DataFrame:
        """One row for each participant and condition."""
        return _summed(self.episodes, "condition")

    @cached_property
    def levels(self) -> pd.DataFrame:
        """One row for each participant and level of assistance that they kept through an episode."""
        return _summed(self.episodes, "assistance")

    def pairs(self, measure: str) -> pd.DataFrame:
        """Alone and assisted, for the participants who did both."""
        wide = self.participants.pivot(index="participant", columns="condition", values=measure)
        return wide.reindex(columns=CONDITIONS).dropna()

    def by_level(self, measure: str) -> pd.DataFrame:
        """The levels that over half of the paired participants played, for those who played them all."""
        wide = self.levels.pivot(index="participant", columns="assistance", values=measure)
        common = wide.reindex(self.pairs(measure).index).notna().mean() > 0.5
        return wide.loc[:, common].dropna().rename(columns=lambda level: f"{level:g}" if level else "alone")

    def figures(self) -> dict:
        """Each participant counts once, however many episodes they played."""
        paired, everyone = self.pairs("return").index, self.participants["participant"].unique()
        facts = {c: {m: self.pairs(m)[c].mean() for m in MEASURES} for c in CONDITIONS}
        facts["assisted"]["override"] = self.pairs("override")["assisted"].mean()
        counts = self.episodes["condition"].value_counts()
        return facts | {
            "paired": {measure: paired_statistics(*self.pairs(measure).to_numpy().T) for measure in MEASURES},
            "participants": len(paired),
            "unpaired": [name for name in everyone if name not in paired],
            "levels": self._level_figures(),
            "episodes": {name: int(n) for name, n in counts.items()},
            "rule": self.rule,
        }

    def _level_figures(self) -> dict | None:
        override = self.by_level("override")
        if len(override) < 2 or len(override.columns) < 3:
            if self.levels["assistance"].nunique() > 2:
                log.warning(
                    "The levels of assistance are taken together, since too few participants played the same "
                    "ones. levels.csv has each."
                )
            return None
        return {
            "participants": len(override),
            "incomplete": [name for name in self.pairs("return").index if name not in override.index],
            "override": override.mean().to_dict(),
            "measures": {measure: compare(self.by_level(measure)) for measure in MEASURES},
        }


def read_study(folder: Path, scoring: Scoring) -> Study:
    tables, first = {}, None
    for path in _recordings(folder):
        try:
            recording = read_demo(path)
        except EmptyRecording as error:
            log.warning("Skipped: %s", error)
            continue
        first = first or recording
        recording.spec.require_match(recording.source, first.spec, first.source)
        validation, scene = Validation([recording]), bundled_scene(first.spec.with_pilot())
        if validation.faults:
            raise InputError("\n".join(validation.faults.values()))
        for line in validation.damage:
            log.warning(line)
        tables[path.relative_to(folder).as_posix()] = _episodes(recording, scene, scoring)
    if not first:
        raise InputError(
            f"{folder} has no folders with .demo files that hold anything. Give each participant one."
        )
    names = participants(
        folder, {file: {*table["condition"]} & {*CONDITIONS} for file, table in tables.items()}
    )
    episodes = pd.concat(table.assign(participant=names[file], file=file) for file, table in tables.items())
    episodes = episodes.set_index(["participant", "file"]).reset_index()
    study = Study(first.spec.behavior, scoring.in_words(scene), episodes)
    if study.pairs("return").empty:
        found = ", ".join(f"{name} ({n})" for name, n in episodes["condition"].value_counts().items())
        raise InputError(
            f"Nobody in {folder} has whole episodes both alone and assisted. The episodes are: {found}. "
            "Give each participant one folder with all their recordings, made with PilotInput on the agent."
        )
    return study


def _recordings(folder: Path) -> list[Path]:
    files = sorted(folder.rglob("*.[dD][eE][mM][oO]"))
    return [
        file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]


def _episodes(recording: Recording, scene: "Scene | None", scoring: Scoring) -> pd.DataFrame:
    numbers, acted, ends = recording.episodes, ~recording.last, recording.last
    overridden = (np.abs(recording.actions - recording.inputs()) > CHANGED).any(1)
    decisions, assisted, changed = (
        np.bincount(numbers, acted & flags).astype(int)
        for flags in (True, recording.assistance > 0, overridden)
    )
    returns, terminated = np.bincount(numbers, recording.rewards), recording.terminated[ends]
    whole = recording.done[ends] & (decisions > 0)
    if recording.spec.has_pilot:
        whole &= recording.observations[recording.first, recording.spec.pilot_columns()[-1]] > 0.5
    success, crash = terminated & (recording.rewards[ends] > 0), terminated & (recording.rewards[ends] <= 0)
    if scene:
        import torch

        x = torch.from_numpy(recording.observations[ends][:, recording.spec.situation_columns()])
        success, crash = (verdict.numpy() for verdict in scene.verdict(x))
        whole &= terminated | (decisions >= NEARLY * scene.max_decisions)
    if scoring.success_above is not None:
        success = returns >= scoring.success_above
    condition = np.select([~whole, assisted == 0, assisted == decisions], [UNFINISHED, *CONDITIONS], MIXED)
    columns = {
        "episode": numbers[ends],
        "condition": condition,
        "success": success * 1,
        "crash": (crash & ~success) * 1,
        "return": returns,
        "decisions": decisions,
        "changed": changed,
        "assistance": _steady_levels(recording),
        "penalties": np.bincount(numbers, scoring.penalties(recording.rewards) * ~recording.first),
    }
    return pd.DataFrame(columns)


def _steady_levels(recording: Recording) -> np.ndarray:
    """Each episode's assistance, to a hundredth: 0 if alone, and NaN if the slider moved."""
    levels = pd.Series(recording.assistance.astype(float).clip(0).round(2)).mask(recording.last)
    episodes = levels.groupby(recording.episodes)
    return episodes.max().where(episodes.nunique() == 1).to_numpy()


def _summed(episodes: pd.DataFrame, by: str) -> pd.DataFrame:
    counted = episodes[episodes["condition"].isin(CONDITIONS)]
    groups = counted.assign(duration=counted["decisions"]).groupby(["participant", by])
    table = groups[list(MEASURES)].mean()
    table.insert(0, "episodes", groups.size())
    table.insert(4, "override", groups["changed"].sum() / groups["decisions"].sum())
    return table.reset_index()
