"""Walk to the green pillar, and not into the red one, seeing only through a first-person camera.

The walker never stops. Both pillars start in view.
  observations  an 84 × 84 colour image, 90° wide
  actions       turn: none, left, right
  rewards       +1 the green pillar, -1 the red one, -0.01 a decision
  episode       ends at either pillar, or is cut at 30 decisions
"""

import numpy as np
from gymnasium import spaces

from .vector import Game

SIDE, MAX_STEPS, STRIDE, TURN = 84, 30, 0.5, 0.2
RADIUS, HEIGHT, REACH = 0.5, 2.0, 0.9
PIXELS = np.linspace(1, -1, SIDE)  # the tangent of the angle to each column, or row, from the left or top
SKY, GROUND = (150, 190, 240), (120, 110, 90)
COLOURS = np.uint8([(40, 200, 60), (220, 50, 40)])
BACKDROP = np.uint8([SKY, GROUND])[(PIXELS < 0).astype(int), None].repeat(SIDE, 1)


class Pillars(Game):
    def __init__(self, num_envs):
        camera = spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
        super().__init__(num_envs, {"CameraSensor": camera}, spaces.MultiDiscrete([3]))
        self.pillars = np.zeros((num_envs, 2), complex)  # green, then red: ahead + 1j × to the left
        self.steps, self.won = np.zeros(num_envs, int), np.zeros(num_envs, bool)

    def restart(self, which):
        n = int(which.sum())
        angles = self.rng.uniform(0.1, 0.65, (n, 2)) * [1, -1] * self.rng.choice([1, -1], (n, 1))
        self.pillars[which] = self.rng.uniform(4, 7, (n, 2)) * np.exp(1j * angles)
        self.steps[which], self.won[which] = 0, False

    def observe(self, which):
        images = np.tile(BACKDROP, (len(which), 1, 1, 1))
        for image, pillars in zip(images, self.pillars[which], strict=True):
            for number in np.argsort(-pillars.real):
                ahead, left = pillars[number].real, pillars[number].imag
                rows, columns = np.abs(PIXELS) * ahead < HEIGHT / 2, np.abs(PIXELS * ahead - left) < RADIUS
                image[np.ix_(rows, columns & (ahead > 0))] = COLOURS[number]
        return {"CameraSensor": images}

    def advance(self, actions):
        self.pillars = self.pillars * np.exp(-1j * np.array([0, TURN, -TURN])[actions]) - STRIDE
        green, red = (np.abs(self.pillars) < REACH).T
        self.steps, self.won = self.steps + 1, green & ~red
        ended = green | red
        return 1.0 * green - red - 0.01, ended, ~ended & (self.steps >= MAX_STEPS)

    def scores(self):
        return {"wins": self.won}
