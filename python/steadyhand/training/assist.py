"""A run of `assist`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from steadyhand.assist.pipeline import Assist
from steadyhand.bridge.demonstrations import as_demonstrations
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.training.assistants import AssistantJob
from steadyhand.training.job import REPORT, SUMMARY, Plan, Results, as_json, made_up_observations
from steadyhand.training.pilots import believer
from steadyhand.views.assist_report import render_report, summary
from steadyhand.views.verdict import verdict_text


class Training(AssistantJob):
    learner: Assist
    shared_settings = ()
    returns_show_progress = False  # they are those of players who are meant to do badly

    def __init__(self, plan: Plan, spec: Spec) -> None:
        super().__init__(plan, spec)
        settings = plan.settings
        spec.require_actions("assisted_actions", settings.assisted_actions or ())
        if settings.max_correction is not None and not spec.continuous:
            raise InputError(
                f"max_correction bounds continuous actions, and {spec.behavior} has none. Remove it."
            )
        demos = as_demonstrations(plan.recordings, spec, settings.goal_indices) if plan.recordings else None
        person = believer(Path(settings.belief), settings, spec) if settings.belief else None
        self.learner = Assist(settings, spec, demos, person, plan.seed)

    def identity(self) -> dict[str, Any]:
        network = asdict(self.plan.settings.network)
        return super().identity() | {
            key: network[key] for key in ("hidden_units", "num_layers", "memory_size")
        }

    def load(self, state: dict[str, Any]) -> None:
        self.learner.load(state, self.plan.resume)

    def policy(self) -> Policy:
        return self.learner.assistant()

    def observations(self) -> np.ndarray:
        return made_up_observations(self.spec, self.learner.columns, self.learner.players.scaler)

    def interrupt(self) -> bool:
        return self.learner.checked

    def results(self) -> Results:
        facts, verdict = summary(self.learner, self.curve), self.learner.verdict
        files = {SUMMARY: as_json(facts), REPORT: render_report(self.spec.behavior, facts).encode()}
        return Results(files, {}, verdict_text(verdict), not verdict.assists)
