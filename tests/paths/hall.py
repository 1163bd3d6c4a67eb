"""A room that the trainer knows nothing about: centimetres, a thin wall, inertia, and goals anywhere."""

import torch

from steadyhand.core.spec import Sensor, Spec
from steadyhand.people.person import Person
from steadyhand.scenes.scene import Outcome, Scene

STRIDE, TICK, WALL, DOOR = 14.0, 0.005, 6.0, 420.0
RUG = torch.tensor([500.0, 520.0])
KEYS = torch.tensor([[0.0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])


class Hall(Scene):
    """Observes the time left, velocity, the rug, position and the goal. The stick's axes are crossed."""

    name, physics, max_decisions = "hall", (), 300

    def __init__(self, keys=False):
        self.keys = keys
        sensors = (Sensor("VectorSensor_size8", (8,)),)
        self.spec = Spec("Hall", sensors, 0 if keys else 2, (5,) if keys else ()).with_pilot()

    def start(self, n, generator):
        luck = torch.rand(n, 5, generator=generator)
        here, goal = 40 + luck[:, :2] * 400, torch.tensor([560.0, 40]) + luck[:, 2:4] * 400
        return self._seen(TICK * (115 + 85 * luck[:, 4:]).round(), 0 * here, here, goal)

    def _seen(self, left, velocity, here, goal):
        rug = ((here - RUG).abs().amax(1, keepdim=True) < 80).float()
        return torch.cat([left, velocity, rug, here, goal], 1)

    def move(self, x, action, physics):
        push = KEYS[action[:, 0].long()] if self.keys else action.flip(1)
        velocity = 0.5 * x[:, 1:3] + 0.5 * STRIDE * push / push.norm(dim=1, keepdim=True).clamp(min=1)
        here = x[:, 4:6]
        for axis in torch.eye(2):
            to = torch.minimum((here + axis * velocity).clamp(min=0), torch.tensor([1000.0, 600]))
            across = ((to[:, 0] - 500).abs() < WALL) | ((to[:, 0] < 500) != (here[:, 0] < 500))
            here = torch.where((across & (to[:, 1] < DOOR))[:, None], here, to)
        return self._seen(x[:, :1] - TICK, velocity, here, x[:, 6:])

    def outcome(self, x, action):
        return Outcome(0 * x[:, 0], self.verdict(x)[0].float(), (x[:, 0] < TICK / 2).float())

    def verdict(self, x):
        return (x[:, 4:6] - x[:, 6:]).norm(dim=1) < 50, x[:, 0] > 1


class Lounger(Person):
    """Lingers on the rug in the doorway, and leaves it in good time."""

    def __init__(self, keys=False):
        self.keys = keys

    def decide(self, x, mask, generator):
        here, goal = x[:, 4:6], x[:, 6:]
        stay = (x[:, 0] / TICK > (goal - RUG).abs().sum(1) / STRIDE + 8) | (here[:, 0] < 480)
        aim = torch.where(stay[:, None], RUG, goal) - here
        aim[:, 0] *= (here[:, 1] > DOOR + 20) | ((here[:, 0] - 500).abs() > 40) | (here[:, 0] > 520)
        aim[:, 1] *= stay | (here[:, 0] > 520)
        push = aim / aim.norm(dim=1, keepdim=True).clamp(min=40) + 0.2 * torch.randn(
            len(x), 2, generator=generator
        )
        return (push @ KEYS.T).argmax(1, keepdim=True).float() if self.keys else push.flip(1).clamp(-1, 1)
