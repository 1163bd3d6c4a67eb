"""A run of `copilot`."""

from typing import Any

import numpy as np

from steadyhand.bridge.demonstrations import as_demonstrations
from steadyhand.copilot.learner import Copilot
from steadyhand.copilot.live import LiveCopilot
from steadyhand.copilot.settings import Settings
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.training.assistants import AssistantJob
from steadyhand.training.job import REPORT, SUMMARY, Plan, Results, as_json, made_up_observations
from steadyhand.training.pilots import Pilots
from steadyhand.views.copilot_report import render_report, summary, verdict_of
from steadyhand.views.verdict import verdict_text


class Training(AssistantJob):
    learner: Copilot | LiveCopilot
    settings: Settings

    def __init__(self, plan: Plan, spec: Spec) -> None:
        super().__init__(plan, spec)
        settings = self.settings
        if not settings.live:
            pilots = Pilots(settings, spec, plan.seed)
            demos = (
                as_demonstrations(plan.recordings, spec, settings.goal_indices) if plan.recordings else None
            )
            self.learner = Copilot(settings, spec, pilots, demos, plan.seed)
        elif plan.resume or plan.init_path:
            self.learner = LiveCopilot(settings, spec, plan.seed)
        else:
            raise InputError("pilot: live fine-tunes a trained copilot. Name one with --initialize-from.")

    def load(self, state: dict[str, Any]) -> None:
        if self.plan.resume and ("flown" in state) != self.settings.live:
            raise InputError(
                "A run cannot change between a live pilot and simulated ones. Start a new one from it with "
                "--initialize-from."
            )
        self.learner.load(state, self.plan.resume)

    def policy(self) -> Policy:
        return self.learner.assistant()

    def observations(self) -> np.ndarray:
        return made_up_observations(self.spec, self.learner.columns, self.learner.policy.scaler)

    def interrupt(self) -> bool:
        if isinstance(self.learner, LiveCopilot):
            self.learner.conclude()
        return isinstance(self.learner, LiveCopilot)

    def wants_checkpoint(self) -> bool:
        return isinstance(self.learner, LiveCopilot) and self.learner.unsaved

    def results(self) -> Results:
        facts = summary(self.learner, self.curve)
        files = {SUMMARY: as_json(facts), REPORT: render_report(self.spec.behavior, facts).encode()}
        return Results(files, {}, verdict_text(verdict_of(self.learner)), not facts["assists"])
