"""Whether a behavior that is named and shaped like a bundled scene also moves like it."""

import logging

import torch

from steadyhand.beliefs.grounds import require_same_moves
from steadyhand.beliefs.replay import Replay, Samples
from steadyhand.core.spec import Spec
from steadyhand.core.stream import Transitions
from steadyhand.errors import InputError
from steadyhand.planning.dynamics import KnownWorld
from steadyhand.scenes import bundled_scene
from steadyhand.scenes.scene import GoalScene

EVIDENCE = 256  # steps

log = logging.getLogger(__name__)


class BundledScene:
    """Watches a run's first steps. Once it is `settled`, `scene` is None unless they obeyed its rules."""

    def __init__(self, spec: Spec, goal_indices: tuple[int, ...]) -> None:
        scene = None if goal_indices else bundled_scene(spec)
        self.scene = scene if isinstance(scene, GoalScene) else None
        self.world = KnownWorld(self.scene) if self.scene else None
        self.columns, self.steps = spec.situation_columns(), Replay(EVIDENCE)

    @property
    def settled(self) -> bool:
        return not self.scene or len(self.steps) >= EVIDENCE

    def observe(self, transitions: Transitions) -> None:
        if self.settled:
            return
        assert self.scene and self.world
        options = self.world.options
        steps = Samples.of(transitions, self.columns, options)
        # An episode may end between two decisions, and a stick may lie between two options.
        whole = ~(transitions.terminated | transitions.truncated)
        exact = torch.isclose(options.action(steps.choice), transitions.actions).all(1)
        self.steps.add(steps[whole & exact][:EVIDENCE])
        try:
            if self.settled:
                require_same_moves(self.scene, self.world, self.steps.all())
        except InputError:
            log.info(
                "The scene does not move as the bundled %s does, so it counts as your own.", self.scene.name
            )
            self.scene = None
