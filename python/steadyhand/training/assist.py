"""A run of `assist`."""

import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from steadyhand.assist.pipeline import Assist
from steadyhand.assist.settings import Settings
from steadyhand.assist.wide import WideAssist
from steadyhand.bridge.demonstrations import as_demonstrations
from steadyhand.core.demonstrations import USUAL_MOVES, Demonstrations
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.training.assistants import AssistantJob
from steadyhand.training.encoded_assist import EncodedAssist, Imitated
from steadyhand.training.job import REPORT, SUMMARY, Plan, Results, as_json, made_up_observations
from steadyhand.training.pilots import believer
from steadyhand.views.assist_report import render_report, summary
from steadyhand.views.verdict import verdict_text

log = logging.getLogger(__name__)


class Training(AssistantJob):
    learner: Assist | EncodedAssist
    settings: Settings
    shared_settings = ()
    returns_show_progress = False  # they are those of players who are meant to do badly

    def __init__(self, plan: Plan, spec: Spec) -> None:
        super().__init__(plan, spec)
        settings = self.settings
        spec.require_actions("assisted_actions", settings.assisted_actions or ())
        if settings.max_correction is not None and not spec.continuous:
            raise InputError(
                f"max_correction bounds continuous actions, and {spec.behavior} has none. Remove it."
            )
        demos = as_demonstrations(plan.recordings, spec, settings.goal_indices) if plan.recordings else None
        imitated = {
            path: as_demonstrations(recordings, spec, settings.goal_indices)
            for path, recordings in plan.imitated.items()
        }
        recorded = [some for some in (demos, *imitated.values()) if some]
        settings = self._without_branches({axis for some in recorded for axis in some.unusable})
        if all(sensor.kind == "vector" for sensor in spec.sensors):
            self.learner = self.assist = self._build(settings, spec, demos, imitated)
        elif settings.belief:
            raise InputError(
                f"belief cannot be used with image or buffer sensors, and {spec.behavior} has "
                f"{spec.describe_sensors()}. Remove it, and name the recordings in demo_path."
            )
        else:
            self.learner = EncodedAssist(settings, spec, demos, imitated, plan.seed, self._build)
            self.assist = self.learner.assist

    def _build(
        self, settings: Settings, spec: Spec, demos: Demonstrations | None, imitated: Imitated
    ) -> Assist:
        recorded, seed = [some for some in (demos, *imitated.values()) if some], self.plan.seed
        person = believer(Path(settings.belief), settings, spec) if settings.belief else None
        reaches = [some.reach(range(spec.continuous), USUAL_MOVES) for some in recorded]
        if any((reach > 1).any() for reach in reaches):
            reach = torch.stack(reaches).amax(0)
            log.info(
                "The recorded sticks reach %s.", ", ".join(f"±{r:.3g}" for r in reach[: spec.continuous])
            )
            return WideAssist(settings, spec, demos, person, seed, imitated, reach)
        return Assist(settings, spec, demos, person, seed, imitated)

    def _without_branches(self, unusable: set[int]) -> Settings:
        """Branches that were recorded out of range pass through, as if left out of `assisted_actions`."""
        settings = self.settings
        wanted = settings.assisted_actions or range(self.spec.action_size)
        if not (left := sorted(unusable & set(wanted))):
            return settings
        if len(left) == len(set(wanted)):
            raise InputError(
                f"Actions {left} are out of range in the recordings, which leaves nothing to assist. Correct "
                "the branch sizes in Behavior Parameters, then record again."
            )
        log.warning(
            "Actions %s are left to the player: their recorded values lie outside their branches.", left
        )
        return replace(settings, assisted_actions=tuple(axis for axis in wanted if axis not in left))

    def identity(self) -> dict[str, Any]:
        network = asdict(self.settings.network)
        wide = {"recorded input beyond ±1": isinstance(self.assist, WideAssist) or None}
        encoders = self.learner.describe() if isinstance(self.learner, EncodedAssist) else None
        return (
            super().identity()
            | wide
            | {"encoders": encoders}
            | {key: network[key] for key in ("hidden_units", "num_layers", "memory_size")}
        )

    def load(self, state: dict[str, Any]) -> None:
        self.learner.load(state, self.plan.resume)

    def policy(self) -> Policy:
        return self.learner.assistant()

    def observations(self) -> np.ndarray:
        usual = (
            self.learner.usual() if isinstance(self.learner, EncodedAssist) else self.assist.players.scaler
        )
        return made_up_observations(self.spec, self.learner.columns, usual)

    def interrupt(self) -> bool:
        return self.assist.checked

    def results(self) -> Results:
        facts, verdict = summary(self.assist, self.curve), self.assist.verdict
        facts["steps"]["task"] += self.learner.step - self.assist.step  # those of learning to see
        files = {SUMMARY: as_json(facts), REPORT: render_report(self.spec.behavior, facts).encode()}
        return Results(files, {}, verdict_text(verdict), not verdict.assists)
