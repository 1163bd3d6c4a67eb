"""The copilot's pieces, on cases whose answers are known."""

import pytest
import torch
from helpers import MIXED

from steadyhand.assist.goals import Goals
from steadyhand.copilot.inference import KINDS
from steadyhand.copilot.learner import Copilot
from steadyhand.copilot.policy import CopilotPolicy
from steadyhand.copilot.replay import Entry, EpisodeReplay
from steadyhand.copilot.settings import Settings
from steadyhand.copilot.strengths import Strengths
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.people.flawed import Flawed
from steadyhand.people.person import Person
from steadyhand.scenes import find_scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.training.pilots import Pilots


def surveyed(anchors, seen):
    """Episodes with these anchors, where `seen(anchor, position)` is what the goal sensor holds."""
    torch.manual_seed(0)
    state = torch.randn(len(anchors), 3)
    moved = state + 0.1 * torch.randn_like(state)
    before, after = (torch.cat([s, seen(anchors, s[:, :2])], 1) for s in (state, moved))
    after[:20, 3:] += 5  # a few jump to another target
    goals = Goals(3, 2)
    goals.fit(before, after, before)
    return goals


@pytest.mark.parametrize("seen", [lambda a, p: a, lambda a, p: (a - p) / 4], ids=["absolute", "relative"])
def test_a_few_targets_are_listed_however_they_are_observed(seen):
    targets = torch.tensor([[1.0, 2], [-3, 0], [0, 0.5]])
    goals = surveyed(targets.repeat(200, 1), seen)
    state = torch.tensor([[0.7, -0.2, 9]])
    found = sorted((goals.listed + state @ goals.drift).tolist())
    torch.testing.assert_close(found, sorted(seen(targets, state[:, :2]).tolist()), atol=1e-4, rtol=0)


def test_scattered_or_tangled_goals_are_not_listed():
    assert not surveyed(torch.randn(600, 2), lambda a, p: a - p).count
    assert not surveyed(torch.ones(600, 2), lambda a, p: (a - 3 * p).sin()).count


def test_sequences_follow_one_agent_and_stop_with_its_episode_as_the_ring_turns():
    replay, slots = EpisodeReplay(50, [2] + [0] * 7 + [1, 0]), torch.tensor([5, 2, 9])
    for step in range(41):
        x, empty = torch.stack([slots, torch.full((3,), step)], 1).float(), torch.zeros(3, 0)
        replay.decided(slots, Entry(x, *[empty] * 7, torch.full((3, 1), step % 7 == 0), empty))
        replay.rewarded(slots, x.sum(1), torch.full((3,), step % 7 == 6))
    copy = EpisodeReplay(500, replay.widths)
    copy.extend(replay.sequences(100, 5))
    for rows in (replay.unpack(replay.sequences(200, 5)), copy.unpack(copy.sequences(200, 5))):
        x, inside = rows.entry.x, ~rows.begins[1:]
        assert inside.sum() > 100 and (x.diff(dim=0)[inside] == torch.tensor([0, 1])).all()
        assert not rows.terminated[:-1][inside].any() and (rows.rewards == x.sum(1)).all()


def test_a_candidate_is_exported_at_the_tolerances_at_which_it_was_tried():
    policy = CopilotPolicy(3, 1, DiscretizedActions(0, (3,)), Settings().network)
    strengths, kinds = Strengths(torch.linspace(0, 1, KINDS), (0.5, 0.1)), torch.eye(KINDS)
    for chosen, arm in enumerate(strengths.arms(policy, list(range(6)))):
        tried = arm.policy.transfer.alpha(kinds, torch.tensor(arm.assistance))
        policy.alphas.copy_(strengths.tolerances(chosen))
        torch.testing.assert_close(policy.alpha(kinds, torch.tensor(0.5)), tried)
        assert tried[0] == pytest.approx((0.5, 0.1)[chosen]) and tried[-1] == 1
    assert (strengths.tolerances(None) == 1).all()


@pytest.mark.parametrize("gravity", [1.0, 1.3])
def test_a_bundled_scenes_people_fly_only_while_its_physics_are_unchanged(gravity):
    scene, settings = find_scene("lander"), Settings()
    pilots, simulation = Pilots(settings, scene.spec, 0), Simulation(scene, 16)
    learner = Copilot(settings, scene.spec, pilots, None, 0)
    simulation.configure("gravity", gravity)
    simulation.begin(0)
    for _ in range(20):
        simulation.play(learner)
        learner.learn()
    people, bundled = pilots(learner.bundled.scene, learned := Counter()), gravity == 1
    assert (people["expert"] is not learned, "sensor" in people, not learner.task.step) == (bundled,) * 3


class Counter(Person):
    def decide(self, x, mask, generator):
        return x.expand(-1, 4)


@pytest.mark.parametrize(("lag", "noise"), [(0.85, 0), (0, 0.3)])
def test_flawed_people_err_as_often_as_they_are_told_to(lag, noise):
    person, n, generator = Flawed(Counter(), MIXED, lag, noise), 4000, torch.Generator().manual_seed(0)
    mask, memory = torch.tensor([1.0, 1, 0, 1, 1]).expand(n, -1), torch.full((n, 4), 7.0)
    pressed, _ = person.act(torch.ones(n, 1), mask, memory, torch.zeros(n, dtype=torch.bool), generator)
    assert (pressed[:, 0] != 1).float().mean() == pytest.approx(lag + noise, abs=0.03)
    assert not (pressed[:, 2] == 2).any()
    assert not (
        person.act(torch.ones(n, 1), mask, memory, torch.ones(n, dtype=torch.bool), generator)[0] == 7
    ).any()
