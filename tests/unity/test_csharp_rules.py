"""Each scene's C# rules against its Python ones. Run with -s -n0 to see the figures."""

import sys
from collections import Counter

import numpy as np
import pytest
import torch
from csharp_env import CSharpEnv, columns
from hard_cases import CASES, decisions
from package_files import SCENES
from scipy.stats import ks_2samp

from steadyhand.people.named import named_person
from steadyhand.scenes import find_scene

OTHER_PHYSICS = [0.4, 1.5, 0.7, 1.3]


@pytest.fixture(params=CASES)
def scene(request):
    return find_scene(request.param)


def constant(scene, name):
    return getattr(sys.modules[type(scene).__module__], name)


def csharp_step(core, scene, x, actions, physics, judged=False):
    rows = core("Scenes.Move", scene.spec.behavior, physics, x, actions, judged)
    return columns(rows, "Values", "Situation", "Reward", "Ending")


def gaps(core, scene, x, actions, python_physics, csharp_physics):
    """The largest in x or the sensors and in the reward, how many endings differ, and Python's endings."""
    after, rewards, terminated = scene.step(x, actions, torch.tensor(python_physics))
    situations = scene.situation(after)
    success, crash = (flags.numpy() for flags in scene.verdict(situations))
    endings = np.select([~terminated.numpy(), success, crash], ["None", "Success", "Crash"], "Miss")
    *theirs, their_endings = csharp_step(core, scene, x, actions, csharp_physics)
    gap = [np.abs(a.numpy() - b).max() for a, b in zip((after, situations, rewards), theirs, strict=True)]
    return max(gap[:2]), gap[2], int((endings != their_endings).sum()), Counter(endings.tolist())


def test_every_sample_is_compared():
    assert {path.stem.lower() for path in SCENES} <= set(CASES)


def test_every_value_reward_and_ending_agrees(core, scene):
    (x, actions), case, real = decisions(scene.name), CASES[scene.name], [1.0] * len(scene.physics)
    value, reward, differing, endings = gaps(core, scene, x, actions, real, real)
    print(f"\n{scene.name}: {len(x)} steps {dict(endings)}: value {value:.1e}, reward {reward:.1e}")
    assert len(x) >= 10_000
    assert min(endings[ending] for ending in case.endings.split()) >= 10
    assert max(value, reward) <= case.tolerance
    assert differing == 0


def test_they_agree_under_other_physics_and_would_not_if_one_were_off(core, scene):
    x, actions = (rows[::8] for rows in decisions(scene.name))
    physics, tolerance = OTHER_PHYSICS[: len(scene.physics)], CASES[scene.name].tolerance
    value, reward, differing, _ = gaps(core, scene, x, actions, physics, physics)
    assert max(value, reward) <= tolerance and differing == 0
    assert gaps(core, scene, x, actions, physics, [physics[0] + 0.01, *physics[1:]])[0] > tolerance


def test_the_paddle_is_compared_on_bounces_and_on_balancing():
    for name in ("paddle", "paddle3", "paddle2"):
        rewards = find_scene(name).step(*decisions(name), torch.ones(1))[1]
        assert min((rewards == 5).sum(), (rewards == -0.1).sum()) >= 10


def test_a_judged_ending_leaves_out_its_bonus_and_nothing_else(core, scene):
    (x, actions), real = (rows[::8] for rows in decisions(scene.name)), [1.0] * len(scene.physics)
    *_, rewards, endings = csharp_step(core, scene, x, actions, real)
    bonus = rewards - csharp_step(core, scene, x, actions, real, judged=True)[2]
    stake = -constant(scene, "DROP_REWARD") if scene.counts else constant(scene, "END_REWARD")
    assert core("Scenes.Describe", scene.spec.behavior)["EndReward"] == stake
    signs = {"None": 0, "Success": 1, "Crash": -1, "Miss": 0 if scene.name == "wayfinding" else -1}
    assert bonus.any()
    np.testing.assert_allclose(bonus, [stake * signs[ending] for ending in endings], atol=1e-4)


def test_names_sizes_and_pace_agree(core, scene):
    rules = core("Scenes.Describe", scene.spec.behavior)
    assert tuple(rules["PhysicsNames"]) == scene.physics
    assert rules["GoalSize"] == len(scene.spec.goal_columns())
    assert rules["DecisionSeconds"] == constant(scene, "DT")


def test_every_episode_is_cut_short_at_the_same_decision(core, scene):
    x = scene.start(1, torch.Generator().manual_seed(0))[0]
    ends = core("Scenes.Outlast", scene.spec.behavior, x, [0] * scene.spec.action_size)
    assert ends == [["TimeOut", scene.max_decisions]] * 2


def test_starts_are_drawn_alike(core, scene):
    """Each value by itself, and each pair by its correlation."""
    theirs = np.float32(core("Scenes.Starts", scene.spec.behavior, 8000, [1] * scene.spec.action_size))
    mine = scene.start(8000, torch.Generator().manual_seed(0)).numpy()
    for a, b in zip(theirs.T, mine.T, strict=True):
        assert ks_2samp(a, b, method="asymp").statistic < 0.035
        if len(np.unique(b)) < 100:
            np.testing.assert_array_equal(np.unique(a), np.unique(b))
        else:
            assert np.abs([a.min() - b.min(), a.max() - b.max()]).max() < 0.03 * np.ptp(b)
    varied = np.ptp(mine, axis=0) > 0
    assert np.abs(np.corrcoef(theirs.T[varied]) - np.corrcoef(mine.T[varied])).max() < 0.07


def test_the_paddle_counts_the_bounces_that_are_rewarded(core):
    scene = find_scene("paddle")
    vector_env, juggler = CSharpEnv(core, scene.spec, 4), named_person("expert:delay=0", scene.spec, scene)
    steps, rewarded, generator = vector_env.reset(0), 0, torch.Generator().manual_seed(0)
    for _ in range(130):
        steps = vector_env.step(juggler.decide(torch.from_numpy(steps.observations[:, :15]), None, generator))
        rewarded += scene.count(steps.rewards)
    assert core("Scenes.Bounces") == rewarded.tolist() and rewarded.min() >= 2


@pytest.mark.parametrize("timestep", [0.02, 1 / 72, 1 / 90, 0.05])
def test_decisions_keep_their_pace_at_any_fixed_timestep(core, timestep):
    period = core("Scenes.Describe", "Lander")["DecisionSeconds"]
    due = np.array(core("Scenes.Pace", timestep, period, 2.5, round(60 / timestep))) * timestep
    late = due - (2.5 + period * np.arange(len(due)))
    assert len(due) > 950
    assert (late > -1e-3).all() and (late < timestep + 1e-3).all()


def test_the_core_allocates_nothing_in_a_step(core, scene):
    layout = scene.spec.behavior, scene.spec.continuous, len(scene.spec.branches)
    assert core("Allocation.Bytes", *layout, 5000, False) == 0
    assert core("Allocation.Bytes", *layout, 50, True) > 0
