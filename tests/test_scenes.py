import numpy as np
import pytest
import torch
from helpers import MISGUIDED
from toy import LONGEST, Puck

from steadyhand.assist.trial import Arm
from steadyhand.core.controls import possible_swaps, swapped
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.stream import play_out
from steadyhand.errors import InputError
from steadyhand.people.named import named_person
from steadyhand.scenes import find_scene, lander
from steadyhand.training.evaluation import simulate

LANDER = find_scene("lander")


def test_each_physics_value_scales_its_own_force():
    x = torch.tensor([0.0, 1, 0, 0, 0, 0, 0.4])
    after = LANDER.move(x, torch.tensor([1.0, 1]), torch.tensor([0.5, 2.0, 3.0, 1.5]))
    dt = 1.5 * lander.DT
    vy = dt * (2 * lander.MAIN_POWER - 0.5 * lander.GRAVITY)
    assert after[[1, 3, 5, 6]].tolist() == pytest.approx([1 + dt * vy, vy, dt * 3 * lander.SIDE_TORQUE, 0.4])
    assert after[2] < 0 < after[4]


@pytest.mark.parametrize(
    ("x", "vy", "angle", "verdict"),
    [
        (0.5, -0.1, 0, (True, False)),
        (0.7, -0.1, 0, (False, False)),
        (0.5, -0.4, 0, (False, True)),
        (0.5, -0.1, 0.4, (False, True)),
    ],
)
def test_only_a_gentle_upright_touchdown_on_the_pad_succeeds(x, vy, angle, verdict):
    assert tuple(map(bool, LANDER.verdict(torch.tensor([x, -0.001, 0, vy, angle, 0, 0.4])))) == verdict


@pytest.mark.parametrize(
    ("person", "least", "most"),
    [
        ("expert", 0.97, 1),
        (MISGUIDED, 0, 0.4),
        ("late", 0.9, 1),
        ("late:gravity=0.4,main_power=1.5", 0, 0.4),
        ("none", 0, 0),
    ],
)
def test_people_land_as_their_beliefs_allow(person, least, most):
    score = simulate(LANDER, named_person(person, LANDER.spec, LANDER), Arm("alone"), 300, seed=7)
    assert least <= score.figures(LANDER)["success"] <= most


@pytest.mark.parametrize(
    "text", ["nobody", "misguided:wind=1", "misguided:gravity=nan", "misguided:gravity=9", "expert:gravity=2"]
)
def test_wrong_people_are_refused(text):
    with pytest.raises(InputError, match="person"):
        named_person(text, LANDER.spec, LANDER)


@pytest.mark.parametrize(("continuous", "branches"), [(0, (2, 3)), (7, ()), (1, (3, 3, 2)), (0, (40,))])
def test_options_reach_every_action_and_swaps_undo_themselves(continuous, branches):
    options = DiscretizedActions(continuous, branches)
    actions = torch.stack(
        [torch.tensor(levels)[torch.randint(len(levels), (200,))] for levels in options.levels], 1
    )
    assert torch.equal(options.action(options.nearest(actions)), actions)
    swaps = possible_swaps(continuous, branches)[:5]
    assert not torch.equal(swapped(actions, swaps), actions)
    assert torch.equal(swapped(swapped(actions, swaps), swaps[::-1]), actions)


def test_stream_pairs_agents_that_decide_at_different_steps():
    class Witness:
        finished, timeouts, arrivals = False, 0, 0

        def act(self, decisions):
            assert decisions.steps.max() < LONGEST
            return torch.cat(
                [torch.rand(len(decisions.slots), 1) * 2 - 1, torch.zeros(len(decisions.slots), 1)], 1
            )

        def observe(self, seen):
            expected = (seen.observations[:, 0] + 0.08 * seen.actions[:, 0]).clamp(-1, 1)
            np.testing.assert_allclose(seen.after[:, 0], expected, atol=1e-6)
            assert torch.equal(seen.terminated, seen.rewards > 0)
            self.timeouts += int(seen.truncated.sum())
            self.arrivals += int(seen.terminated.sum())
            self.finished = self.timeouts > 200

    witness = Witness()
    play_out(Puck(), witness, 0)
    assert witness.arrivals > 0
