"""inverse_soft_q in a scene whose goal is observed as an offset from the agent."""

import pytest
import torch

from steadyhand.assist.goal_transfer import EveryGoal
from steadyhand.beliefs.grounds import LearnedGround
from steadyhand.beliefs.learned_world import LearnedWorld
from steadyhand.beliefs.replay import Samples
from steadyhand.beliefs.settings import Settings
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.errors import InputError

TARGETS = torch.tensor([[-0.5, 0.0], [0.5, 0.25], [0.0, 0.75]])


def surveyed(observe, monkeypatch, **settings):
    """The world, after random steps of a puck whose goal is `observe(position, target)`."""
    torch.manual_seed(0)
    monkeypatch.setattr("steadyhand.beliefs.grounds.WORLD_HEAD_START", 1)
    options, position, targets = DiscretizedActions(2, ()), torch.rand(600, 2), TARGETS.repeat(200, 1)
    choice = torch.randint(5, (600, options.groups))
    x, after = (
        torch.cat([p, observe(p, targets)], 1) for p in (position, position + options.action(choice) / 9)
    )
    ground = LearnedGround(options, 2, x[:0], Settings(**settings))
    ground.observe(Samples(x, choice, torch.zeros(600), after, torch.zeros(600, dtype=torch.bool)))
    ground.update(1e-3, 0.0)
    return ground.world


@pytest.mark.parametrize("observe", [lambda p, target: (target - p) / 2, lambda p, target: target])
def test_each_listed_goal_is_a_target_as_seen_from_the_state(monkeypatch, observe):
    world, state = LearnedWorld(DiscretizedActions(2, ()), 2, 2), torch.tensor([[0.3, -0.9]])
    saved = surveyed(observe, monkeypatch).state_dict()
    world.goals = saved["goals"]
    world.load_state_dict(saved)
    x = EveryGoal(world)(state)[0]
    x = x[x[:, 2].argsort()]
    torch.testing.assert_close(x[:, 2:], observe(state, TARGETS[[0, 2, 1]]), atol=1e-4, rtol=0)
    if world.relative:
        after = world.moves(x[0], torch.full((len(world.physics),), 1.5))
        torch.testing.assert_close(after[:, 2:], observe(after[:, :2], TARGETS[0]), atol=1e-4, rtol=0)


def test_a_goal_that_cannot_be_listed_is_refused_where_it_is_needed(monkeypatch):
    def distances(position, target):
        return (target - position).norm(dim=1, keepdim=True).expand(-1, 2)

    with pytest.raises(InputError, match=r"cannot be listed.*next_state"):
        surveyed(distances, monkeypatch)
    assert not surveyed(distances, monkeypatch, transfer="next_state").relative


def test_a_checkpoint_without_a_drift_opens(monkeypatch):
    world = surveyed(lambda p, target: target - p, monkeypatch)
    world.load_state_dict({name: value for name, value in world.state_dict().items() if name != "goal_drift"})
    assert not world.relative and not world.goal_drift.any()
