"""A run of `inverse_soft_q`."""

from typing import Any

import numpy as np
import torch

from steadyhand.beliefs.grid_learner import GridSoftQ
from steadyhand.beliefs.learner import InverseSoftQ
from steadyhand.beliefs.online import OnlineSoftQ
from steadyhand.beliefs.settings import Settings
from steadyhand.bridge.demonstrations import as_demonstrations, as_transitions
from steadyhand.core.policy import Policy
from steadyhand.core.spec import DEFAULT_ASSISTANCE, Spec
from steadyhand.errors import InputError
from steadyhand.scenes import find_scene
from steadyhand.training.assistants import AssistantJob
from steadyhand.training.job import BELIEF, REPORT, SUMMARY, Plan, Results, as_json, sequence_rows
from steadyhand.views.belief_report import present
from steadyhand.views.verdict import verdict_text

BELIEF_FORMAT_VERSION = 1


class Training(AssistantJob):
    learner: InverseSoftQ | OnlineSoftQ | GridSoftQ
    settings: Settings
    shared_settings = ("scene", "hidden_units", "num_layers", "gamma")

    def __init__(self, plan: Plan, spec: Spec) -> None:
        super().__init__(plan, spec)
        settings = self.settings
        if settings.scene:
            spec.require_match(self.source, find_scene(settings.scene).spec, f"the bundled {settings.scene}")
        if settings.calibrate == "online":
            self.learner = OnlineSoftQ(settings, spec, plan.seed)
        else:
            demos = as_demonstrations(plan.recordings, spec, settings.goal_indices)
            if settings.tabular:
                self.learner = GridSoftQ(settings, spec, demos, plan.seed)
            else:
                steps = (
                    None if settings.scene else as_transitions(plan.recordings, spec, settings.goal_indices)
                )
                self.learner = InverseSoftQ(settings, spec, demos, steps, plan.seed)

    def load(self, state: dict[str, Any]) -> None:
        self.learner.load(state, self.plan.resume)
        if not (self.plan.resume or self.plan.inference):
            return
        if ("reader" in state) != isinstance(self.learner, OnlineSoftQ):
            raise InputError(
                f"The run to continue was not trained with calibrate: {self.settings.calibrate}. Change "
                "that back, or start a new run from its value with --initialize-from."
            )
        self.learner.recall(state)

    def policy(self) -> Policy:
        return self.learner.assistant()

    def observations(self) -> np.ndarray:
        """Sequences of the person's own play or, with no recordings, of the check's."""
        if isinstance(self.learner, OnlineSoftQ):
            assisted = [*self.learner.findings.tried.values()][1:]
            seen = torch.cat(
                [episode.observations for score in assisted for episode in score.shown]
                or [torch.zeros(1, self.spec.observation_size)]
            )
            return seen[sequence_rows(len(seen))].numpy()
        demos = self.learner.demos
        rows = sequence_rows(len(demos))
        observations = np.zeros((*rows.shape, self.spec.observation_size), np.float32)
        observations[..., self.learner.columns] = demos.x[rows]
        *inputs, assistance, first = self.spec.pilot_columns()
        observations[..., inputs], observations[..., assistance] = demos.inputs[rows], DEFAULT_ASSISTANCE
        observations[..., first] = demos.steps[rows] == 0
        return observations

    def interrupt(self) -> bool:
        self.learner.interrupt()
        return self.learner.finished or self.learner.findings.verdict.assists

    def results(self) -> Results:
        findings = self.learner.findings
        belief, summary, page = present(self.learner, [r.source for r in self.plan.recordings])
        files = {SUMMARY: as_json(summary), REPORT: page.encode()}
        if belief:
            files[BELIEF] = as_json({"format_version": BELIEF_FORMAT_VERSION, **belief})
        stats = {
            f"Belief/Held-out Log Likelihood ({name})": value
            for name, value in summary.get("held_out_log_likelihood", {}).items()
        }
        return Results(files, stats, verdict_text(findings.verdict), not findings.verdict.assists)
