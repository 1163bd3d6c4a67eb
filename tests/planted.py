"""A small game, and assistants with known faults to plant in front of the check."""

import numpy as np
import torch

from steadyhand.core.policy import Policy
from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.steps import Steps
from steadyhand.people.person import Person

LONGEST, ROAD = 60, 12


class Road:
    """Drive along a road in a gusty wind. The first stick steers, and the second is the gas.

    The agent sees how far off the middle it is, and how far along. The finish pays 1, and each decision on
    the verge costs 0.3. An endless road pays 1 for each such length. `wage` is paid for each decision.
    """

    spec = Spec("Road", (Sensor("VectorSensor_size2", (2,)),), 2).with_pilot()

    def __init__(self, agents=256, endless=False, wage=0.0):
        self.n, self.endless, self.wage = agents, endless, wage

    def reset(self, seed):
        self.rng, self.x, self.steps = np.random.default_rng(seed), np.zeros((self.n, 2)), np.zeros(self.n)
        return self._reports(np.arange(self.n), np.zeros(self.n))

    def step(self, actions):
        steer, gas = actions.clip(-1, 1).T
        gas = gas.clip(0)
        self.x[:, 0] = (self.x[:, 0] + gas * (0.5 * steer + self.rng.normal(0, 0.25, self.n))).clip(-1.5, 1.5)
        self.x[:, 1] += gas / ROAD
        self.steps += 1
        arrived = self.x[:, 1] >= 1
        rewards = arrived - 0.3 * (np.abs(self.x[:, 0]) > 0.7) * (gas > 0) * ~arrived + self.wage
        self.x[arrived, 1] = 0
        over = np.flatnonzero((arrived | (self.steps >= LONGEST)) & (not self.endless))
        ends = self._reports(over, rewards[over], arrived[over], ~arrived[over])
        self.x[over] = self.steps[over] = rewards[over] = 0
        return Steps.joined([ends, self._reports(np.arange(self.n), rewards)])

    def _reports(self, rows, rewards, terminated=False, truncated=False):
        seen, no = np.zeros((len(rows), 6), np.float32), np.zeros(len(rows), bool)
        seen[:, :2], seen[:, -1] = self.x[rows], self.steps[rows] == 0
        masks = np.ones((len(rows), 0), bool)
        return Steps(rows, seen, rewards.astype(np.float32), no | terminated, no | truncated, masks)


def centred(x):
    return (-2 * x[:, 0]).clamp(-1, 1)


class Driver(Person):
    def __init__(self, gas=1.0):
        self.gas = gas

    def decide(self, x, mask, generator):
        return torch.stack([centred(x), torch.full((len(x),), self.gas)], 1)


class Planted(Policy):
    """`rule` gives the steering and the gas from the state, the person's two inputs and the slider."""

    columns, memory_size = list(range(5)), 0

    def __init__(self, rule):
        super().__init__()
        self.rule = rule

    def forward(self, seen, mask, memory):
        return torch.stack(self.rule(seen[:, :2], *seen[:, 2:].unbind(1)), 1), memory


def helper(x, steer, gas, assistance):
    """Steers away from the verge, and never touches the gas."""
    return torch.where(x[:, 0].abs() > 0.2, centred(x), 0.2 * steer + 0.8 * centred(x)), gas


def autopilot(x, steer, gas, assistance):
    return centred(x), torch.ones_like(gas)


def deaf_to_the_brake(x, steer, gas, assistance):
    return centred(x), gas.abs()


def hoverer(x, steer, gas, assistance):
    """Stops short of the finish."""
    return centred(x), gas * (x[:, 1] < 0.7)


def jitterer(x, steer, gas, assistance):
    return centred(x), gas * (0.2 + 0.8 * (torch.rand(len(x)) < 0.5))


def meddler(x, steer, gas, assistance):
    """Steers better than a struggling player, and worse than a good one."""
    return 0.3 * centred(x) + 0.12, gas


def busy(x, steer, gas, assistance):
    """Changes inputs, to no effect: the gas is already fully down."""
    return steer, gas + 0.06 * (gas == 1)


def useless(x, steer, gas, assistance):
    return steer, gas
