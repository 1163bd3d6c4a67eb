import pytest
import torch

from steadyhand.assist.trial import Arm
from steadyhand.people.named import named_person
from steadyhand.scenes import find_scene, paddle
from steadyhand.training.evaluation import simulate

REAL = torch.ones(1)


def placed(scene, n, ball, velocity):
    x = scene.start(n, torch.Generator().manual_seed(0))
    x[:, 3:6], x[:, 9:12], x[:, 15:18] = ball, velocity, 0
    return x


def test_no_speed_takes_the_ball_through_the_paddle():
    torch.manual_seed(0)
    scene, n = find_scene("paddle"), 2000
    ball = torch.tensor([-0.2, 1.11, -0.2]) + torch.rand(n, 3) * torch.tensor([0.4, 2, 0.4])
    x = placed(scene, n, ball, torch.rand(n, 1) * torch.tensor([0, -200.0, 0]))
    for _ in range(6):
        action = torch.tensor([0, 1.0, 0, 0, 0]).expand(n, -1)
        x = scene.move(x, action, REAL)
        assert (x[:, 4] - x[:, 1] > paddle.BALL_RADIUS - 1e-4).all()
    beside = placed(scene, 1, torch.tensor([0.7, 1.2, 0]), torch.tensor([0, -20.0, 0]))
    assert scene.move(beside, action[:1], REAL)[0, 4] < 1


def rewards(scene, x, steps):
    found = []
    for _ in range(steps):
        x, reward, _ = scene.step(x, torch.zeros(1, scene.spec.continuous), REAL)
        found.append(round(reward.item(), 3))
    return found


def test_only_a_ball_that_left_the_paddle_scores_and_balancing_costs():
    scene, up = find_scene("paddle2"), torch.tensor([0, 1.0, 0])
    assert sum(rewards(scene, placed(scene, 1, 3 * up, 6 * up), 30)) == 0
    assert sum(rewards(scene, placed(scene, 1, 4.5 * up, 0 * up), 45)) == 5
    scene = find_scene("paddle3")
    assert set(rewards(scene, placed(scene, 1, 1.1 * up, 0 * up), 10)) == {-0.1}


class Level:
    def __init__(self, person):
        self.person, self.memory_size = person, person.memory_size

    def act(self, *arguments):
        action, memory = self.person.act(*arguments)
        return action * torch.tensor([1, 1, 1, 0, 0]), memory


@pytest.mark.parametrize("name", ["paddle2", "paddle3", "paddle"])
def test_the_demonstrator_juggles_and_in_five_axes_needs_tilt(name):
    scene = find_scene(name)
    whole, scene.max_decisions = scene.max_decisions, 500
    person = named_person("expert", scene.spec, scene)
    figures = simulate(scene, person, Arm("alone"), 32, 0).figures(scene)
    assert figures["success"] > 0.9 and figures["bounces"] * whole / 500 > 200
    if name == "paddle":
        assert simulate(scene, Level(person), Arm("alone"), 32, 0).figures(scene)["success"] < 0.2
