"""Whether a behavior that is named and shaped like a bundled scene also moves like it."""

import logging

from steadyhand.core.spec import Spec
from steadyhand.core.stream import Transitions
from steadyhand.errors import InputError
from steadyhand.nn.replay import ReplayBuffer
from steadyhand.planning.dynamics import KnownDynamics, TransitionBatch
from steadyhand.scenes import bundled_scene
from steadyhand.scenes.scene import GoalScene

EVIDENCE = 256  # steps

log = logging.getLogger(__name__)


class BundledScene:
    """Watches a run's first steps. Once it is `settled`, `scene` is None unless they obeyed its rules."""

    def __init__(self, spec: Spec, goal_indices: tuple[int, ...]) -> None:
        scene = None if goal_indices else bundled_scene(spec)
        self.scene = scene if isinstance(scene, GoalScene) else None
        self.dynamics = KnownDynamics(self.scene) if self.scene else None
        self.columns, self.steps = spec.situation_columns(), ReplayBuffer(EVIDENCE)

    @property
    def settled(self) -> bool:
        return not self.scene or len(self.steps) >= EVIDENCE

    def observe(self, transitions: Transitions) -> None:
        if self.settled:
            return
        assert self.scene and self.dynamics
        whole = ~(transitions.terminated | transitions.truncated)  # An episode may end between two decisions.
        self.steps.add(TransitionBatch.of(transitions, self.columns).rows(whole))
        try:
            if self.settled:
                self.dynamics.require_same_moves(TransitionBatch(*self.steps.all()))
        except InputError:
            log.info(
                "The scene does not move as the bundled %s does, so it counts as your own.", self.scene.name
            )
            self.scene = None
