"""A bundled scene, played by many agents at once."""

import numpy as np
import torch
from torch import Tensor

from steadyhand.errors import InputError
from steadyhand.scenes.reports import Reports
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.spec import DEFAULT_ASSISTANCE

STARTS_AT_ONCE = 1024


class Simulation:
    """A Stage. The k-th episode of a seed has the same start, whoever plays and however many agents."""

    def __init__(self, scene: Scene, agents: int) -> None:
        self.scene, self.spec, self.agents = scene, scene.spec, agents
        self.physics = torch.ones(len(scene.physics))
        self.columns = self.spec.situation_columns()

    def configure(self, name: str, value: float) -> None:
        if name not in self.scene.physics:
            raise InputError(
                f"environment_parameters sets {name}, which the {self.scene.name} scene does not have. "
                f"It has: {', '.join(self.scene.physics)}."
            )
        self.physics[self.scene.physics.index(name)] = value

    def reset(self, seed: int) -> Reports:
        self.generator, self.waiting = torch.Generator().manual_seed(seed), torch.zeros(0)
        self.x, self.steps = self._starts(self.agents), torch.zeros(self.agents, dtype=torch.long)
        return self._decisions(torch.zeros(self.agents))

    def step(self, actions: np.ndarray) -> Reports:
        action, scene = torch.from_numpy(actions), self.scene
        self.x, reward, terminated = scene.step(self.x, action, self.physics)
        self.steps += 1
        over = (terminated | (self.steps >= scene.max_decisions)).nonzero()[:, 0]
        if not len(over):
            return self._decisions(reward)
        ends = self._reports(over, reward, terminated[over], ~terminated[over])
        self.x[over], self.steps[over], reward[over] = self._starts(len(over)), 0, 0.0
        return Reports.joined([ends, self._decisions(reward)])

    def _starts(self, n: int) -> Tensor:
        while len(self.waiting) < n:
            self.waiting = torch.cat([self.waiting, self.scene.start(STARTS_AT_ONCE, self.generator)])
        starts, self.waiting = self.waiting[:n].clone(), self.waiting[n:]
        return starts

    def _decisions(self, reward: Tensor) -> Reports:
        no = torch.zeros(self.agents, dtype=torch.bool)
        return self._reports(torch.arange(self.agents), reward, no, no)

    def _reports(self, rows: Tensor, reward: Tensor, terminated: Tensor, truncated: Tensor) -> Reports:
        observations = np.zeros((len(rows), self.spec.observation_size), np.float32)
        observations[:, self.columns] = self.scene.situation(self.x[rows]).numpy()
        observations[:, -2], observations[:, -1] = DEFAULT_ASSISTANCE, (self.steps[rows] == 0).numpy()
        masks = np.ones((len(rows), sum(self.spec.branches)), bool)
        return Reports(
            rows.numpy(), observations, reward[rows].numpy(), terminated.numpy(), truncated.numpy(), masks
        )
