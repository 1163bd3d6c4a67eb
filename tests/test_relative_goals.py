"""inverse_soft_q in a scene whose goal is observed as an offset from the agent."""

import pytest
import torch

from steadyhand.assist.goals import with_each_goal
from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_trainers import LearnedValueTrainer
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.errors import InputError
from steadyhand.people.person import Idle
from steadyhand.planning.dynamics import TransitionBatch

TARGETS = torch.tensor([[-0.5, 0.0], [0.5, 0.25], [0.0, 0.75]])


def surveyed(observe, **settings):
    """The dynamics, after random steps of a puck whose goal is `observe(position, target)`."""
    torch.manual_seed(0)
    options, position, targets = DiscretizedActions(2, ()), torch.rand(600, 2), TARGETS.repeat(200, 1)
    choice = torch.randint(5, (600, options.groups))
    x, after = (
        torch.cat([p, observe(p, targets)], 1) for p in (position, position + options.action(choice) / 9)
    )
    trainer = LearnedValueTrainer(
        LearnedDynamics(options, 2, 2), Settings(max_steps=1000, **settings), Idle(2), None
    )
    trainer.observe(
        TransitionBatch(
            x, options.action(choice), torch.zeros(600), after, torch.zeros(600, dtype=torch.bool)
        )
    )
    return trainer.dynamics


@pytest.mark.parametrize("observe", [lambda p, target: (target - p) / 2, lambda p, target: target])
def test_each_listed_goal_is_a_target_as_seen_from_the_state(observe):
    dynamics, state = LearnedDynamics(DiscretizedActions(2, ()), 2, 2), torch.tensor([[0.3, -0.9]])
    dynamics.load_state_dict(surveyed(observe).state_dict())
    x = with_each_goal(state, dynamics.goals, dynamics.goal_drift)[0]
    x = x[x[:, 2].argsort()]
    torch.testing.assert_close(x[:, 2:], observe(state, TARGETS[[0, 2, 1]]), atol=1e-4, rtol=0)
    if dynamics.relative:
        after = dynamics.moves(x[0], torch.full((len(dynamics.physics),), 1.5))
        torch.testing.assert_close(after[:, 2:], observe(after[:, :2], TARGETS[0]), atol=1e-4, rtol=0)


def test_a_goal_that_cannot_be_listed_is_refused_where_it_is_needed():
    def distances(position, target):
        return (target - position).norm(dim=1, keepdim=True).expand(-1, 2)

    with pytest.raises(InputError, match=r"cannot be listed.*next_state"):
        surveyed(distances)
    assert not surveyed(distances, transfer="next_state").relative


def test_a_checkpoint_without_a_drift_opens():
    dynamics = surveyed(lambda p, target: target - p)
    dynamics.load_state_dict(
        {name: value for name, value in dynamics.state_dict().items() if name != "goal_drift"}
    )
    assert not dynamics.relative and not dynamics.goal_drift.any()
