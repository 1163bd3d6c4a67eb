"""A run of `travel_time_irl`."""

from typing import Any

import numpy as np

from steadyhand.bridge.demonstrations import as_demonstrations
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec
from steadyhand.paths.walking import Walking
from steadyhand.paths.walking_settings import Settings
from steadyhand.training.job import REPORT, SUMMARY, Job, Plan, Results, as_json, sequence_rows
from steadyhand.views.walking_report import findings, render_report, verdict


class Training(Job):
    learner: Walking
    settings: Settings
    unfinished = "stands still"
    returns_show_progress = False  # its agents wander

    def __init__(self, plan: Plan, spec: Spec) -> None:
        super().__init__(plan, spec)
        demos = as_demonstrations(plan.recordings, spec, self.settings.goal_indices)
        self.learner = Walking(self.settings, spec, demos, plan.seed, self.source)

    def identity(self) -> dict[str, Any]:
        return {"position, time and goal columns": self.learner.columns[:5]}

    def load(self, state: dict[str, Any]) -> None:
        self.learner.load(state, self.plan.resume)
        if self.plan.inference:
            self.learner.fit()

    def policy(self) -> Policy:
        return self.learner.policy()

    def observations(self) -> np.ndarray:
        """Sixteen sequences of the person's own walks."""
        walked = np.concatenate(self.learner.walks)
        rows = sequence_rows(len(walked))
        observations = np.zeros((*rows.shape, self.spec.observation_size), np.float32)
        observations[..., self.learner.columns] = walked[rows]
        return observations

    def interrupt(self) -> bool:
        self.learner.fit()
        return self.learner.fitted is not None

    def results(self) -> Results:
        facts = findings(self.learner, self.spec)
        report = render_report(self.learner, facts, [recording.source for recording in self.plan.recordings])
        stats = {f"Walking/Held-out NLL ({name})": value for name, value in facts["heldout_nll"].items()}
        return Results({SUMMARY: as_json(facts), REPORT: report.encode()}, stats, *verdict(facts))
