"""What the runs of the two trainers that export assistants share."""

from typing import Any

from steadyhand.assist.settings import Settings as AssistSettings
from steadyhand.core.spec import Spec
from steadyhand.nn.settings import ValueSettings
from steadyhand.training.job import Job, Plan


class AssistantJob(Job):
    settings: ValueSettings | AssistSettings
    unfinished = "passes the person's input through"
    may_pass_through = True
    shared_settings: tuple[str, ...] = ("hidden_units", "num_layers")

    def __init__(self, plan: Plan, spec: Spec) -> None:
        super().__init__(plan, spec)
        spec.require_pilot(self.source)
        spec.require_state(self.source, self.settings.goal_indices)

    def identity(self) -> dict[str, Any]:
        settings = self.settings
        return {
            "goal columns": self.spec.goal_columns(settings.goal_indices),
            **{key: getattr(settings, key) for key in self.shared_settings},
        }
