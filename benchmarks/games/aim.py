"""Aim assist: a stick moves a crosshair over three drifting targets.

The player picks a target and holds the crosshair on it for 0.3 s, then picks another, so the goal changes
about every two seconds. An episode is 200 decisions of 0.1 s.
"""

from functools import partial

import numpy as np
from gymnasium import spaces

from .vector import Game

DT, STEPS, TARGETS, SIZE, TURN, DWELL = 0.1, 200, 3, 0.09, 1.5, 3


class Aim(Game):
    """It has a one-hot Goal sensor, and pays only for the chosen target."""

    has_goal = True

    def __init__(self, num_envs):
        sensors = {"Goal": TARGETS} if self.has_goal else {}
        super().__init__(num_envs, sensors | {"VectorSensor_size15": 5 * TARGETS}, spaces.Box(-1, 1, (2,)))
        self.cross = np.zeros((num_envs, 2))
        self.targets, self.velocity = np.zeros((2, num_envs, TARGETS, 2))
        self.dwell, self.pushed = np.zeros((num_envs, TARGETS), int), np.zeros(num_envs)
        self.wants, self.steps, self.right, self.wrong = np.zeros((4, num_envs), int)

    def _spawn(self, which):
        k = int(which.sum())
        self.targets[which] = self.rng.uniform(-0.9, 0.9, (k, 2))
        self.velocity[which] = self.rng.uniform(-0.25, 0.25, (k, 2))
        self.dwell[which] = 0

    def restart(self, which):
        self.cross[which] = self.steps[which] = self.right[which] = self.wrong[which] = self.pushed[which] = 0
        self.wants[which] = self.rng.integers(0, TARGETS, which.sum())
        self._spawn(np.repeat(which[:, None], TARGETS, 1))

    def observe(self, which):
        offsets = self.targets[which] - self.cross[which, None]
        state = np.concatenate([offsets, self.velocity[which], self.dwell[which, :, None] / DWELL], -1)
        goal = {"Goal": np.eye(TARGETS)[self.wants[which]]} if self.has_goal else {}
        return goal | {"VectorSensor_size15": state.reshape(len(which), -1)}

    def _gap(self):
        gaps = np.linalg.norm(self.targets - self.cross[:, None], axis=-1)
        return gaps, gaps[self.rows, self.wants] if self.has_goal else gaps.min(1)

    def advance(self, stick):
        before = self._gap()[1]
        self.cross = np.clip(self.cross + np.clip(stick, -1, 1) * TURN * DT, -1, 1)
        self.targets += self.velocity * DT
        self.velocity = np.where(
            np.abs(self.targets) > 0.9, -np.sign(self.targets) * np.abs(self.velocity), self.velocity
        )
        gaps, after = self._gap()
        self.dwell = np.where(gaps < SIZE, self.dwell + 1, 0)
        killed = self.dwell >= DWELL
        right = killed[self.rows, self.wants]
        self.right += right
        self.wrong += killed.sum(1) - right
        reward = (right if self.has_goal else killed.sum(1)) + 0.5 * (before - after)
        self._spawn(killed)
        self.wants[right] = self.rng.integers(0, TARGETS, right.sum())
        self.steps += 1
        self.pushed += np.linalg.norm(stick, axis=1)
        return reward, np.zeros(self.num_envs, bool), self.steps >= STEPS

    def scores(self):
        """With hands off, `push`, the stick's mean deflection, is the assistant's mean correction."""
        return {"chosen": self.right, "others": self.wrong, "push": self.pushed / self.steps}


class AimNoGoal(Aim):
    """It pays for any target, which is all that a real game can know."""

    has_goal = False


class Hand:
    """Pushes toward the chosen target as it was 250 ms ago, with a 2 to 4 Hz tremor and some drift."""

    def __init__(self, gain, tremor, foresight, envs):
        self.gain, self.tremor, self.foresight = gain, tremor, foresight
        self.game, self.rng = envs, np.random.default_rng(100)
        self.phase, self.drift = self.rng.uniform(0, 6.3, (envs.num_envs, 2)), 0

    def __call__(self, observations, first):
        if first.all():  # all episodes begin and end together
            self.seen, self.meant = [], [0, 0, 0]
        g = self.game
        now = np.stack([g.targets[g.rows, g.wants] - g.cross, g.velocity[g.rows, g.wants]])
        self.seen = [now, *self.seen][:4] if self.seen else [now] * 4
        offset, velocity = (self.seen[2] + self.seen[3]) / 2
        moved = (self.meant[0] + self.meant[1] + self.meant[2] / 2) * TURN * DT - velocity * 0.25
        meant = np.clip(
            self.gain * (offset - self.foresight * moved) + self.foresight * velocity / TURN, -1, 1
        )
        self.meant = [meant, *self.meant[:2]]
        self.phase += 2 * np.pi * DT * self.rng.uniform(2, 4, self.phase.shape)
        self.drift = 0.8 * self.drift + self.rng.normal(0, 0.2, self.phase.shape)
        return np.clip(meant + self.tremor * (np.sin(self.phase) + self.drift), -1, 1)


shaky, steady, hands_off = (
    partial(Hand, 2.2, 0.45, 0.3),
    partial(Hand, 3.0, 0.05, 0.9),
    partial(Hand, 0, 0, 0),
)
