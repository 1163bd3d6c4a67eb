"""Whether a behavior that is named and shaped like a bundled scene also moves like it."""

import logging

from torch import Tensor

from steadyhand.core.spec import Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.errors import InputError
from steadyhand.nn.replay import ReplayBuffer
from steadyhand.people.flawed import random_actions
from steadyhand.planning.dynamics import KnownDynamics, TransitionBatch
from steadyhand.progress import Phase
from steadyhand.scenes import bundled_scene
from steadyhand.scenes.scene import GoalScene

EVIDENCE = 256  # steps

log = logging.getLogger(__name__)


class BundledScene:
    """Plays or watches a run's first steps. Once `finished`, `scene` is None unless they obeyed its rules."""

    phase = Phase("Comparing the scene with the bundled one")

    def __init__(self, spec: Spec, goal_indices: tuple[int, ...]) -> None:
        scene = None if goal_indices else bundled_scene(spec)
        self.spec, self.scene = spec, scene if isinstance(scene, GoalScene) else None
        self.steps = ReplayBuffer(EVIDENCE)

    @property
    def finished(self) -> bool:
        return not self.scene or len(self.steps) >= EVIDENCE

    def act(self, decisions: Decisions) -> Tensor:
        return random_actions(self.spec, decisions.masks, None)

    def observe(self, transitions: Transitions) -> None:
        if not self.scene or self.finished:
            return
        whole = ~(transitions.terminated | transitions.truncated)  # An episode may end between two decisions.
        self.steps.add(TransitionBatch.of(transitions, self.spec.situation_columns()).rows(whole))
        try:
            if self.finished:
                KnownDynamics(self.scene).require_same_moves(TransitionBatch(*self.steps.all()))
        except InputError:
            log.info(
                "The scene does not move as the bundled %s does, so it counts as your own.", self.scene.name
            )
            self.scene = None
