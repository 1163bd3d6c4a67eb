"""The pieces that several trainers share, on cases whose answers are known."""

import numpy as np
import torch

from steadyhand.assist.bayes import bayes_filter
from steadyhand.nn.newton import Slope, descend
from steadyhand.nn.popart import change_units
from steadyhand.nn.replay import ReplayBuffer


def test_a_replay_buffer_keeps_its_latest_rows_together():
    buffer = ReplayBuffer(5)
    for numbers in torch.arange(20).split([3, 9, 4, 4]):
        buffer.add([numbers, numbers[:, None] / 2])
    numbers, halves = buffer.sample(200)
    assert numbers.unique().tolist() == [15, 16, 17, 18, 19] and (2 * halves[:, 0] == numbers).all()


def test_new_units_leave_predictions_as_they_were():
    head, h, (old, new) = torch.nn.Linear(4, 2), torch.randn(9, 4), 0.5 + torch.rand(2, 2, 2)
    before = old[0] + old[1] * head(h)
    change_units(head, old, new)
    torch.testing.assert_close(new[0] + new[1] * head(h), before)


def test_newton_finds_the_least_of_a_bowl_within_its_bounds():
    hessian, centre = np.array([[2.0, 1.5], [1.5, 2.0]]), np.array([3.0, -1.0])

    def bowl(x):
        return Slope((x - centre) @ hessian @ (x - centre) / 2, hessian @ (x - centre), hessian)

    np.testing.assert_allclose(descend(bowl, np.zeros(2), np.zeros(2), 1e-12), centre)
    np.testing.assert_allclose(descend(bowl, np.zeros(2), np.zeros(2), 1e-12, bounds=(-1, 1)), [1, 0.5])


def test_the_filter_is_bayes_rule():
    chances, pressed = torch.tensor([[[[0.9, 0.1]], [[0.3, 0.7]]]]), torch.tensor([[[1.0, 0.0]]])
    posterior = bayes_filter(torch.tensor([[0.2, 0.8]]), chances, pressed)
    torch.testing.assert_close(posterior, torch.tensor([[0.18, 0.24]]) / 0.42)
