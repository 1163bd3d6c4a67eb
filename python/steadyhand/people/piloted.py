"""A simulation with someone at the controls."""

import numpy as np
import torch

from steadyhand.core.steps import Steps
from steadyhand.people.person import Person
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.simulation import Simulation


class Piloted(Simulation):
    """The person's input goes into the pilot sensor, as PilotInput would put it there."""

    def __init__(self, scene: Scene, agents: int, person: Person) -> None:
        super().__init__(scene, agents)
        self.person, self.lag = person, torch.zeros(agents, person.memory_size(len(self.columns)))

    def reset(self, seed: int) -> Steps:
        self.whims = torch.Generator().manual_seed(seed + 1)
        return self._steer(super().reset(seed))

    def step(self, actions: np.ndarray) -> Steps:
        return self._steer(super().step(actions))

    def _steer(self, steps: Steps) -> Steps:
        masks = torch.ones(self.agents, sum(self.spec.branches))
        pressed, self.lag = self.person.act(
            self.scene.situation(self.x), masks, self.lag, self.steps == 0, self.whims
        )
        steps.observations[-self.agents :, self.spec.pilot_columns()[:-2]] = pressed.numpy()
        return steps
