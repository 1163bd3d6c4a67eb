"""A user study: recordings in a folder for each participant, as figures alone and assisted."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from steadyhand.bridge.demo import EmptyRecording, read_demo
from steadyhand.bridge.recording import Recording
from steadyhand.bridge.validation import Validation
from steadyhand.core.spec import CHANGED
from steadyhand.errors import InputError
from steadyhand.scenes import bundled_scene
from steadyhand.training.participants import participants

if TYPE_CHECKING:  # a study of the user's own scene does not wait for torch
    from steadyhand.scenes.scene import Scene

CONDITIONS, MEASURES = ("alone", "assisted"), ("success", "crash", "return")
UNFINISHED, MIXED = "left out: not recorded from start to end", "left out: partly assisted"
MOST_EXACT = 200  # participants
NEARLY = 0.9  # of a bundled scene's time limit, before which an episode was cut and did not time out

log = logging.getLogger(__name__)


@dataclass
class Study:
    behavior: str
    rule: str  # what counts as a success and as a crash
    episodes: pd.DataFrame  # those left out too, with the reason as their condition
    participants: pd.DataFrame  # one row for each participant and condition

    def pairs(self, measure: str) -> pd.DataFrame:
        """Alone and assisted, for the participants who did both."""
        wide = self.participants.pivot(index="participant", columns="condition", values=measure)
        return wide.reindex(columns=CONDITIONS).dropna()

    def figures(self) -> dict:
        """Each participant counts once, however many episodes they played."""
        paired, everyone = self.pairs("return").index, self.participants["participant"].unique()
        facts = {c: {m: self.pairs(m)[c].mean() for m in MEASURES} for c in CONDITIONS}
        facts["assisted"]["override"] = (
            self.participants.set_index("participant").loc[paired, "override"].mean()
        )
        counts = self.episodes["condition"].value_counts()
        return facts | {
            "paired": {measure: paired_statistics(*self.pairs(measure).to_numpy().T) for measure in MEASURES},
            "participants": len(paired),
            "unpaired": [name for name in everyone if name not in paired],
            "episodes": {name: int(n) for name, n in counts.items()},
            "rule": self.rule,
        }


def paired_statistics(alone: np.ndarray, assisted: np.ndarray) -> dict[str, float | None]:
    """Of assisted − alone: the mean, its 95% interval, Cohen's dz, two-sided tests. None if undefined."""
    gains = (assisted - alone).round(9)  # so that equal rates tie
    found = {"difference": gains.mean()} | dict.fromkeys(("low", "high", "dz", "t", "p", "wilcoxon_p"))
    if np.ptp(gains):
        test = stats.ttest_1samp(gains, 0)
        found |= test.confidence_interval()._asdict()
        found |= {"dz": gains.mean() / gains.std(ddof=1), "t": test.statistic, "p": test.pvalue}
    if len(gains) > 1 and gains.any():
        found["wilcoxon_p"] = signed_rank_p(gains[gains != 0])
    return found


def signed_rank_p(gains: np.ndarray) -> float:
    """Wilcoxon's, exact also with ties, for which scipy takes seconds on a dozen people."""
    if len(gains) > MOST_EXACT:
        return stats.wilcoxon(gains).pvalue
    ranks = (2 * stats.rankdata(np.abs(gains))).astype(int)
    chances = np.eye(1, ranks.sum() + 1)[0]  # of each sum of the ranks that get a plus
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return min(1.0, 2 * chances[: min(ranks[gains > 0].sum(), ranks[gains < 0].sum()) + 1].sum())


def read_study(folder: Path, success_above: float | None) -> Study:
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
        tables[path.relative_to(folder).as_posix()] = _episodes(recording, scene, success_above)
    if not first:
        raise InputError(
            f"{folder} has no folders with .demo files that hold anything. Give each participant one."
        )
    names = participants(
        folder, {file: {*table["condition"]} & {*CONDITIONS} for file, table in tables.items()}
    )
    episodes = pd.concat(table.assign(participant=names[file], file=file) for file, table in tables.items())
    episodes = episodes.set_index(["participant", "file"]).reset_index()
    study = Study(first.spec.behavior, _rule(scene, success_above), episodes, _summed(episodes))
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


def _episodes(recording: Recording, scene: "Scene | None", success_above: float | None) -> pd.DataFrame:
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
    if success_above is not None:
        success = returns >= success_above
    condition = np.select([~whole, assisted == 0, assisted == decisions], [UNFINISHED, *CONDITIONS], MIXED)
    columns = {
        "episode": numbers[ends],
        "condition": condition,
        "success": success * 1,
        "crash": (crash & ~success) * 1,
    }
    return pd.DataFrame(columns | {"return": returns, "decisions": decisions, "changed": changed})


def _summed(episodes: pd.DataFrame) -> pd.DataFrame:
    groups = episodes[episodes["condition"].isin(CONDITIONS)].groupby(["participant", "condition"])
    table = groups[list(MEASURES)].mean()
    table.insert(0, "episodes", groups.size())
    table = table.assign(override=groups["changed"].sum() / groups["decisions"].sum()).reset_index()
    return table.assign(override=table["override"].where(table["condition"] == "assisted"))


def _rule(scene: "Scene | None", success_above: float | None) -> str:
    if success_above is not None:
        crash = f"as the {scene.name} scene defines it" if scene else "an ending with no positive last reward"
        return f"A success is a return of at least {success_above:g}. Otherwise, a crash is {crash}."
    if scene:
        return f"Successes and crashes are as the {scene.name} scene defines them."
    return "An ending is a success if its last reward is positive, and else a crash. A time-out is neither."
