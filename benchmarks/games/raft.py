"""Bring a drifting raft to rest at a mooring, with as many thrusters and sensors as is asked for.

observations  position and velocity, and then the distances to any number of buoys
actions       one continuous value for each thruster; they point every way
rewards       progress toward the mooring, +1 for reaching it slowly, -1 for leaving the lake
episode       ends either way, or is cut at 100 decisions
"""

from functools import partial

import numpy as np
from gymnasium import spaces

from .vector import Game

PUSH, DRAG, MAX_STEPS = 0.01, 0.05, 100


class Raft(Game):
    def __init__(self, num_envs, thrusters=2, observations=4):
        super().__init__(num_envs, {"VectorSensor": observations}, spaces.Box(-1, 1, (thrusters,)))
        self.ways = np.exp(1j * np.pi * np.arange(thrusters) / thrusters)
        self.buoys = 2 * np.exp(2j * np.pi * np.random.default_rng(0).random(observations - 4))
        self.place, self.velocity = np.zeros((2, num_envs), complex)
        self.steps, self.moored = np.zeros(num_envs, int), np.zeros(num_envs, bool)

    def restart(self, which):
        self.place[which] = 0.7 * np.exp(2j * np.pi * self.rng.random(which.sum()))
        self.velocity[which], self.steps[which] = 0, 0

    def observe(self, which):
        state = np.c_[self.place[which], self.velocity[which]].view(float)
        return {"VectorSensor": np.c_[state, np.abs(self.place[which, None] - self.buoys)]}

    def advance(self, actions):
        self.velocity += 2 * PUSH * (actions @ self.ways) / len(self.ways) - DRAG * self.velocity
        before, self.place, self.steps = np.abs(self.place), self.place + self.velocity, self.steps + 1
        now = np.abs(self.place)
        self.moored, lost = (now < 0.1) & (np.abs(self.velocity) < 0.03), now > 1
        ended = self.moored | lost
        return before - now + self.moored - lost, ended, ~ended & (self.steps >= MAX_STEPS)

    def scores(self):
        return {"moored": self.moored}


def hasty(envs):
    """Brakes too late, and shakes."""
    rng = np.random.default_rng(0)

    def play(observations, first):
        place, velocity = np.ascontiguousarray(observations["VectorSensor"][:, :4], float).view(complex).T
        wanted = (-3 * (place + velocity)[:, None] * envs.ways.conj()).real
        return (wanted + rng.normal(0, 0.3, wanted.shape)).clip(-1, 1)

    return play


ManyThrusters, ManySensors = partial(Raft, thrusters=20), partial(Raft, observations=800)
