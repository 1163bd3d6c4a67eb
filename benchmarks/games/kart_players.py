"""Simulated players for the kart: 250 ms late, keys held in bursts, oversteer and lapses.

They see the whole screen (position and road), as a person does, and pick a side of the fork for each lap.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from gymnasium import spaces

from .kart import POINTS, ROADS, road_index, wrap


@dataclass
class Style:
    foresight: float  # how much of their own delay they allow for
    look: float  # metres ahead that they aim
    dead_zone: float  # radians of error that they put up with
    noise: float  # radians of slowly wandering misjudgement
    hold: tuple  # a steering key stays down at least this many decisions (low, high): the oversteer
    lapse: float  # chance per decision of freezing for 0.5 to 1.2 s
    corner_speed: float  # the speed that they slow to for a sharp bend


STYLES = {
    "novice": Style(0.2, 9, 0.17, 0.14, (3, 6), 0.015, 14),
    "decent": Style(0.9, 9, 0.14, 0.04, (1, 2), 0.002, 12),
}
SPACING = np.linalg.norm(np.roll(ROADS, -1, 1) - ROADS, axis=-1)


class Player:
    """At the keys, or with a stick if the kart has one."""

    def __init__(self, name, envs):
        self.style, self.game, n = STYLES[name], envs, envs.num_envs
        self.analogue = isinstance(envs.single_action_space, spaces.Box)
        self.seen = np.zeros((5, n, 4))
        self.keys = np.zeros((n, 2), float if self.analogue else int)
        self.wants, self.rng = envs.wants, np.random.default_rng(100)
        self.held, self.pedal_held, self.frozen = np.zeros((3, n), int)
        self.error = np.zeros(n)

    def _now(self):
        return np.c_[self.game.position, self.game.heading, self.game.speed]

    def restart(self, which):
        self.seen[:, which] = self._now()[which]
        self.keys[which] = self.held[which] = self.pedal_held[which] = self.frozen[which] = 0
        self.wants[which] = self.rng.integers(0, 2, which.sum())

    def _ahead(self, road, index, metres):
        return ROADS[road, (index + (metres / SPACING[road, (index + 6) % POINTS]).astype(int)) % POINTS]

    def _firm(self, steer):
        """Whether this input is one that gets held."""
        return np.abs(steer) > 0.5

    def __call__(self, observations, first):
        self.restart(first)
        s, rng, n = self.style, self.rng, self.game.num_envs
        self.seen = np.concatenate([self._now()[None], self.seen[:-1]])
        late = (self.seen[2] + self.seen[3]) / 2  # 250 ms ago
        late = late + s.foresight * 2.5 * (self.seen[2] - self.seen[3])
        position, heading, speed = late[:, :2], late[:, 2], late[:, 3]
        index = road_index(position)
        # Someone who finds themselves on the other side of the island carries on there.
        off = np.linalg.norm(ROADS[:, index] - position, axis=-1)
        mine = off[self.wants, np.arange(n)]
        road = np.where((mine > 9) & (off.min(0) < 4.5), off.argmin(0), self.wants)

        def bearing(metres):
            d = self._ahead(road, index, metres) - position
            return wrap(np.arctan2(d[:, 1], d[:, 0]) - heading)

        self.error = 0.85 * self.error + rng.normal(0, s.noise * 0.53, n)
        turn = bearing(s.look) + self.error
        steer = np.where(turn > s.dead_zone, 1, np.where(turn < -s.dead_zone, 2, 0))
        bend = np.abs(bearing(2 * s.look)) > 0.5
        pedal = np.where(
            bend & (speed > s.corner_speed + 2), 2, np.where(bend & (speed > s.corner_speed), 0, 1)
        )
        if self.analogue:  # the stick is fully over at twice the error that would press a key
            steer, pedal = np.clip(turn / (2 * s.dead_zone), -1, 1), np.array([0.0, 1, -1])[pedal]

        self.frozen = np.where(
            rng.random(n) < s.lapse, rng.integers(5, 13, n), np.maximum(self.frozen - 1, 0)
        )
        self.held -= 1
        self.pedal_held -= 1
        change = (self.frozen == 0) & (self.held <= 0) & (steer != self.keys[:, 0])
        self.keys[change, 0] = steer[change]
        self.held[change] = np.where(self._firm(steer), rng.integers(s.hold[0], s.hold[1] + 1, n), 1)[change]
        change = (self.frozen == 0) & (self.pedal_held <= 0) & (pedal != self.keys[:, 1])
        self.keys[change, 1], self.pedal_held[change] = pedal[change], 3
        return self.keys.copy()


def holding(keys, stick, envs):
    held = stick if isinstance(envs.single_action_space, spaces.Box) else keys
    return lambda observations, first: np.tile(held, (envs.num_envs, 1))


novice, decent = partial(Player, "novice"), partial(Player, "decent")
hands_off, brake = partial(holding, (0, 0), (0, 0)), partial(holding, (0, 2), (0, -1))
