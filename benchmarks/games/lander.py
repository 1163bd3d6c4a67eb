"""The bundled lander's rules as a game that no trainer recognizes, and a panel of hand-coded pilots.

The pilots fly by rules of thumb. They see late, hold keys, and each take a route of their own.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from gymnasium import spaces

from steadyhand.scenes import lander

from .vector import Game

RULES = lander.Lander()


class Moon(Game):
    def __init__(self, num_envs):
        super().__init__(num_envs, {"Goal": 1, "VectorSensor_size6": 6}, spaces.MultiDiscrete([2, 3]))
        self.x, self.steps = torch.zeros(num_envs, 7), np.zeros(num_envs, int)

    def restart(self, which):
        generator = torch.Generator().manual_seed(int(self.rng.integers(1 << 30)))
        self.x[which], self.steps[which] = RULES.start(int(which.sum()), generator), 0

    def observe(self, which):
        x = self.x.numpy()[which]
        return {"Goal": x[:, 6:], "VectorSensor_size6": x[:, :6]}

    def advance(self, actions):
        self.x, rewards, ended = RULES.step(self.x, torch.from_numpy(actions).float(), torch.ones(4))
        self.steps += 1
        return rewards.numpy(), ended.numpy(), ~ended.numpy() & (self.steps >= RULES.max_decisions)

    def scores(self):
        landed, crashed = RULES.verdict(self.x)
        return {"landed": landed.numpy(), "crashed": crashed.numpy()}


@dataclass(frozen=True)
class Style:
    delay: int = 4  # decisions of 0.06 s
    foresight: float = 0.8  # how much of that delay they allow for
    hold: tuple[int, int] = (2, 3)  # a key stays as it is for at least this many decisions
    cruise: float = 0.3  # the fastest that they fly sideways
    sink: float = 0.4  # the fastest that they descend
    flare: float = 0.45  # their descent slows in proportion to the height, at this rate
    patience: float = 1.0  # how high they stay for each unit of distance from the pad
    aim: float = 0.0  # they head this far beyond the pad while they are high
    noise: float = 0.04  # a slowly wandering misjudgement of speeds and the angle
    lapse: float = 0.0  # the chance, each decision, of letting go for 0.5 to 1.2 s
    one_finger: bool = False


STYLES = {
    "careful": Style(foresight=0.6, noise=0.09),
    "diver": Style(sink=0.9, flare=1.3, patience=0.3, cruise=0.45),
    "hoverer": Style(sink=0.2, flare=0.25, patience=3.0, cruise=0.2, noise=0.08, delay=5),
    "one_finger": Style(one_finger=True),
    "looks_away": Style(lapse=0.015),
    "overshooter": Style(aim=0.35, cruise=0.5, delay=5, noise=0.07),
    "heavy_handed": Style(hold=(5, 8)),
    "late": Style(delay=7, foresight=0.5),
}


class Pilot:
    def __init__(self, style, envs):
        n = envs.num_envs
        self.style, self.rng = style, np.random.default_rng(100)
        self.past, self.error = np.zeros((style.delay + 1, n, 6)), np.zeros((3, n))
        self.keys, self.held = np.zeros((2, n, 2), int)
        self.away = np.zeros(n, int)

    def __call__(self, observations, first):
        s, rng, now = self.style, self.rng, observations["VectorSensor_size6"]
        self.past = np.concatenate([now[None], self.past[:-1]])
        self.past[:, first] = now[first]
        self.keys[first] = self.held[first] = self.away[first] = 0
        self.error = 0.9 * self.error + rng.normal(0, 0.44 * s.noise, self.error.shape)
        wanted = self._wanted(observations["Goal"][:, 0])
        self.held -= 1
        change = (self.held <= 0) & (wanted != self.keys)
        self.keys[change] = wanted[change]
        self.held[change] = rng.integers(s.hold[0], s.hold[1] + 1, change.sum())
        lapses = rng.random(len(now)) < s.lapse
        self.away = np.where(lapses, rng.integers(8, 21, len(now)), self.away - 1)
        keys = self.keys * (self.away <= 0)[:, None]
        if s.one_finger:  # steering takes the finger off the engine
            keys[:, 0] *= keys[:, 1] == 0
        return keys

    def _wanted(self, pad):
        """Lean toward the pad and keep to a rate of descent, guessing what the keys have done meanwhile."""
        s, (x, y, vx, vy, angle, spin) = self.style, self.past[-1].T
        lag = s.foresight * s.delay * lander.DT
        turning = lander.SIDE_TORQUE * np.array([0, 1, -1])[self.keys[:, 1]]
        lifting = lander.MAIN_POWER * self.keys[:, 0] - lander.GRAVITY
        x, y, angle = x + lag * vx, y + lag * vy, angle + lag * spin + self.error[2]
        vx, vy, spin = (
            vx + self.error[0],
            vy + 0.5 * lag * lifting + self.error[1],
            spin + 0.5 * lag * turning,
        )
        off = pad + np.sign(pad) * s.aim * np.clip(y - 0.4, 0, 1) - x
        most_lean = np.clip(0.1 + y, 0.1, 0.35)
        lean = np.clip(1.6 * (vx - np.clip(0.6 * off, -s.cruise, s.cruise)), -most_lean, most_lean)
        turn = 2.0 * (lean - angle) - spin
        room = y - np.minimum(s.patience * np.maximum(np.abs(off) - 0.12, 0), 1.2)
        descent = np.clip(0.08 + s.flare * room, -0.1, s.sink)
        return np.c_[vy < -descent, np.where(turn > 0.22, 1, np.where(turn < -0.22, 2, 0))]


careful, diver, hoverer, one_finger, looks_away, overshooter, heavy_handed, late = (
    partial(Pilot, style) for style in STYLES.values()
)
