"""The C# lander against the Python one. Run with -s to see the figures."""

from collections import Counter

import numpy as np
import pytest
import torch
from csharp_stage import LANDER, CSharpStage, columns, fly, shipped_arm
from helpers import MISGUIDED

from steadyhand.assist.trial import Arm
from steadyhand.scenes.simulation import Simulation

SPEC, TOLERANCE = LANDER.spec, 1e-4
SITUATION = SPEC.situation_columns()


def python_step(x, actions, physics):
    """Situations, rewards and endings, as Python reports them to a trainer."""
    simulation = Simulation(LANDER, len(x))
    simulation.reset(0)
    simulation.x, simulation.physics = x.clone(), torch.tensor(physics)
    reports = simulation.step(actions.numpy())
    rows = np.unique(reports.agents, return_index=True)[1]  # an ending comes before the next start
    after = reports.observations[rows][:, SITUATION]
    success, crash = (flags.numpy() for flags in LANDER.verdict(torch.from_numpy(after)))
    endings = np.select([success, crash, reports.terminated[rows]], ["Success", "Crash", "Miss"], "None")
    return after, reports.rewards[rows], endings


def gaps(core, x, actions, python_physics, csharp_physics):
    after, rewards, endings = python_step(x, actions, python_physics)
    _, theirs, their_rewards, their_endings = columns(
        core("Scenes.Move", "Lander", csharp_physics, x, actions)
    )
    gap = np.abs(after - theirs).max(), np.abs(rewards - their_rewards).max()
    return *gap, int((endings != their_endings).sum()), Counter(endings.tolist())


@pytest.fixture(scope="module")
def steps():
    """Whole episodes of a good and a poor simulated person, then random actions around every limit."""
    people = ("expert", MISGUIDED)
    flown = [e for p in people for e in fly(Simulation(LANDER, 60), Arm(p), 60, p, keep=True).shown]
    generator = torch.Generator().manual_seed(0)
    stretches = [[1.4, 1, 1, 1, 1, 1, 1], [1, 1.3, 1, 1, 1, 1, 1], [1, 1, 1, 1, 2.5, 1, 1]]
    stretches += [[1, 0.01, 0.6, 0.6, 0.6, 1, 1]] * 2  # about to touch down
    drawn = torch.cat([LANDER.anywhere(1200, generator) * torch.tensor(s) for s in stretches])
    pressed = torch.stack([torch.randint(n, (len(drawn),), generator=generator) for n in SPEC.branches], 1)
    x = torch.cat([*(e.observations[:-1, SITUATION] for e in flown), drawn])
    return x, torch.cat([*(e.actions for e in flown), pressed.float()])


@pytest.mark.parametrize("physics", [[1.0, 1.0, 1.0, 1.0], [0.4, 1.5, 2.0, 1.3]])
def test_every_observation_reward_and_ending_agrees(core, steps, physics):
    observation, reward, differing, endings = gaps(core, *steps, physics, physics)
    print(f"\n{len(steps[0])} steps {dict(endings)}: observation {observation:.1e}, reward {reward:.1e}")
    assert len(steps[0]) >= 10_000
    assert min(endings["Success"], endings["Crash"], endings["Miss"]) >= 10
    assert max(observation, reward) <= TOLERANCE
    assert differing == 0


def test_gravity_off_by_a_hundredth_would_be_noticed(core, steps):
    observation, reward, *_ = gaps(core, *(s[:200] for s in steps), [1.0] * 4, [1.01, 1, 1, 1])
    assert min(observation, reward) > TOLERANCE


def test_sizes_and_physics_names_agree(core):
    rules = core("Scenes.Describe", "Lander")
    assert tuple(rules["PhysicsNames"]) == LANDER.physics
    assert (rules["StateSize"], len(rules["Situation"])) == (len(SPEC.state_columns()), len(SITUATION))


def test_a_hover_is_cut_short_at_the_same_decision(core):
    stage = CSharpStage(core, SPEC, 1)
    reports = stage.reset(0)
    for _ in range(2):  # the count starts again with each episode
        for _ in range(LANDER.max_decisions):
            x, y, vx, vy, angle, spin, _ = reports.observations[-1, SITUATION]
            assert len(reports) == 1 or (reports.truncated[0] and y > 1.1)
            lean = angle + 0.5 * spin - 0.3 * x - 0.8 * vx
            reports = stage.step([[int(y + vy < 1), 2 if lean > 0.05 else int(lean < -0.05)]])
        assert reports.truncated.tolist() == [True, False]
        assert not reports.terminated.any()


def test_starts_are_drawn_alike(core):
    theirs = CSharpStage(core, SPEC, 8000).reset(0).observations[:, SITUATION]
    mine = LANDER.start(8000, torch.Generator().manual_seed(0)).numpy()
    shares = [0, 0.25, 0.5, 0.75, 1]
    gap = np.quantile(theirs, shares, axis=0) - np.quantile(mine, shares, axis=0)
    assert (np.abs(gap) <= 0.03 * np.ptp(mine, axis=0)).all()
    np.testing.assert_array_equal(np.unique(theirs[:, -1]), np.unique(mine[:, -1]))


def test_the_shipped_model_lands_as_often_on_the_csharp_physics(core):
    def success(stage, arm, episodes):
        return fly(stage, arm, episodes).figures(LANDER)["success"]

    python = success(Simulation(LANDER, 250), shipped_arm(), 500)
    csharp = success(CSharpStage(core, SPEC, 250), shipped_arm(), 500)
    alone = success(CSharpStage(core, SPEC, 250), Arm("alone"), 250)
    print(f"\nLanded: {python:.1%} in Python, {csharp:.1%} in C#, {alone:.1%} in C# unassisted")
    assert abs(csharp - python) <= 0.05
    assert csharp > alone + 0.2


@pytest.mark.parametrize("timestep", [0.02, 1 / 72, 1 / 90, 0.05])
def test_decisions_keep_their_pace_at_any_fixed_timestep(core, timestep):
    period = core("Scenes.Describe", "Lander")["DecisionSeconds"]
    due = np.array(core("Scenes.Pace", timestep, period, 2.5, round(60 / timestep))) * timestep
    late = due - (2.5 + period * np.arange(len(due)))
    assert len(due) > 950
    assert (late > -1e-3).all() and (late < timestep + 1e-3).all()


def test_the_core_allocates_nothing_in_a_step(core):
    assert core("Allocation.Bytes", 5000, False) == 0
    assert core("Allocation.Bytes", 5000, True) > 0
