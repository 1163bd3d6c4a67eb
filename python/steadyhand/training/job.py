"""What a run needs of each trainer type."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from steadyhand.assist.check import Check
from steadyhand.bridge.recording import Recording
from steadyhand.core.policy import Policy
from steadyhand.core.spec import DEFAULT_ASSISTANCE, Spec
from steadyhand.core.stream import Actor
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.settings import RunSettings
from steadyhand.people.flawed import random_actions
from steadyhand.progress import Phase

BELIEF, SUMMARY, REPORT = "belief.json", "summary.json", "report.html"


@dataclass(frozen=True)
class Plan:
    """A behavior's part of the YAML and the command line, whichever driver read them."""

    trainer_type: str  # also the module of this package that holds its `Training`
    folder: Path  # results/<run-id>/<Behavior>
    settings: RunSettings  # the trainer type's own dataclass
    recordings: list[Recording]
    seed: int
    resume: bool
    inference: bool
    init_path: Path | None
    checkpoint_interval: int
    keep_checkpoints: int
    summary_freq: int
    device: str = "cpu"
    imitated: dict[str, list[Recording]] = field(default_factory=dict)  # for cloning and GAIL, by demo_path
    action_names: Sequence[str] = ()

    @property
    def job(self) -> type["Job"]:
        return import_module(f"{__package__}.{self.trainer_type}").Training


class Learner(Actor, Protocol):
    @property
    def step(self) -> int:
        """The decisions so far."""

    def learn(self) -> dict[str, float]:
        """Do the work that the steps so far have paid for, and give figures for TensorBoard."""

    def state(self) -> dict[str, Any]:
        """Plain values and tensors only, with `step` among them."""


@dataclass
class Results:
    files: dict[str, bytes]  # for the behavior's folder
    stats: dict[str, float]
    verdict: str
    disappointing: bool = False


def as_json(facts: dict[str, Any]) -> bytes:
    return json.dumps(facts, indent=2).encode()


def sequence_rows(rows: int) -> np.ndarray:
    """Sixteen runs of consecutive rows, on which to check an export: [24, 16]."""
    return (np.arange(24)[:, None] + np.arange(16) * rows // 16) % rows


def made_up_observations(spec: Spec, columns: list[int], scaler: Normalizer) -> np.ndarray:
    """Usual situations in `columns`, with random inputs, on which to check an export: [24, 16, D]."""
    generator, observations = torch.Generator().manual_seed(0), torch.zeros(24 * 16, spec.observation_size)
    usual = scaler.mean + 0.5 * scaler.spread * torch.randn(24 * 16, len(scaler.mean), generator=generator)
    *inputs, assistance, first = spec.pilot_columns()
    observations[:, columns] = usual[:, : len(columns)]
    observations[:, inputs] = random_actions(spec, torch.ones(24 * 16, sum(spec.branches)), generator)
    observations[:, assistance], observations[:16, first] = DEFAULT_ASSISTANCE, 1
    return observations.view(24, 16, -1).numpy()


class Job(ABC):
    """Checks that the scene suits a trainer type, makes its learner, and presents what that has learned."""

    learner: Learner
    settings: RunSettings  # Each trainer type narrows these two to its own classes.
    devices: tuple[str, ...] = ("cpu",)
    unfinished = "is usable"  # said of the model of a run that stopped before it had results
    may_pass_through = (
        False  # whether that is what its model does until it has results that do not disappoint
    )
    exports_as_it_goes = False  # whether each checkpoint's policy is fit to be the model, with no trial
    returns_show_progress = True

    def __init__(self, plan: Plan, spec: Spec) -> None:
        self.plan, self.settings, self.spec = plan, plan.settings, spec
        self.source = f"The scene's {spec.behavior}"
        self.curve: list[list[float]] = []  # step, and the mean return of the episodes that ended just before

    @staticmethod
    def needs_scene(plan: Plan) -> bool:
        return True

    @property
    def phase(self) -> Phase:
        """What the learner is doing now. One that has several phases names them in its own `phase`."""
        return getattr(self.learner, "phase", None) or (self.check.phase if self.check else Phase("Training"))

    @property
    def check(self) -> Check | None:
        """The check that the learner is making, if any."""
        return getattr(self.learner, "check", None)

    def fit(self) -> dict[str, Any]:
        """What another run's scene must share to start from this one's checkpoint."""
        return self.spec.fingerprint()

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """The settings that it must share."""

    @abstractmethod
    def load(self, state: dict[str, Any]) -> None:
        """Take up a checkpoint, as the plan says: to resume, to start from, or for inference."""

    @abstractmethod
    def policy(self) -> Policy:
        """What to export now. It runs on the CPU."""

    @abstractmethod
    def observations(self) -> np.ndarray:
        """Sequences of play on which the exported file is checked against torch: [steps, N, D]."""

    @abstractmethod
    def results(self) -> Results: ...

    def interrupt(self) -> bool:
        """Make the best of a run that stops early, and say whether it has results."""
        return True

    def wants_checkpoint(self) -> bool:
        """Whether to save now, ahead of `checkpoint_interval`."""
        return False
