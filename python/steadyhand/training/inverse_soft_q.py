"""A run of `inverse_soft_q`."""

from typing import Any

import numpy as np
import torch

from steadyhand.beliefs.learner import InverseSoftQ
from steadyhand.bridge.demonstrations import as_play
from steadyhand.scenes import find_scene
from steadyhand.scenes.policy import Policy
from steadyhand.scenes.spec import DEFAULT_ASSISTANCE, Spec
from steadyhand.training.job import BELIEF, REPORT, SUMMARY, Job, Plan, Results, as_json
from steadyhand.views.belief_report import render_report, summary

BELIEF_FORMAT_VERSION = 1


class Training(Job):
    learner: InverseSoftQ
    unfinished = "passes the person's input through"

    def __init__(self, plan: Plan, spec: Spec) -> None:
        super().__init__(plan, spec)
        settings = plan.settings
        spec.require_pilot(self.source)
        spec.require_state(self.source, settings.goal_indices)
        if settings.scene:
            spec.require_match(self.source, find_scene(settings.scene).spec, f"the bundled {settings.scene}")
        play = as_play(plan.recordings, spec, settings.goal_indices)
        self.learner = InverseSoftQ(settings, spec, play, plan.seed)

    def identity(self) -> dict[str, Any]:
        settings = self.plan.settings
        return {
            "goal columns": self.spec.goal_columns(settings.goal_indices),
            **{key: getattr(settings, key) for key in ("scene", "hidden_units", "num_layers", "gamma")},
        }

    def load(self, state: dict[str, Any]) -> None:
        self.learner.load(state, self.plan.resume)
        if self.plan.resume or self.plan.inference:
            self.learner.recall(state)

    def policy(self) -> Policy:
        return self.learner.assistant()

    def observations(self) -> np.ndarray:
        """Sixteen stretches of the person's own play."""
        play = self.learner.play
        rows = (torch.arange(24)[:, None] + torch.arange(16) * len(play) // 16) % len(play)
        observations = np.zeros((*rows.shape, self.spec.observation_size), np.float32)
        observations[..., self.learner.columns] = play.x[rows]
        *inputs, assistance, first = self.spec.pilot_columns()
        observations[..., inputs], observations[..., assistance] = play.inputs[rows], DEFAULT_ASSISTANCE
        observations[..., first] = play.steps[rows] == 0
        return observations

    def interrupt(self) -> bool:
        self.learner.interrupt()
        findings = self.learner.findings
        return self.learner.finished or bool(findings.tried and findings.recipe.transfer != "none")

    def results(self) -> Results:
        findings, facts = self.learner.findings, summary(self.learner)
        assert findings.estimate
        files = {
            BELIEF: as_json({"format_version": BELIEF_FORMAT_VERSION, **findings.estimate.parameters}),
            SUMMARY: as_json(facts),
            REPORT: render_report(self.learner, [r.source for r in self.plan.recordings]).encode(),
        }
        stats = {
            f"Belief/Held-out Log Likelihood ({name})": value
            for name, value in facts["held_out_log_likelihood"].items()
        }
        return Results(files, stats, str(findings), findings.recipe.transfer == "none")
