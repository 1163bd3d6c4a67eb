"""One behavior's run: what both drivers feed with reports, and what writes its results."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from mlagents.trainers.stats import StatsReporter
from mlagents_envs.side_channel.stats_side_channel import StatsAggregationMethod
from torch import Tensor

from steadyhand.bridge.export import export
from steadyhand.core.action_names import name_controls
from steadyhand.core.policy import Policy
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Stream, Transitions
from steadyhand.errors import InputError
from steadyhand.progress import Phase, Progress
from steadyhand.training import checkpoints
from steadyhand.training.folder import Folder
from steadyhand.training.job import REPORT, Learner, Plan
from steadyhand.training.scene_stats import SceneStats

IMAGE_READERS = ("assist", "split_ppo")
SAVE_EVERY = 180  # seconds, whatever checkpoint_interval says
FALSE_START_STEPS, FALSE_START_SECONDS = 5000, 20  # a forced run that ends within both leaves no trace

log = logging.getLogger(__name__)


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
        spec = replace(spec, action_names=plan.action_names or spec.action_names)
        name_controls(spec.continuous, spec.branches, spec.action_names)  # refuses wrong ones now
        self.plan, self.spec, self.stats, self.returns = plan, spec, stats, returns
        source = f"The scene's {spec.behavior}"
        if plan.trainer_type not in IMAGE_READERS:
            spec.refuse_images(source, plan.trainer_type)
        if max(spec.branches, default=2) < 2 and not spec.continuous:
            raise InputError(f"{source} has no action to choose. Set its actions in Behavior Parameters.")
        self.job = plan.job(plan, spec)
        self.learner = self.job.learner
        self.actor: Learner | Inference = self.learner
        self.folder = Folder(plan.folder, plan.resume, plan.inference)
        try:
            self._take_up(self.folder.path / checkpoints.LATEST if plan.resume else plan.init_path)
        except BaseException:
            self.folder.release()
            raise
        self.stream = Stream(spec, self.actor, plan.device)
        self.summarized = self.checkpointed = self.step
        self.saved_at = time.monotonic()
        self.published = False
        self.latest: deque[float] = deque(maxlen=100)  # returns
        self.recent = np.zeros(2)  # the sum and the number of returns since the last summary
        self.progress, self.phase_name = Progress(spec.behavior), ""
        self.scene_stats = SceneStats(spec.behavior)
        self.phase_returns: deque[float] = deque(maxlen=100)

    def _take_up(self, checkpoint: Path | None) -> None:
        """And claim the folder: before reading from it, but not so early that a mistake leaves one behind."""
        plan = self.plan
        if plan.resume and not plan.inference and plan.folder.exists():
            self.folder.claim()
        if checkpoint:
            state = checkpoints.load(checkpoint, self._identity())
            self.job.load(state)
            self.job.curve = state.get("curve", []) if plan.resume else []
            log.info("Loaded %s, at step %d.", checkpoint, state["step"])
        if plan.inference:
            self.actor = Inference(self.job.policy())
        else:
            self.folder.claim()

    @property
    def step(self) -> int:
        return self.actor.step

    @property
    def model_path(self) -> Path:
        return self.folder.model

    def _identity(self) -> dict[str, Any]:
        return {"trainer_type": self.plan.trainer_type, **self.job.fit(), **self.job.identity()}

    def advance(self) -> None:
        if check := self.job.check:
            self.scene_stats.listen()
            check.note_stats(self.scene_stats.heard)
        self._advance()
        self.scene_stats.heard.clear()  # also of the run's own figures

    def _advance(self) -> None:
        for total, length in self.stream.ended:
            self.stats.add_stat("Environment/Cumulative Reward", total, StatsAggregationMethod.HISTOGRAM)
            self.stats.add_stat("Environment/Episode Length", length)
            self.returns.appendleft(total)
            self.latest.append(total)
            self.phase_returns.append(total)
        self.recent += sum(total for total, _ in self.stream.ended), len(self.stream.ended)
        self.stream.ended.clear()
        if self.actor.finished:
            return
        self._show_progress()
        if not self.plan.inference:
            for name, value in self.learner.learn().items():
                self.stats.add_stat(name, value)
            interval = self.plan.checkpoint_interval
            if self.step // interval > self.checkpointed // interval or self.job.wants_checkpoint():
                self._checkpoint(with_model=self.job.exports_as_it_goes)
            elif time.monotonic() > self.saved_at + SAVE_EVERY:
                self._checkpoint(with_model=self.job.exports_as_it_goes, numbered=False)
        if self.actor.finished:
            self.progress.close()
            self._publish()
        elif self.step // self.plan.summary_freq > self.summarized // self.plan.summary_freq:
            self._summarize()

    def _show_progress(self) -> None:
        """Each phase has its own players, so its mean reward starts afresh."""
        if not self.progress.due:
            return
        phase = Phase("Playing, without training") if self.plan.inference else self.job.phase
        if phase.name != self.phase_name:
            self.phase_name = phase.name
            self.phase_returns.clear()
            self.progress.begin(f"{self.spec.behavior}: {phase.name}", phase.note)
        reward = f"mean reward {fmean(self.phase_returns):.4g}" if self.phase_returns else ""
        done = self.step / max(1, self.plan.settings.max_steps) if phase.done is None else phase.done
        self.progress.update(done, reward if phase.figure is None else phase.figure)

    def _summarize(self) -> None:
        self.stats.add_stat("Is Training", float(not self.plan.inference))
        try:
            self.stats.write_stats(self.step)
        except OSError as error:
            raise InputError(
                f"TensorBoard's events in {self.plan.folder} could not be written: {error.strerror}. "
                "Make room, then --resume."
            ) from error
        self.summarized = self.step
        self._extend_curve()

    def _extend_curve(self) -> None:
        if self.recent[1]:
            self.job.curve.append([self.step, float(self.recent[0] / self.recent[1])])
            self.recent[:] = 0

    def save(self) -> None:
        """However the run ends. Its folder is then free for another."""
        self.progress.close()
        self.scene_stats.close()
        try:
            if not (self.plan.inference or self.published):
                self._make_the_best()
        finally:
            self.folder.release()

    def _make_the_best(self) -> None:
        """After an interruption: the checkpoint and some model first, then the best model to be had."""
        brief = self.step < FALSE_START_STEPS and time.monotonic() < self.saved_at + FALSE_START_SECONDS
        if self.folder.is_untouched and (brief or not self.step) and not self.learner.finished:
            log.warning("Stopped at step %d. Nothing in %s was replaced.", self.step, self.plan.folder)
            return
        self._checkpoint()
        if self.job.interrupt():
            self._publish()
        if not self.learner.finished:
            unpublished = "is as it was before this run" if self.plan.resume else self.job.unfinished
            what = "is usable" if self.published else unpublished
            log.warning(
                "Stopped at step %d. %s %s. Continue with --resume.", self.step, self.model_path, what
            )
            self._name_what_stays()

    def _name_what_stays(self) -> None:
        if self.folder.is_pending:
            log.warning(
                "The earlier run's model, checkpoint and report stay in place. This run's are in %s.",
                self.folder.pending,
            )

    def _checkpoint(self, with_model: bool = False, numbered: bool = True) -> None:
        """A run that has a checkpoint has a model, if only an untrained one."""
        folder, state = self.folder, self.learner.state() | {"curve": self.job.curve}
        if not all(tensor.isfinite().all() for tensor in _tensors(state)):
            raise InputError("Training diverged to NaN, which was not saved. Lower learning_rate.")
        model = None
        if with_model or not (folder.is_ours and folder.model.exists()):
            with torch.random.fork_rng([]):  # saving must not change the run
                policy = self.job.policy()
                with nullcontext() if self.plan.device == "cpu" else torch.device("cpu"):
                    model = export(policy, self.spec, self.job.observations())
        checkpoint, step = checkpoints.packed(self._identity(), state), self.step if numbered else None
        folder.write(checkpoint, step, self.plan.keep_checkpoints, model)
        self.checkpointed, self.saved_at = self.step, time.monotonic()

    def _publish(self) -> None:
        self._extend_curve()
        self._checkpoint(with_model=True)
        results = self.job.results()
        helps = not (self.job.may_pass_through and results.disappointing)
        if self.learner.finished:
            self.folder.move_home(helps)
        self.folder.publish(results.files, helps)
        for name, value in results.stats.items():
            self.stats.set_stat(name, value)
        self._summarize()
        self.published = True
        log.log(logging.WARNING if results.disappointing else logging.INFO, "%s", results.verdict)
        log.info("Exported %s. The report is %s.", self.model_path, self.folder.path / REPORT)
        if self.learner.finished:
            self._name_what_stays()


def _tensors(state: Any) -> Iterator[Tensor]:
    if isinstance(state, Tensor):
        yield state
    elif isinstance(state, dict | list):
        for part in state.values() if isinstance(state, dict) else state:
            yield from _tensors(part)
