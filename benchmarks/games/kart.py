"""A top-down kart game: one lap of a twisty track, with an inner and an outer road round an island.

A decision takes 0.1 s, as with Unity's DecisionPeriod 5.
  observations  nine ray distances from 0 to 1, and the speed. No position, and no goal
  actions       steer: none, left, right;  throttle: none, gas, brake or reverse
  rewards       +0.25 a checkpoint (40 a lap), +1 the lap, -1 a wall hit, -0.05 scraping, -0.005 a decision
  episode       ends at the finish line, or is cut at 900 decisions
"""

import numba
import numpy as np
from gymnasium import spaces

from .vector import Game

DT, MAX_STEPS, CHECKPOINTS = 0.1, 900, 40
HALF_WIDTH, RAY_LENGTH, TOP_SPEED = 4.5, 30.0, 15.0
RAYS = np.radians([-90, -55, -30, -12, 0, 12, 30, 55, 90])
FORK_FROM, FORK_TO = 2.05, 3.25  # polar angles
CELL, EXTENT, POINTS = 0.25, 90.0, 720
INNER, OUTER = 0, 1
PIXELS = 320
# Two greens for the grass, then the road, the wall, the kart, and the kart as it scrapes.
COLOURS = [(52, 112, 62), (46, 100, 56), (70, 74, 84), (230, 230, 230), (90, 167, 245), (244, 105, 90)]


def _roads():
    angle = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    radius = 55 + 11 * np.sin(3 * angle) + 5 * np.sin(5 * angle + 1)
    along = np.clip((angle - FORK_FROM) / (FORK_TO - FORK_FROM), 0, 1)
    gap = 10 * np.sin(np.pi * along) ** 2
    unit = np.stack([np.cos(angle), np.sin(angle)], -1)
    return np.stack([(radius - gap)[:, None] * unit, (radius + gap)[:, None] * unit]), radius


def _clearance():
    """Distance to the nearest wall, on a grid; negative off the road."""
    axis = np.arange(-EXTENT, EXTENT, CELL, dtype=np.float32)
    nearest = np.full((len(axis),) * 2, 1e4, np.float32)
    for x, y in ROADS.reshape(-1, 2).astype(np.float32):
        i, j = (slice(max(int((c + EXTENT) / CELL) - 40, 0), int((c + EXTENT) / CELL) + 40) for c in (x, y))
        nearest[i, j] = np.minimum(nearest[i, j], (axis[i, None] - x) ** 2 + (axis[None, j] - y) ** 2)
    return HALF_WIDTH - np.sqrt(nearest)


ROADS, RADIUS = _roads()
CLEARANCE = _clearance()


def clearance(points):
    cell = np.clip(((points + EXTENT) / CELL + 0.5).astype(np.int32), 0, len(CLEARANCE) - 1)
    return CLEARANCE[cell[..., 0], cell[..., 1]]


@numba.njit
def cast_rays(grid, origins, angles):
    """Each ray takes 20 strides, each as long as the way to the nearest wall."""
    reach, last = np.zeros(angles.shape), len(grid) - 1
    for kart, ray in np.ndindex(angles.shape):
        (x, y), dx, dy = origins[kart], np.cos(angles[kart, ray]), np.sin(angles[kart, ray])
        for _ in range(20):
            i = min(max(int((x + dx * reach[kart, ray] + EXTENT) / CELL + 0.5), 0), last)
            j = min(max(int((y + dy * reach[kart, ray] + EXTENT) / CELL + 0.5), 0), last)
            if grid[i, j] <= 0:
                break
            reach[kart, ray] += grid[i, j]
    return reach


def wrap(angle):
    return (angle + np.pi) % (2 * np.pi) - np.pi


def polar(points):
    return np.arctan2(points[..., 1], points[..., 0]) % (2 * np.pi)


def road_index(points):
    return (polar(points) / (2 * np.pi) * POINTS).astype(int) % POINTS


class Kart(Game):
    def __init__(self, num_envs):
        super().__init__(num_envs, self.sensors(), self.controls())
        self.metadata |= {
            "render_fps": 1 / DT,
            "task": "Drive a lap clear of the walls.",
            **self.hints(),
        }
        self.position = np.zeros((num_envs, 2))
        self.heading, self.speed, self.progress = np.zeros((3, num_envs))
        self.steps, self.checkpoint, self.hits, self.since_hit, self.took = np.zeros((5, num_envs), int)
        self.wants = np.full(num_envs, -1)  # the side of the fork that a player has told the score keeper

    def sensors(self):
        return {"RayPerceptionSensor": len(RAYS), "VectorSensor_size1": 1}

    def controls(self):
        return spaces.MultiDiscrete([3, 3])

    def hints(self):
        return {"action_names": ["steer=none/left/right", "pedal=none/gas/brake"]}

    def forces(self, actions):
        """Steering, from -1 (right) to 1, and acceleration."""
        return np.array([0, 1, -1])[actions[:, 0]], np.array([0, 8, -14])[actions[:, 1]]

    def restart(self, which):
        k = int(which.sum())
        dx, dy = ROADS[0, 1] - ROADS[0, 0]
        self.position[which] = ROADS[0, 0] + np.c_[self.rng.uniform(-2, 2, k), np.zeros(k)]
        self.heading[which] = np.arctan2(dy, dx) + self.rng.normal(0, 0.1, k)
        for values in (self.speed, self.progress, self.steps, self.checkpoint, self.hits):
            values[which] = 0
        self.since_hit[which], self.took[which] = 99, -1

    def observe(self, which):
        reach = cast_rays(CLEARANCE, self.position[which], self.heading[which, None] + RAYS)
        rays, speed = np.minimum(reach / RAY_LENGTH, 1), self.speed[which, None] / TOP_SPEED
        return {"RayPerceptionSensor": rays, "VectorSensor_size1": speed}

    def advance(self, actions):
        steer, push = self.forces(actions)
        self.speed = np.maximum(self.speed + (push - 8 / TOP_SPEED * self.speed) * DT, -3)
        self.heading += steer * 1.5 * DT * np.clip(0.3 + np.abs(self.speed) / 5, 0, 1)
        forward = np.c_[np.cos(self.heading), np.sin(self.heading)]
        to = self.position + forward * self.speed[:, None] * DT
        room = clearance(to)
        touch = room < 0.6
        if touch.any():  # pushed back on to the road, slowed, and turned a little along the wall
            p = to[touch]
            normal = np.stack([clearance(p + d) - clearance(p - d) for d in np.eye(2) * 0.5], -1)
            normal /= np.linalg.norm(normal, axis=1, keepdims=True) + 1e-9
            to[touch] = p + normal * (0.7 - room[touch])[:, None]
            f = forward[touch]
            self.heading[touch] += 0.2 * np.sign(f[:, 0] * normal[:, 1] - f[:, 1] * normal[:, 0])
            self.speed[touch] *= 0.35
        hit = touch & (self.since_hit >= 8)
        self.since_hit = np.where(touch, 0, self.since_hit + 1)
        self.hits += hit
        self.progress += wrap(polar(to) - polar(self.position)) / (2 * np.pi)
        self.position = to
        at_island = np.abs(polar(to) - (FORK_FROM + FORK_TO) / 2) < 0.05
        self.took[at_island] = (np.linalg.norm(to, axis=1) > RADIUS[road_index(to)])[at_island]
        passed = np.maximum((self.progress * CHECKPOINTS).astype(int) - self.checkpoint, 0)
        self.checkpoint += passed
        self.steps += 1
        terminated, truncated = self.ends()
        return 0.25 * passed + terminated - 1.0 * hit - 0.05 * touch - 0.005, terminated, truncated

    def render(self):
        """The first kart from above, with its way ahead pointing up. It is red just after a wall."""
        ahead, left = np.meshgrid(np.linspace(40, -10, PIXELS), np.linspace(25, -25, PIXELS), indexing="ij")
        place = complex(*self.position[0]) + (ahead + 1j * left) * np.exp(1j * self.heading[0])
        room = clearance(np.stack([place.real, place.imag], -1))
        tile = (place.real // 4 + place.imag // 4).astype(int) % 2
        picture = np.uint8(COLOURS)[np.select([room > 0.2, room > -0.5], [2, 3], tile)]
        picture[(np.abs(ahead) < 1) & (np.abs(left) < 0.6)] = COLOURS[4 + (self.since_hit[0] < 4)]
        return [picture]

    def ends(self):
        return self.progress >= 1, (self.progress < 1) & (self.steps >= MAX_STEPS)

    def scores(self):
        """`inner` and `outer` say whether a player who wanted that side of the fork got it."""
        sides = {
            name: np.where((self.wants == side) & (self.took >= 0), self.took == side, np.nan)
            for name, side in (("inner", INNER), ("outer", OUTER))
        }
        return {"hits": self.hits, "progress": self.progress, "laps": self.progress >= 1, **sides}


class AnalogueKart(Kart):
    """One stick: sideways steers, with left positive; forward is gas, and back is the brake."""

    def controls(self):
        return spaces.Box(-1, 1, (2,))

    def hints(self):
        return {"action_names": ["steer", "pedal"], "keys": "right/left,down/up"}

    def forces(self, actions):
        return actions[:, 0], np.where(actions[:, 1] > 0, 8, 14) * actions[:, 1]


class GridKart(Kart):
    """In place of rays, a grid sensor that turns with the kart: 21 × 21 cells of 1.5 m, 1 off the road."""

    offsets = 1.5 * (np.arange(21, dtype=np.float32) - 10)

    def sensors(self):
        return {"GridSensor": spaces.Box(0, 1, (1, 21, 21)), "VectorSensor_size1": 1}

    def observe(self, which):
        forward = np.c_[np.cos(self.heading[which]), np.sin(self.heading[which])].astype(np.float32)
        rows = self.position[which, None].astype(np.float32) - self.offsets[:, None] * forward[:, None]
        columns = self.offsets[:, None] * (forward[:, None, ::-1] * np.float32([1, -1]))
        walls = clearance(rows[:, :, None] + columns[:, None]) <= 0
        speed = self.speed[which, None] / TOP_SPEED
        return {"GridSensor": walls[:, None].astype(np.float32), "VectorSensor_size1": speed}


class EndlessKart(Kart):
    """Lap after lap, with no finish line and no time limit."""

    def ends(self):
        return np.zeros((2, self.num_envs), bool)
