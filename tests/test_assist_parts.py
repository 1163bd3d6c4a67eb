"""What an exported `assist` model promises whatever its weights, and the parts that it is trained with."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from helpers import MIXED
from toy import Puck, Slider, slide

from steadyhand.assist import price
from steadyhand.assist.corrector import Corrector
from steadyhand.assist.price import LossMeter, Watched
from steadyhand.assist.settings import Settings
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import as_demonstrations, as_recording
from steadyhand.bridge.export import export
from steadyhand.core.encoding import ActionEncoder
from steadyhand.nn.axes import Axes
from steadyhand.nn.on_policy import OnPolicy
from steadyhand.nn.ppo import PolicyNetwork
from steadyhand.nn.settings import NetworkSettings, PPOSettings
from steadyhand.people.flawed import Flawed, random_actions
from steadyhand.people.habits import fit_habits
from steadyhand.people.learned import PlayerPolicy
from steadyhand.people.limits import SIZE, Limits, Traits
from steadyhand.training.job import made_up_observations

SPEC, N = MIXED.with_pilot(), 4000


def meddler(**settings):
    """An export with wild weights, which would change nearly everything."""
    torch.manual_seed(0)
    corrector = Corrector(SPEC, torch.ones(3), Settings(**settings))
    corrector.actor.network.head.weight.data.normal_()
    seen = made_up_observations(SPEC, SPEC.state_columns(), corrector.scaler)
    return Model(export(corrector, SPEC, seen), "the export")


def run(model, assistance, reach=1.0, allowed=1.0, goal=0.0, leftover=0.0):
    """The same inputs each time, the masks, and the model's actions."""
    generator = torch.Generator().manual_seed(1)
    pressed = random_actions(SPEC, torch.ones(N, 5), generator) * torch.tensor([reach, reach, 1, 1])
    masks, state = torch.rand(N, 5, generator=generator) < allowed, torch.randn(N, 3, generator=generator)
    seen = torch.cat(
        [torch.full((N, 1), goal), state, pressed, torch.tensor([assistance, 1]).expand(N, 2)], 1
    )
    memory = np.full((N, model.memory_size), leftover, np.float32)
    return pressed.numpy(), masks.numpy(), model(seen.numpy(), masks.numpy(), memory)[0]


@pytest.mark.parametrize("reach", [1.0, 30.0, 1e6])
def test_the_slider_at_zero_and_the_limits_hold_exactly_on_any_input(reach):
    free, limited = meddler(), meddler(assisted_actions=(1, 2), max_correction=0.3)
    pressed, _, actions = run(free, 1.0, reach)
    assert (actions != pressed).any(0).all() and np.abs(actions - pressed)[:, 1].max() > 0.5
    for off in (0.0, -1.0):
        np.testing.assert_array_equal(run(free, off, reach, allowed=0.5)[2], pressed)
    for assistance in (0.5, 1.0):
        change = run(limited, assistance, reach, allowed=0.7)[2].astype(float) - pressed
        assert change.any(0).tolist() == [False, True, True, False]
        assert np.abs(change[:, 1]).max() <= 0.3


@pytest.mark.parametrize("actions", [{"continuous": 0}, {"branches": ()}])
def test_an_export_of_keys_or_of_sticks_has_at_most_100_operators(actions):
    spec = replace(MIXED, **actions).with_pilot()
    corrector = Corrector(spec, torch.ones(3), Settings())
    exported = export(corrector, spec, made_up_observations(spec, spec.state_columns(), corrector.scaler))
    assert len(onnx.load_from_string(exported).graph.node) <= 100


def test_a_masked_action_comes_only_from_the_player():
    pressed, masks, actions = run(meddler(), 1.0, allowed=0.5)
    for axis, start in ((2, 0), (3, 3)):
        changed = actions[:, axis] != pressed[:, axis]
        assert changed.mean() > 0.1 and masks[changed, start + actions[changed, axis].astype(int)].all()


def test_a_higher_setting_changes_all_that_a_lower_one_does():
    model, changes = meddler(), []
    for assistance in (0.0, 0.02, 0.1, 0.3, 0.5, 0.75, 1.0):
        pressed, _, actions = run(model, assistance)
        changes.append(np.abs(actions - pressed))
    assert (np.diff(changes, axis=0) > -1e-6).all() and (np.diff(np.mean(changes, (1, 2))) >= 0).all()
    assert np.mean(changes[-1]) > 1.5 * np.mean(changes[2])


def test_neither_the_goal_nor_leftover_memory_counts():
    model = meddler()
    np.testing.assert_array_equal(run(model, 0.5)[2], run(model, 0.5, goal=3.0, leftover=0.7)[2])


def test_actions_are_encoded_as_sticks_and_one_hot_keys():
    assert ActionEncoder(SPEC)(torch.tensor([[0.5, -3, 2, 0]])).tolist() == [[0.5, -1, 0, 0, 1, 1, 0]]


def limited(steps, **traits):
    """What one limit makes of a stick that is meant to follow the clock, and of two keys that are held."""
    limits, slots, rows = Limits(SPEC, 1, 1, tempo=6), torch.arange(200), torch.zeros(200, SIZE)
    for name, value in traits.items():
        getattr(Traits.of(rows), name).fill_(value)
    limits.begin(slots, rows, torch.zeros(200, 1))
    pressed = []
    for step in range(steps):
        seen = limits.perceive(slots, Traits.of(rows), torch.full((200, 1), step / 100))
        meant = torch.cat([seen, torch.tensor([0.0, 2, 1]).expand(200, 3)], 1)
        pressed.append(limits.press(slots, Traits.of(rows), meant, torch.ones(200, 5)))
    return torch.stack(pressed)


def test_each_limit_does_what_it_says():
    assert limited(20)[-1, 0].tolist() == pytest.approx([0.19, 0, 2, 1])
    assert limited(20, delay=0.5)[-1, 0, 0] == pytest.approx(0.16)
    assert limited(20, one_key=1, lets_go=1)[-1, 0, 2:].tolist() == [2, 0]
    assert limited(20, one_key=1)[-1, 0, 2:].tolist() == [0, 1]
    assert limited(20, neglect=1, neglected=0.7)[-1, 0, 2:].tolist() == [2, 0]
    assert 0.2 < limited(50, hold=1)[..., 0].diff(dim=0).bool().float().mean() < 0.45
    assert 0.1 < (limited(50, lapses=1, lets_go=1)[..., 2] == 0).float().mean() < 0.4


@pytest.mark.parametrize(("delay", "lag"), [(0, 0.0), (4, 0.0), (2, 0.7)])
def test_habits_are_read_from_recordings(delay, lag):
    person, spec = Slider(), Puck().spec
    person.delay = delay
    demos = as_demonstrations(
        [as_recording(slide(Flawed(person, spec, lag=lag), episodes=200).shown, spec)], spec
    )
    policy = PlayerPolicy(spec, [0, 1, 2], [], Settings())
    policy.scaler.update(demos.x)
    habits = fit_habits(demos, policy)
    assert abs(habits.delay - delay) <= 1 and (habits.hold > 1) == (lag > 0)


def watched(mishaps=0.0, falls=False, wins=False):
    """Both kinds earn 1 a step. The limited have every other input wrong, and bad luck once in 50 steps."""
    meter, steps = LossMeter(), torch.arange(1000)
    for limited in (False, True):
        unlucky, errors = (steps % 50 == 0) & limited, steps % 2 * limited
        fell, won = unlucky & falls, (steps % 100 == 1) & wins
        seen = Watched(mishaps * unlucky, torch.ones(1000), 0.0 * steps, fell | won, errors, fell, steps < 0)
        meter.add(torch.full((1000,), limited), seen)
    return meter


def test_the_price_follows_what_limits_cost_even_where_a_fall_only_ends_the_episode():
    bumping, falling = watched(mishaps=-100.0), watched(falls=True)
    assert (bumping.fall, falling.fall) == (0, price.FALL)
    assert bumping.price(0.98) == pytest.approx(price.MISHAP_SHARE * 2 / 0.5, rel=1e-3)
    lost = price.PROGRESS_SHARE * (1 - 0.02 / 0.04) + price.FALL_SHARE * price.FALL / 50
    assert falling.price(0.98) == pytest.approx(lost / 0.5, rel=1e-3)


def test_a_prize_counts_unless_it_comes_anyway_and_mishaps_show_what_goes_wrong():
    assert not watched(mishaps=-100.0, wins=True).prize_counts
    assert watched(mishaps=-100.0, wins=True, falls=True).prize_counts
    assert watched(wins=True).prize_counts and watched(mishaps=-100.0).prize_counts


def test_where_only_the_finish_pays_a_change_is_priced_by_the_time_that_limits_cost():
    meter, steps = LossMeter(), torch.arange(1000)
    for limited, lap in ((False, 100), (True, 200)):
        won, nothing = steps % lap == 0, torch.zeros(1000)
        seen = Watched(nothing, nothing, 400.0 * won, won, steps % 2 * limited, nothing, nothing)
        meter.add(torch.full((1000,), limited), seen)
    assert meter.price(0.9) == pytest.approx(price.PROGRESS_SHARE * (4 - 2) / 0.5, rel=1e-3)


def test_each_stream_of_reward_has_its_own_discount():
    """One state that pays 1 in each stream for ever is worth 1 / (1 − γ)."""
    torch.manual_seed(0)
    settings = PPOSettings(
        NetworkSettings(16, 1), batch_size=64, buffer_size=256, learning_rate=3e-3, annealed=()
    )
    actor = PolicyNetwork(1, Axes(MIXED, [0]), settings, False)
    learner, slots, x = OnPolicy(actor, 1, settings, (0.5, 0.8), 0), torch.arange(16), torch.ones(16, 1)
    no = torch.zeros(16, dtype=torch.bool)
    for _ in range(600):
        with torch.no_grad():
            learner.draw(slots, x, actor(x, x)[0], x[:, :0], no, x[:, :0])
        learner.reward(slots, torch.ones(16, 2), no, no)
        if learner.full:
            learner.ppo.update(learner.rollout.drain(), 0)
    units = learner.ppo.units
    assert (learner.ppo.critic(x, x)[0][0] * units.spread + units.mean).tolist() == pytest.approx(
        [2, 5], rel=0.05
    )
