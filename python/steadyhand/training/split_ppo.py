"""A run of `split_ppo`."""

from dataclasses import asdict
from typing import Any

import numpy as np

from steadyhand.bridge.demonstrations import as_demonstrations
from steadyhand.bridge.recording import Recording
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.policy import Policy
from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.split.learner import SplitPPO
from steadyhand.split.settings import Settings
from steadyhand.training.job import REPORT, SUMMARY, Job, Plan, Results, as_json, sequence_rows
from steadyhand.views.split_report import render_report, summary


class Training(Job):
    learner: SplitPPO
    settings: Settings
    devices = ("cpu", "cuda")
    exports_as_it_goes = True

    def __init__(self, plan: Plan, spec: Spec) -> None:
        super().__init__(plan, spec)
        settings, cloned = self.settings, self.settings.cloned_actions
        spec.require_actions("cloned_actions", cloned)
        if spec.has_pilot:
            spec.require_pilot(self.source)
        assists = spec.has_pilot and 0 < len(cloned) < spec.action_size
        columns = spec.state_columns() if assists else spec.situation_columns()
        if assists or not columns:
            spec.require_state(self.source)

        def prepared(recordings: list[Recording]) -> Demonstrations:
            return as_demonstrations(recordings, spec).to(plan.device).narrowed(len(columns))

        demos = prepared(plan.recordings) if cloned else None
        if demos and len(demos.unusable) == len(cloned) == spec.action_size:
            raise InputError(
                f"Every action in {plan.recordings[0].source} is out of range, so nothing is left to learn. "
                "Correct the branch sizes in Behavior Parameters, then record again."
            )
        imitated = {path: prepared(recordings) for path, recordings in plan.imitated.items()}
        self.learner = SplitPPO(settings, spec, columns, demos, plan.seed, imitated)

    @staticmethod
    def needs_scene(plan: Plan) -> bool:
        assert isinstance(plan.settings, Settings)
        return not plan.recordings or len(plan.settings.cloned_actions) < plan.recordings[0].spec.action_size

    def fit(self) -> dict[str, Any]:
        """PPO's part alone, so that a scene with more axes, which it clones, can start from it."""
        axes = self.learner.ppo.actor.axes if self.learner.ppo else None
        return {
            "observed values": len(self.learner.columns),
            "continuous actions for PPO": axes.continuous if axes else 0,
            "branches for PPO": axes.branches if axes else [],
        }

    def identity(self) -> dict[str, Any]:
        free = ["sequence_length"] + ["vis_encode_type"] * (not self.spec.has_images)
        return {k: v for k, v in asdict(self.settings.network).items() if k not in free}

    def load(self, state: dict[str, Any]) -> None:
        whole = self.plan.resume or self.plan.inference
        was = [score["action"] for score in state["scores"]]
        now = self.learner.clone.axes.indices if self.learner.clone else []
        if self.plan.resume and was != now:
            raise InputError(
                f"This run cloned actions {was}, but cloned_actions is now {now}. Change it back, or start a "
                "new run from this one with --initialize-from."
            )
        self.learner.load(state, whole and was == now)

    def policy(self) -> Policy:
        return self.learner.policy()

    def observations(self) -> np.ndarray:
        seen = self.learner.seen.cpu().numpy()
        rows = sequence_rows(len(seen))
        observations = np.zeros((*rows.shape, self.spec.observation_size), np.float32)
        observations[..., self.learner.columns] = seen[rows]
        if self.spec.has_pilot:
            observations[..., self.spec.pilot_columns()[-2]] = 1.0
        return observations

    def results(self) -> Results:
        facts = summary(self.learner, self.curve)
        report = render_report(self.spec.behavior, facts, [r.source for r in self.plan.recordings])
        stats = {f"Cloning/Held-out Score (action {s['action']})": s["score"] for s in self.learner.scores}
        files = {SUMMARY: as_json(facts), REPORT: report.encode()}
        return Results(
            files, stats, facts["reason"], bool(facts["unexplained"] or facts["left_to_the_player"])
        )
