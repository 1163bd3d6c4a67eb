"""What a belief means in a scene whose dynamics are learned, and what may be claimed about it."""

from functools import partial

import pytest
import torch
from helpers import MISGUIDED

from steadyhand.assist.trial import Arm
from steadyhand.beliefs import amortized
from steadyhand.beliefs.estimate import estimate, measured_error
from steadyhand.beliefs.landmarks import landmarks
from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_trainers import LearnedValueTrainer
from steadyhand.bridge.demonstrations import as_demonstrations, as_recording, as_transitions
from steadyhand.errors import InputError
from steadyhand.people.named import named_person
from steadyhand.people.person import Idle
from steadyhand.people.planner import shipped_planner
from steadyhand.planning.dynamics import TransitionBatch
from steadyhand.scenes import find_scene
from steadyhand.training.evaluation import simulate

LANDER = find_scene("lander")
SPEC = LANDER.spec


def recorded(person, episodes=12):
    flights = simulate(LANDER, named_person(person, SPEC, LANDER), Arm("alone"), episodes, 0, True)
    return [as_recording(flights.shown, SPEC)]


def test_recorded_steps_are_the_scenes_own_unless_they_hold_no_rewards():
    recordings = recorded("expert", episodes=3)
    steps = as_transitions(recordings, SPEC)
    after, reward, terminated = LANDER.step(steps.x, steps.action, torch.ones(4))
    torch.testing.assert_close(
        (steps.after, steps.reward, steps.terminated), (after, reward, terminated), atol=1e-3, rtol=0
    )
    assert terminated.sum() == 3
    recordings[0].rewards[:] = 0
    assert as_transitions(recordings, SPEC) is None


@pytest.fixture(scope="module")
def learned():
    """The lander's dynamics, learned from a clumsy person's flights, and some states of those."""
    torch.manual_seed(0)
    steps, dynamics = as_transitions(recorded("expert:noise=3", 100), SPEC), LearnedDynamics.of(SPEC, ())
    settings = Settings(max_steps=2000, batch_size=256, hidden_units=8)
    trainer = LearnedValueTrainer(dynamics, settings, Idle(2), None)
    trainer.observe(steps)
    trainer.update(settings.learning_rate, 0.0)
    return dynamics, steps.x[::20]


@pytest.mark.parametrize(
    ("lander", "names"),
    [
        ("gravity", "drift"),
        ("main_power", "gain_0_1"),
        ("side_power", "gain_1_1 gain_1_2"),
        ("game_speed", "speed"),
    ],
)
@torch.no_grad()
def test_a_learned_parameter_changes_moves_as_the_landers_own_does(learned, lander, names):
    dynamics, x = learned
    theirs = torch.tensor([0.5 if name == lander else 1.0 for name in LANDER.physics])
    ours = torch.tensor([0.5 if name in names.split() else 1.0 for name in dynamics.physics])
    truth = LANDER.move(x[:, None], dynamics.options.actions[0], theirs)
    believed, real = ((dynamics.moves(x, physics) - truth).abs().mean() for physics in (ours, torch.ones(6)))
    assert believed < real / 2


def test_gains_are_named_after_the_actions(learned):
    assert learned[0].labels(SPEC) == {
        "gain_0_1": "engine: on",
        "gain_1_1": "steer: left",
        "gain_1_2": "steer: right",
    }


def fitted(person, **doubts):
    """Through the value that the person plans with, so that only the statistics are on trial."""

    def fit(likelihood, real):
        return amortized.refine(likelihood, amortized.fit_habits(likelihood, real, swaps=False))

    demos = as_demonstrations(recorded(person), SPEC)
    return estimate(shipped_planner("lander"), demos, fit, amortized.refine, **doubts)


def test_someone_who_is_only_late_and_shaky_misjudges_nothing():
    found = fitted("misguided:gravity=1,delay=4,noise=1")
    assert not found.misjudged and found.parameters["delay"]["estimate"] == 4


def test_a_claim_must_outweigh_the_models_error_and_stand_up_to_a_clone():
    misguided = partial(fitted, MISGUIDED)
    expert, wrong = (as_demonstrations(recorded(who), SPEC) for who in ("expert", MISGUIDED))
    small, large = (measured_error(shipped_planner("lander"), play) for play in (expert, wrong))
    assert "gravity" in misguided(error=small, clone_score=-1.5).misjudged
    assert not misguided(error=large).misjudged
    assert not misguided(error=small, clone_score=1.0).misjudged


def test_a_scene_of_single_decisions_is_refused():
    trainer = LearnedValueTrainer(LearnedDynamics.of(SPEC, ()), Settings(max_steps=100), Idle(2), None)
    x, ended = torch.zeros(200, 7), torch.ones(200, dtype=torch.bool)
    with pytest.raises(InputError, match="ends after one decision"):
        trainer.observe(TransitionBatch(x, x[:, :2], x[:, 0], x, ended))


def test_landmarks_magnify_where_a_scene_is_won_and_nowhere_else():
    """It is won where the first value meets the third. The last never changes."""
    torch.manual_seed(0)
    usual, wins, losses = torch.randn(3, 2000, 4) * torch.tensor([1.0, 1, 1, 0])
    wins[:, 0] = wins[:, 2] + 0.5 + 0.02 * torch.randn(2000)
    endings, rewards = torch.cat([wins, losses]), torch.tensor([1.0, -1.0]).repeat_interleave(2000)
    found = landmarks(usual, endings, rewards)
    near, far = ((x @ found[:-1] + found[-1])[:, 0].abs().mean() for x in (wins, usual))
    assert near < 1 and far > 30 and not found[:, 1:].any()
    assert not landmarks(usual, endings, -rewards).any()
    assert not landmarks(usual, endings[:0], rewards[:0]).any()
    assert landmarks(usual[:, :1], 0.01 * usual[:, :1], rewards[:2000])[0, 0].abs() > 30  # a single value
