"""A small scene that the trainers know nothing about, with the awkward habits of real ones."""

from dataclasses import dataclass

import numpy as np
import torch

from steadyhand.assist.trial import Arm, Trial
from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.steps import Steps
from steadyhand.core.stream import play_out
from steadyhand.people.person import Person

LONGEST, STRIDE = 40, 0.08


class Puck:
    """Slide a puck to one of two targets. A stick moves it in x; a branch (none, up, down) moves it in y.

    Agents decide at different steps and get a new id each episode. At a wall, the move into it is masked.
    The target's x is value 2 of the vector sensor.
    """

    def __init__(self, agents=32, behavior="Puck", pilot=True, nan_at=None):
        self.n, self.nan_at, self.parameters = agents, nan_at, {}
        spec = Spec(behavior, (Sensor("VectorSensor_size3", (3,)),), 1, (3,))
        self.spec = spec.with_pilot() if pilot else spec
        self.masked_offers = self.masked_moves = self.ticks = 0

    def configure(self, name, value):
        self.parameters[name] = value

    def reset(self, seed):
        self.rng, self.ids = np.random.default_rng(seed), np.arange(self.n)
        self.x, self.steps = self._starts(self.n), np.zeros(self.n, int)
        self.rewards, self.asked = np.zeros(self.n, np.float32), np.arange(self.n)
        return self._reports(self.asked)

    def _starts(self, n):
        return np.c_[self.rng.uniform(-1, 1, (n, 2)), self.rng.choice([-0.5, 0.5], n)].astype(np.float32)

    def _masks(self, rows):
        return np.c_[np.ones(len(rows), bool), self.x[rows, 1] < 0.9, self.x[rows, 1] > -0.9]

    def step(self, actions):
        rows, self.ticks = self.asked, self.ticks + 1
        masks, move = self._masks(rows), actions[:, 1].astype(int)
        self.masked_offers += int((~masks).sum())
        self.masked_moves += int((~masks[np.arange(len(rows)), move]).sum())
        self.x[rows, 0] = (self.x[rows, 0] + STRIDE * actions[:, 0].clip(-1, 1)).clip(-1, 1)
        self.x[rows, 1] += STRIDE * np.array([0, 1, -1])[move]
        self.steps[rows] += 1
        distance = np.hypot(self.x[rows, 0] - self.x[rows, 2], self.x[rows, 1])
        arrived = distance < 0.15
        self.rewards[rows] = arrived - 0.03 * distance
        if self.ticks == self.nan_at:
            self.x[:, 0] = np.nan
        over = arrived | (self.steps[rows] >= LONGEST)
        ended = rows[over]
        ends = self._reports(ended, arrived[over], ~arrived[over])
        self.x[ended], self.steps[ended], self.rewards[ended] = self._starts(len(ended)), 0, 0
        self.ids[ended] += self.n
        self.asked = np.flatnonzero(self.ticks % (1 + np.arange(self.n) % 3) == 0)
        return Steps.joined([ends, self._reports(self.asked)])

    def _reports(self, rows, terminated=False, truncated=False):
        observations = np.zeros((len(rows), self.spec.observation_size), np.float32)
        observations[:, :3] = self.x[rows]
        if self.spec.has_pilot:
            observations[:, -2], observations[:, -1] = 0.5, self.steps[rows] == 0
        flags = (np.zeros(len(rows), bool) | flag for flag in (terminated, truncated))
        return Steps(self.ids[rows], observations, self.rewards[rows], *flags, self._masks(rows))


@dataclass
class Slider(Person):
    """Heads for the target, with a shaky hand. `backwards` reverses the stick."""

    backwards: bool = False

    def decide(self, x, mask, generator):
        shake = 0.15 * torch.randn(2, len(x), generator=generator)
        stick = (5 * (x[:, 2] - x[:, 0]) + shake[0]).clamp(-1, 1) * (-1 if self.backwards else 1)
        height = x[:, 1] + 0.3 * shake[1]
        return torch.stack([stick, (height < -0.08) * 1.0 + (height > 0.08) * 2.0], 1)


class Steered(Puck):
    """With someone's input in the pilot sensor."""

    def __init__(self, person, agents):
        super().__init__(agents)
        self.person, self.generator = person, torch.Generator().manual_seed(0)

    def _reports(self, rows, terminated=False, truncated=False):
        steps = super()._reports(rows, terminated, truncated)
        steps.observations[:, 3:5] = self.person.decide(torch.from_numpy(self.x[rows]), None, self.generator)
        return steps


def slide(person, arm=None, episodes=60, seed=0, pilot=True, vector_env=None):
    vector_env = vector_env or Puck(pilot=pilot)
    trial = Trial(vector_env.spec, [0, 1, 2], person, [arm or Arm("alone")], episodes, seed, shown=episodes)
    play_out(vector_env, trial, seed)
    return trial.scores()[0]


def arrivals(score):
    return np.mean([episode.terminated for episode in score.shown])


class Cue:
    """A sign shows for one decision. Some decisions later a bell rings, and the answer must be that sign."""

    spec = Spec("Cue", (Sensor("VectorSensor_size2", (2,)),), branches=(2,))

    def __init__(self, agents=64):
        self.n = agents

    def reset(self, seed):
        self.rng = np.random.default_rng(seed)
        self.sign, self.left = self.rng.integers(2, size=self.n), self.rng.integers(2, 7, self.n)
        return self._reports(np.arange(self.n), np.ones(self.n, bool))

    def step(self, actions):
        over = np.flatnonzero(self.left == 0)
        ends = self._reports(over, False, actions[over, 0] == self.sign[over], terminated=True)
        new = self.left == 0
        self.left -= 1
        self.sign[over], self.left[over] = (
            self.rng.integers(2, size=len(over)),
            self.rng.integers(2, 7, len(over)),
        )
        return Steps.joined([ends, self._reports(np.arange(self.n), new)])

    def _reports(self, rows, new, reward=0, terminated=False):
        n = len(rows)
        seen = np.c_[new * (2 * self.sign[rows] - 1), 2 * (self.left[rows] == 0) - 1].astype(np.float32)
        rewards, no = np.zeros(n, np.float32) + reward, np.zeros(n, bool)
        return Steps(rows, seen, rewards, no | terminated, no, np.ones((n, 2), bool))
