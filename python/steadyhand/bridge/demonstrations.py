"""A person's recordings, checked and made ready to learn from."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from steadyhand.assist.trial import Episode
from steadyhand.bridge.demo import demo_behavior, demo_files, read_demo, read_each
from steadyhand.bridge.recording import Recording, merge
from steadyhand.bridge.validation import Validation, outside
from steadyhand.core.demonstrations import MIN_DECISIONS, Demonstrations
from steadyhand.core.spec import Spec
from steadyhand.core.stored import StoredRows, take
from steadyhand.errors import InputError
from steadyhand.planning.dynamics import TransitionBatch

log = logging.getLogger(__name__)


def demo_location(text: str) -> Path:
    """A config's demo_path, which may have been written on Windows."""
    return Path(text.replace("\\", "/")).expanduser()


def load_recordings(path: Path, behavior: str = "", any_input: bool = False) -> list[Recording]:
    """A file or a folder. Files that hold nothing, or another behavior than this, are skipped by name.

    `any_input` is for a learner that copes with sticks beyond ±1 and with branches out of range.
    """
    files = _of_behavior(demo_files(path), behavior)
    validated = [(recording, Validation([recording])) for recording in read_each(files, read_demo)]
    idle = [validation.idleness for _, validation in validated if validation.idleness]
    usable = [validation for _, validation in validated if not validation.idleness]
    faults = [line for validation in usable for line in validation.faults.values()]
    if not any_input:
        faults += [line for v in usable for line in (v.wide | v.bad_branches).values()]
    if faults or not usable:
        raise InputError("\n".join(faults + idle))
    for warning in [f"Skipped: {line}" for line in idle] + [line for s in usable for line in s.warnings()]:
        log.warning(warning)
    if (decisions := sum(validation.decisions for validation in usable)) < MIN_DECISIONS:
        raise InputError(
            f"{path} holds {decisions} decisions, and at least {MIN_DECISIONS} are needed. Record more."
        )
    return [recording for recording, validation in validated if not validation.idleness]


def _of_behavior(files: list[Path], behavior: str) -> list[Path]:
    """Without other behaviors' files. If none has this name, as after a renaming, all of them stay."""
    names = {}
    for file in files if behavior and len(files) > 1 else ():
        with suppress(InputError):  # reading it will say what is wrong
            names[file] = demo_behavior(file)
    others = {file: name for file, name in names.items() if name != behavior}
    if len(others) == len(names):
        return files
    for file, name in others.items():
        log.warning("Skipped: %s is a recording of %s, not of %s.", file, name, behavior)
    return [file for file in files if file not in others]


def _fitting(recordings: list[Recording], spec: Spec) -> list[Recording]:
    """Those that fit the scene. A misfit is skipped only if it is of another behavior than they are."""
    misfits = {}
    for recording in recordings:
        try:
            recording.spec.require_match(recording.source, spec, "the scene")
        except InputError as error:
            misfits[recording.source] = recording.spec.behavior, error
    fitting = [recording for recording in recordings if recording.source not in misfits]
    for source, (name, refusal) in misfits.items():
        if not fitting or name in {spec.behavior, *(recording.spec.behavior for recording in fitting)}:
            raise refusal
        log.warning("Skipped: %s is a recording of %s, not of %s.", source, name, spec.behavior)
    return fitting


def as_demonstrations(
    recordings: list[Recording], spec: Spec, goal_indices: Sequence[int] = ()
) -> Demonstrations:
    """The person's own inputs, also where an assistant acted for them. `spec` is the scene's."""
    recordings = _fitting(recordings, spec)
    whole = merge(recordings)
    acted = ~whole.last
    x = take(whole.observations, acted, _columns(whole, spec, goal_indices))
    inputs = whole.inputs()[acted]
    unusable = [
        axis
        for axis in range(spec.continuous, spec.action_size)
        if outside(spec, axis, inputs[:, axis]).any()
    ]
    inputs[:, unusable] = 0
    return Demonstrations(
        torch.empty(len(x), 0, device="cpu")
        if isinstance(x, StoredRows)
        else torch.from_numpy(x).contiguous(),
        torch.from_numpy(inputs),
        torch.from_numpy(whole.masks[acted]).float(),
        torch.from_numpy(whole.steps[acted]),
        torch.from_numpy(np.concatenate([_returns_alone(recording) for recording in recordings])),
        bool((whole.assistance[acted] > 0).any()),
        tuple(unusable),
        x if isinstance(x, StoredRows) else None,
    )


def as_transitions(
    recordings: list[Recording], spec: Spec, goal_indices: Sequence[int] = ()
) -> TransitionBatch | None:
    """The executed steps of those that hold rewards, to learn the scene's dynamics from. None if none do."""
    if not (rewarded := [recording for recording in _fitting(recordings, spec) if recording.rewards.any()]):
        return None
    whole = merge(rewarded)
    x, rows = whole.observations[:, _columns(whole, spec, goal_indices)], np.flatnonzero(~whole.last)
    columns = x[rows], whole.actions[rows], whole.rewards[rows + 1], x[rows + 1], whole.terminated[rows + 1]
    return TransitionBatch(*map(torch.from_numpy, columns))


def _columns(recording: Recording, spec: Spec, goal_indices: Sequence[int]) -> list[int]:
    """Where the recording has the scene's state and goal. Either of the two may lack the pilot sensor."""
    offered = np.delete(np.arange(recording.spec.observation_size), recording.spec.pilot_columns())
    return offered[spec.without_pilot().situation_columns(goal_indices)].tolist()


def _returns_alone(recording: Recording) -> np.ndarray:
    """Of ended episodes with no assistance in them. A recording with no rewards at all has none to give."""
    assisted = np.bincount(recording.episodes, (recording.assistance > 0) & ~recording.last) > 0
    counted = recording.done[recording.last] & ~assisted & recording.rewards.any()
    return np.bincount(recording.episodes, recording.rewards)[counted].astype(np.float32)


def as_recording(episodes: list[Episode], spec: Spec) -> Recording:
    """Simulated play, as Unity's recorder would have seen it."""
    observations = torch.cat([e.observations for e in episodes]).numpy()
    no_action, no_reward = torch.full((1, spec.action_size), torch.nan), torch.zeros(1)
    ends = np.cumsum([len(e.observations) for e in episodes]) - 1
    terminated, truncated = np.zeros((2, len(observations)), bool)
    terminated[ends] = [e.terminated for e in episodes]
    truncated[ends] = ~terminated[ends]
    return Recording(
        "simulated play",
        spec,
        observations,
        torch.cat([part for e in episodes for part in (e.actions, no_action)]).numpy(),
        torch.cat([part for e in episodes for part in (no_reward, e.rewards)]).numpy(),
        terminated,
        truncated,
        np.ones((len(observations), sum(spec.branches)), bool),
    )
