"""The lander: bring a craft down gently and upright on one of nine pads.

Situation: x, y, vx, vy, angle, spin, pad. The ground is y = 0, and a positive angle leans left.
Actions: the main engine (off, on) and steering (none, left, right).
"""

import torch
from torch import Tensor

from steadyhand.core.spec import GOAL, Sensor, Spec
from steadyhand.scenes.scene import GoalScene, Outcome

DT = 0.06  # seconds a decision
GRAVITY, MAIN_POWER = 0.6, 1.3
SIDE_TORQUE, SIDE_PUSH = 2.2, 0.2
SPIN_DRAG = 1.0
PAD_HALF_WIDTH = 0.2
SAFE_VX, SAFE_VY, SAFE_ANGLE = 0.25, 0.25, 0.25
MAX_X, MAX_Y, MAX_ANGLE = 1.3, 2.0, 1.6
END_REWARD, MAIN_FUEL, SIDE_FUEL = 100.0, 0.1, 0.05


class Lander(GoalScene):
    name = "lander"
    spec = Spec(
        "Lander",
        (Sensor(GOAL, (1,), goal_signal=True), Sensor("VectorSensor_size6", (6,))),
        branches=(2, 3),
        action_names=("engine=off/on", "steer=none/left/right"),
    ).with_pilot()
    physics = ("gravity", "main_power", "side_power", "game_speed")
    goals = tuple((i / 5,) for i in range(-4, 5))
    labels = ("x", "y", "vx", "vy", "angle", "spin")
    max_decisions = 400
    reward_scale = END_REWARD
    temperature = 0.03  # much colder, and the value has kinks that no small network gets right

    def start(self, n: int, generator: torch.Generator | None) -> Tensor:
        return self._draw(n, generator, (0, 1.3, 0, -0.1, 0, 0), (0.2, 0.1, 0.3, 0.2, 0.1, 0.2))

    def anywhere(self, n: int, generator: torch.Generator | None) -> Tensor:
        """Drawn toward the pad by a random share, since that is where precision counts."""
        x = self._draw(n, generator, (0, 0.9, 0, -0.2, 0, 0), (1.2, 0.9, 0.8, 0.8, 0.8, 1.5))
        landed = x[:, 6:] * torch.tensor([1.0, 0, 0, 0, 0, 0, 1])
        share = torch.rand(n, 1, generator=generator)
        return landed + (x - landed) * torch.cat([share.sqrt(), share, share.sqrt().expand(n, 5)], -1)

    def _draw(
        self, n: int, generator: torch.Generator | None, middle: tuple[float, ...], spread: tuple[float, ...]
    ) -> Tensor:
        state = torch.tensor(middle) + torch.tensor(spread) * (2 * torch.rand(n, 6, generator=generator) - 1)
        pad = torch.tensor(self.goals)[torch.randint(len(self.goals), (n,), generator=generator)]
        return torch.cat([state, pad], -1)

    def move(self, x: Tensor, action: Tensor, physics: Tensor) -> Tensor:
        """Semi-implicit Euler. Steering left turns the craft left and nudges it that way."""
        px, py, vx, vy, angle, spin, pad = x.split(1, -1)
        gravity, main_power, side_power, game_speed = physics.split(1, -1)
        main, steer = action.split(1, -1)
        dt = DT * game_speed
        thrust = MAIN_POWER * main_power * main
        left = side_power * ((steer == 1).float() - (steer == 2).float())
        sin, cos = angle.sin(), angle.cos()
        vx = vx + dt * (-thrust * sin - SIDE_PUSH * left * cos)
        vy = vy + dt * (thrust * cos - SIDE_PUSH * left * sin - GRAVITY * gravity)
        spin = spin + dt * (SIDE_TORQUE * left - SPIN_DRAG * spin)
        pad = pad + 0.0 * vx  # broadcast
        return torch.cat([px + dt * vx, py + dt * vy, vx, vy, angle + dt * spin, spin, pad], -1)

    def outcome(self, x: Tensor, action: Tensor) -> Outcome:
        px, py, vx, vy, angle, _, pad = x.unbind(-1)
        distance = ((px - pad) ** 2 + py**2 + 1e-4).sqrt()
        speed = (vx**2 + vy**2 + 1e-4).sqrt()
        potential = -100.0 * (distance + speed + angle.abs())
        success, crash = self.verdict(x)
        end = (crash | (py <= 0)).float()
        fuel = MAIN_FUEL * action[..., 0] + SIDE_FUEL * (action[..., 1] > 0).float()
        return Outcome(potential, END_REWARD * (2 * success.float() - end) - fuel, end)

    def verdict(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """A gentle touchdown beside the pad is neither a success nor a crash."""
        px, py, vx, vy, angle, _, pad = x.unbind(-1)
        down = py <= 0
        rough = (vx.abs() > SAFE_VX) | (vy.abs() > SAFE_VY) | (angle.abs() > SAFE_ANGLE)
        lost = (px.abs() > MAX_X) | (py > MAX_Y) | (angle.abs() > MAX_ANGLE)
        crash = (down & rough) | lost
        return down & ~crash & ((px - pad).abs() <= PAD_HALF_WIDTH), crash

    def hopeless(self, physics: Tensor) -> Tensor:
        return MAIN_POWER * physics[..., 1] < 1.13 * GRAVITY * physics[..., 0]

    def features(self, x: Tensor) -> Tensor:
        px, py, vx, vy, angle, spin, pad = x.split(1, -1)
        near_ground = 2 * (py.clamp(min=0) + 0.01).sqrt() - 1.5
        return torch.cat(
            [px, 2.5 * (px - pad), 2 * py - 1.5, near_ground, 3 * vx, 3 * vy, 3 * angle, spin], -1
        )
