"""A person's recordings, checked and made ready to learn from."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from steadyhand.assist.trial import Episode
from steadyhand.bridge.demo import read_demo, read_each
from steadyhand.bridge.recording import Recording, merge
from steadyhand.bridge.validation import Validation
from steadyhand.core.demonstrations import MIN_DECISIONS, Demonstrations
from steadyhand.core.spec import Spec
from steadyhand.errors import InputError

log = logging.getLogger(__name__)


def load_recordings(path: Path) -> list[Recording]:
    """A file or a folder. Files that hold nothing are skipped by name, if others hold something."""
    validated = [(recording, Validation([recording])) for recording in read_each([path], read_demo)]
    idle = [validation.idleness for _, validation in validated if validation.idleness]
    usable = [validation for _, validation in validated if not validation.idleness]
    if (faults := [line for validation in usable for line in validation.faults.values()]) or not usable:
        raise InputError("\n".join(faults + idle))
    for warning in [f"Skipped: {line}" for line in idle] + [line for s in usable for line in s.warnings()]:
        log.warning(warning)
    if (decisions := sum(validation.decisions for validation in usable)) < MIN_DECISIONS:
        raise InputError(
            f"{path} holds {decisions} decisions, and at least {MIN_DECISIONS} are needed. Record more."
        )
    return [recording for recording, validation in validated if not validation.idleness]


def as_demonstrations(
    recordings: list[Recording], spec: Spec, goal_indices: Sequence[int] = ()
) -> Demonstrations:
    """The person's own inputs, also where an assistant acted for them. `spec` is the scene's."""
    for recording in recordings:
        recording.spec.require_match(recording.source, spec, "the scene")
    whole = merge(recordings)
    offered = [i for i in range(whole.spec.observation_size) if i not in whole.spec.pilot_columns()]
    position = dict(
        zip((i for i in range(spec.observation_size) if i not in spec.pilot_columns()), offered, strict=True)
    )
    x = whole.observations[:, [position[i] for i in spec.situation_columns(goal_indices)]]
    acted = ~whole.last
    return Demonstrations(
        torch.from_numpy(x[acted]),
        torch.from_numpy(whole.inputs()[acted]),
        torch.from_numpy(whole.masks[acted]).float(),
        torch.from_numpy(whole.steps[acted]),
        torch.from_numpy(np.concatenate([_returns_alone(recording) for recording in recordings])),
        bool((whole.assistance[acted] > 0).any()),
    )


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
