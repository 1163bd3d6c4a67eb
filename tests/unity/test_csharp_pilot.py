"""The pilot sensor, driven in the order in which ML-Agents calls a sensor."""

import numpy as np
import pytest
import torch
from csharp_env import CSharpEnv, play, shipped_arm
from helpers import MISGUIDED

from steadyhand.assist.trial import Arm
from steadyhand.bridge.demonstrations import as_demonstrations, as_recording, load_recordings
from steadyhand.bridge.recorder import write_demo
from steadyhand.core.spec import ALONE, PILOT
from steadyhand.scenes import find_scene

LANDER = find_scene("lander")
SPEC = LANDER.spec


def sense(core, *moments):
    """For an agent with one continuous action and one branch."""
    return core("Pilots.Sense", 1, 1, [{"Input": [0.5, 2], **moment} for moment in moments])


def at(step, into, **others):
    return {"Step": step, "Into": into, **others}


def test_the_sensor_holds_input_then_assistance_then_first(core):
    seen = sense(core, at(5, 5, Assistance=0.25), at(10, 10, Assistance=7), at(15, 15, Alone=True))
    assert [s["sensor"] for s in seen] == [[0.5, 2, 0.25, 1], [0.5, 2, 1, 0], [0, 0, ALONE, 0]]
    assert core("Pilots.SensorName") == PILOT


def test_the_person_is_sampled_once_a_decision(core):
    recorded, ending = at(1, 1, Readers=2), at(1, 1, Last=True)
    ending_unread, alone = at(4, 3, Last=True, Readers=0), at(5, 1, Alone=True, Readers=2)
    seen = sense(core, recorded, ending, at(2, 1), ending_unread, alone)
    assert [s["samples"] for s in seen] == [1, 0, 1, 0, 0]


def test_first_marks_every_new_episode_and_nothing_else(core):
    ended = [at(5, 5), at(10, 10), at(12, 12, Last=True), at(15, 3), at(20, 8)]
    reset_by_a_trainer = [at(25, 5), at(30, 10)]
    one_decision = [at(31, 11, Last=True), at(35, 4), at(35, 4, Last=True), at(40, 5)]
    seen = sense(core, *ended, *reset_by_a_trainer, *one_decision)
    assert [s["sensor"][-1] for s in seen] == [1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1]


def test_the_pulse_grows_with_the_change(core):
    executed = [[0.5, 2], [0.52, 2], [0.3, 2], [-0.5, 2], [0.5, 0], [-1, 0]]
    pulses = [s["pulse"] for s in sense(core, *(at(i, i, Executed=e) for i, e in enumerate(executed)))]
    assert pulses[:2] == [0, 0]
    assert (np.diff(pulses[1:]) > 0).all() and pulses[2] >= 0.2 and pulses[-1] <= 1


@pytest.mark.parametrize(
    ("changes", "seconds", "starts"),
    [
        ([0, 0, *[0.5] * 50], 0.02, [2]),
        ([1, 0] * 25, 0.02, [0]),  # a flicker is one correction
        ([1] * 5 + [0] * 30 + [0.1] * 5, 0.02, [0, 35]),
        ([1, 1, 1, 0, 1], 1, [0, 4]),  # slow decisions are no pause
        ([0] * 50, 0.02, []),
    ],
)
def test_haptics_mark_the_start_of_each_correction(core, changes, seconds, starts):
    assert core("Pilots.Correct", changes, seconds)["starts"] == starts


@pytest.mark.parametrize(
    ("changes", "share"),
    [
        ([], 0),
        ([0.1, 0, 0, 0], 0.25),
        ([1] * 500 + [0] * 150, 0.25),  # of the last 200
        ([1] * 230 + [None, 0, 0, 0, 1], 0.25),
    ],
)
def test_the_share_of_inputs_changed_is_recent_and_restarts_with_the_assistance(core, changes, share):
    assert core("Pilots.Correct", changes, 0.02)["share"] == share


def test_alone_the_panel_shows_the_executed_action_and_nothing_pulses(core):
    [seen] = sense(core, at(1, 1, Alone=True, Executed=[-1, 1]))
    assert (seen["shown"], seen["pulse"]) == ([-1, 1], 0)


def test_buttons_bring_assistance_to_exactly_zero_and_one(core):
    assert core("Pilots.Nudge", 0.5, [-1] * 5) == core("Pilots.Nudge", 0.33, [-1] * 9) == 0
    assert core("Pilots.Nudge", 0.5, [1] * 9) == 1
    assert core("Pilots.Nudge", 0.5, [1, 1, -1]) == pytest.approx(0.6)


@pytest.mark.parametrize(("success", "reward"), [(True, 100), (False, -100)])
def test_a_verdict_counts_once_and_only_when_asked_for(core, success, reward):
    answer = {"Success": success}
    turns = [
        ({"At": 5, **answer}, [False, None]),  # in flight
        ({"At": 10, "Ask": 100}, [True, None]),
        ({"At": 10.2, **answer}, [True, None]),  # too soon: it was meant for the assistance
        ({"At": 10.9, "Ask": 7}, [True, None]),
        ({"At": 11, **answer}, [False, reward]),
        ({"At": 12, **answer}, [False, None]),
        ({"At": 20, "Ask": 100}, [True, None]),
        ({"At": 21}, [False, None]),  # something else ended the episode
        ({"At": 22, **answer}, [False, None]),
    ]
    assert core("Pilots.Judge", [turn for turn, _ in turns]) == [expected for _, expected in turns]


def test_an_axis_that_never_moves_is_named(core):
    assert core("Pilots.Watch", [[0, 1, 0], [1, 1, 0.001], [0, 1, 0]]) == {
        "first": 1,
        "moved": [True, False, False],
    }
    assert core("Pilots.Watch", [[0, 0], [0.3, 0], [0, 2]])["first"] == -1


@pytest.mark.parametrize("assisted", [True, False])
def test_training_reads_the_person_from_what_the_csharp_sensor_wrote(core, tmp_path, assisted):
    arm = shipped_arm(LANDER) if assisted else Arm("alone")
    episodes = play(CSharpEnv(core, SPEC, 4), LANDER, MISGUIDED, [arm], 4, keep=True)[0].shown
    recording, pilot = as_recording(episodes, SPEC), SPEC.pilot_columns()
    acted, expected = ~recording.last, recording.observations[:, pilot]
    pressed = expected[:, :-2] if assisted else np.nan_to_num(recording.actions)

    # An episode's last observation comes in the step of its last decision.
    steps, into = np.cumsum(acted).tolist(), (recording.steps + acted).tolist()
    moments = [
        at(steps[i], into[i], Input=pressed[i], Alone=not assisted, Last=not acted[i], Readers=2)
        for i in range(len(recording))
    ]
    recording.observations[:, pilot] = [s["sensor"] for s in core("Pilots.Sense", 0, 2, moments)]
    np.testing.assert_array_equal(recording.observations[:, pilot], expected)

    write_demo(tmp_path / "play.demo", recording)
    learned_from = as_demonstrations(load_recordings(tmp_path), SPEC).inputs
    assert torch.equal(learned_from, torch.from_numpy(pressed[acted]))
    overridden = (pressed != recording.actions)[acted].any(1).mean()
    assert overridden > 0.05 if assisted else overridden == 0
