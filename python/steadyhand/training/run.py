"""One behavior's run: what both drivers feed with reports, and what writes its results."""

import json
import logging
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mlagents.trainers.stats import StatsReporter
from mlagents_envs.side_channel.stats_side_channel import StatsAggregationMethod
from torch import Tensor

from steadyhand.beliefs.learner import InverseSoftQ
from steadyhand.beliefs.settings import Settings
from steadyhand.bridge.demonstrations import as_play
from steadyhand.bridge.export import export
from steadyhand.bridge.recording import Recording
from steadyhand.errors import InputError
from steadyhand.files import write_atomically
from steadyhand.scenes import find_scene
from steadyhand.scenes.policy import Policy
from steadyhand.scenes.spec import DEFAULT_ASSISTANCE, MAX_AGENTS, Spec
from steadyhand.scenes.stream import Decisions, Stream, Transitions
from steadyhand.training import checkpoints
from steadyhand.views.report import render_report, summary

BELIEF_FORMAT_VERSION = 1
BELIEF, SUMMARY, REPORT = "belief.json", "summary.json", "report.html"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """A behavior's part of the YAML and the command line, whichever driver read them."""

    folder: Path  # results/<run-id>/<Behavior>
    settings: Settings
    recordings: list[Recording]
    seed: int
    resume: bool
    inference: bool
    init_path: Path | None
    checkpoint_interval: int
    keep_checkpoints: int
    summary_freq: int


class Inference:
    """Steers by a finished policy, and learns nothing."""

    finished = False

    def __init__(self, policy: Policy) -> None:
        self.policy, self.step, self.memory = policy, 0, torch.zeros(MAX_AGENTS, policy.memory_size)

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        self.step += len(decisions.slots)
        seen, slots = decisions.observations[:, self.policy.columns], decisions.slots
        actions, self.memory[slots] = self.policy(seen, decisions.masks, self.memory[slots])
        return actions

    def observe(self, transitions: Transitions) -> None:
        pass


class Run:
    """Give `stream` the scene's reports, call `advance` between steps, and `save` at the end."""

    def __init__(self, plan: Plan, spec: Spec, stats: StatsReporter, returns: deque[float]) -> None:
        self.plan, self.spec, self.stats, self.returns = plan, spec, stats, returns
        source, settings = f"The scene's {spec.behavior}", plan.settings
        spec.refuse_images(source)
        spec.require_pilot(source)
        if not spec.state_columns(settings.goal_indices):
            raise InputError(
                f"{source} observes nothing but its goal and the pilot. Add a sensor for its state."
            )
        if max(spec.branches, default=2) < 2 and not spec.continuous:
            raise InputError(f"{source} has no action to choose. Set its actions in Behavior Parameters.")
        if settings.scene:
            spec.require_match(source, find_scene(settings.scene).spec, f"the bundled {settings.scene}")
        self.learner = InverseSoftQ(
            settings, spec, as_play(plan.recordings, spec, settings.goal_indices), plan.seed
        )
        self.steering: InverseSoftQ | Inference = self.learner
        if start := plan.folder / checkpoints.LATEST if plan.resume else plan.init_path:
            state = checkpoints.load(start, self._identity())
            self.learner.load(state, plan.resume)
            log.info("Loaded %s, at step %d.", start, state["step"])
            if plan.resume or plan.inference:
                self.learner.recall(state)
            if plan.inference:
                self.steering = Inference(self.learner.assistant())
        self.stream = Stream(spec, self.steering)
        self.summarized = self.checkpointed = self.step
        self.owns_folder = plan.resume  # whether the files there are this run's
        self.published = False

    @property
    def step(self) -> int:
        return self.steering.step

    @property
    def model_path(self) -> Path:
        return self.plan.folder.with_name(f"{self.plan.folder.name}.onnx")

    def _identity(self) -> dict[str, Any]:
        settings = self.plan.settings
        return {
            "trainer_type": "inverse_soft_q",
            "sensor sizes": [sensor.size for sensor in self.spec.sensors],
            "actions": self.spec.describe_actions(),
            "goal columns": self.spec.goal_columns(settings.goal_indices),
            **{key: getattr(settings, key) for key in ("scene", "hidden_units", "num_layers", "gamma")},
        }

    def advance(self) -> None:
        for total, length in self.stream.ended:
            self.stats.add_stat("Environment/Cumulative Reward", total, StatsAggregationMethod.HISTOGRAM)
            self.stats.add_stat("Environment/Episode Length", length)
            self.returns.appendleft(total)
        self.stream.ended.clear()
        if self.steering.finished:
            return
        if not self.plan.inference:
            for name, value in self.learner.learn().items():
                self.stats.add_stat(name, value)
            if (
                self.step // self.plan.checkpoint_interval
                > self.checkpointed // self.plan.checkpoint_interval
            ):
                self._checkpoint()
        if self.learner.finished:
            self._publish()
        elif self.step // self.plan.summary_freq > self.summarized // self.plan.summary_freq:
            self._summarize()

    def _summarize(self) -> None:
        self.stats.add_stat("Is Training", float(not self.plan.inference))
        self.stats.write_stats(self.step)
        self.summarized = self.step

    def save(self) -> None:
        """After an interruption: the checkpoint and some model first, then the best model to be had."""
        if self.plan.inference or self.published:
            return
        self._checkpoint()
        self.learner.interrupt()
        findings = self.learner.findings
        if self.learner.finished or (findings.tried and findings.recipe.transfer != "none"):
            self._publish()
        if not self.learner.finished:
            what = "is usable" if self.published or self.plan.resume else "passes the person's input through"
            log.warning(
                "Stopped at step %d. %s %s. Continue with --resume.", self.step, self.model_path, what
            )

    def _checkpoint(self, with_model: bool = False) -> None:
        """A run that has a checkpoint has a model, if only one that passes the input through."""
        folder = self.plan.folder
        state = self.learner.state()
        if not all(weights.isfinite().all() for weights in state["value"].values()):
            raise InputError("Training diverged to NaN, and nothing was saved. Lower learning_rate.")
        model = self._export() if with_model or not (self.owns_folder and self.model_path.exists()) else None
        if not self.owns_folder:
            for stale in [*checkpoints.numbered(folder), folder / BELIEF, folder / SUMMARY, folder / REPORT]:
                stale.unlink(missing_ok=True)
        checkpoints.save(folder, self.step, self.plan.keep_checkpoints, self._identity(), state)
        if model:
            write_atomically(self.model_path, model)
        self.checkpointed, self.owns_folder = self.step, True

    def _export(self) -> bytes:
        """Checked on sixteen stretches of the person's own play."""
        play = self.learner.play
        rows = (torch.arange(24)[:, None] + torch.arange(16) * len(play) // 16) % len(play)
        observations = np.zeros((*rows.shape, self.spec.observation_size), np.float32)
        observations[..., self.learner.columns] = play.x[rows]
        *inputs, assistance, first = self.spec.pilot_columns()
        observations[..., inputs], observations[..., assistance] = play.inputs[rows], DEFAULT_ASSISTANCE
        observations[..., first] = play.steps[rows] == 0
        return export(self.learner.assistant(), self.spec, observations)

    def _publish(self) -> None:
        self._checkpoint(with_model=True)
        findings, folder = self.learner.findings, self.plan.folder
        assert findings.estimate
        belief = {"format_version": BELIEF_FORMAT_VERSION, **findings.estimate.parameters}
        facts = summary(self.learner)
        write_atomically(folder / BELIEF, json.dumps(belief, indent=2).encode())
        write_atomically(folder / SUMMARY, json.dumps(facts, indent=2).encode())
        write_atomically(
            folder / REPORT, render_report(self.learner, [r.source for r in self.plan.recordings]).encode()
        )
        for name, value in facts["held_out_log_likelihood"].items():
            self.stats.set_stat(f"Belief/Held-out Log Likelihood ({name})", value)
        self._summarize()
        self.published = True
        log.log(logging.WARNING if findings.recipe.transfer == "none" else logging.INFO, "%s", findings)
        log.info("Exported %s. The report is %s.", self.model_path, folder / REPORT)
