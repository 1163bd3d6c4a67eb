"""From controller readings to steering. Axes are Unity's: x right, y up, z forward."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from steadyhand.scenes import find_scene


def turn(axis, degrees):
    """A positive turn about y is to the right, about x is forward, and about z is to the left."""
    half = math.radians(degrees) / 2
    return {"X": 0, "Y": 0, "Z": 0, axis: math.sin(half), "W": math.cos(half)}


def device(stick=(0, 0), at=(0, 0, 0), **others):
    vectors = {"Stick": dict(zip("XY", stick, strict=True)), "Position": dict(zip("XYZ", at, strict=True))}
    return {"Tracked": True, "Rotation": turn("Y", 0), **vectors, **others}


def desk(stick=(0, 0), second=(0, 0), **others):
    return {"Desk": device(stick, SecondStick=dict(zip("XY", second, strict=True)), **others)}


def values(vector):
    return list(vector.values())


@pytest.fixture
def steer(core):
    return lambda *frames, **settings: core("Controls.Map", settings, frames)


@pytest.fixture
def play(core):
    """The actions, and x after each, from a decision a frame."""

    def decide(name, *frames, **settings):
        spec = find_scene(name).spec
        rows = core("Controls.Play", spec.behavior, spec.action_size, settings, frames)
        return np.array([row["Action"] for row in rows]), np.array([row["Values"] for row in rows])

    return decide


def test_dead_zones_hide_drift_and_leave_the_full_range(steer):
    pushes = [0.1, 0.2, 0.201, 0.6, 1, 1.3]
    out = steer(*({"Right": device((-0.6 * p, 0.8 * p), Trigger=p)} for p in pushes), DeadZone=0.2)
    live = np.array([0, 0, 0.00125, 0.5, 1, 1])
    assert [o["Trigger"] for o in out] == approx(live, abs=1e-5)
    assert [values(o["Stick"]) for o in out] == approx(live[:, None] * [-0.6, 0.8], abs=1e-5)


@pytest.mark.parametrize(("hand", "other"), [("Left", "Right"), ("Right", "Left")])
def test_only_the_chosen_hand_steers(steer, hand, other):
    [out] = steer({hand: device((1, 0)), other: device((-1, 0), Trigger=1)}, Hand=hand)
    assert (values(out["Stick"]), out["Trigger"], out["Active"]) == ([1, 0], 0, hand)
    assert values(out["SecondStick"]) == [-1, 0]


def test_either_hand_takes_over_when_the_other_rests(steer):
    rest, push = device(), device((1, 0))
    hands = [(rest, rest), (push, rest), (push, push), (rest, rest), (rest, push)]
    out = steer(*({"Left": left, "Right": right} for left, right in hands))
    assert [o["Active"] for o in out] == ["Right", "Left", "Left", "Left", "Right"]
    assert [o["Stick"]["X"] for o in out] == [0, 1, 1, 0, 1]


def test_a_controller_that_loses_tracking_gives_no_input(steer):
    busy = device((1, 0), (0.2, 0, 0), Trigger=1, Rotation=turn("Z", 20))
    frames = [{}, {"Right": device()}, {"Right": busy}, {"Right": busy | {"Tracked": False}}, {"Right": busy}]
    absent, _, before, lost, found = steer(*frames)
    assert all(any(values(before[name])) for name in ("Stick", "Tilt", "Reach"))
    assert not any(any(values(lost[name])) for name in ("Stick", "Tilt", "Reach"))
    assert (lost["Trigger"], lost["Lost"], absent["Lost"]) == (0, True, False)
    assert found == before


def test_tilt_and_reach_count_from_however_the_hand_was_held(steer):
    poses = [((1, 1, 1), 40), ((1.25, 1, 0.75), 70), ((1, 1.01, 1), 10)]
    rest, forward, back = steer(*({"Right": device(at=p, Rotation=turn("X", d))} for p, d in poses))
    assert values(rest["Tilt"]) + values(rest["Reach"]) == [0] * 5
    assert values(forward["Tilt"]) + values(forward["Reach"]) == approx([0, 1, 1, 0, -1], abs=1e-5)
    assert values(back["Tilt"]) + values(back["Reach"]) == approx([0, -1, 0, 0, 0], abs=1e-5)


def test_right_is_the_persons_right_wherever_they_face(steer):
    head = device(Rotation=turn("Y", 90))  # facing +x, so their right is −z
    moved = device(at=(0, 0, -0.25), Rotation=turn("X", -30))
    _, out = steer({"Head": head, "Right": device()}, {"Head": head, "Right": moved})
    assert values(out["Tilt"]) + values(out["Reach"]) == approx([1, 0, 1, 0, 0], abs=1e-5)


def test_recentring_makes_the_present_pose_neutral(steer):
    away = device(at=(0.2, 0, 0), Rotation=turn("Z", 25))
    frames = [device(), away, away | {"Buttons": "Grip, More"}, away]
    out = steer(*({"Right": frame} for frame in frames))
    assert [o["Tilt"]["X"] < 0 < o["Reach"]["X"] for o in out] == [False, True, False, False]


def test_a_button_counts_once_and_the_grip_changes_its_meaning(steer):
    held = ["Less", "Less", "None", "More", "Grip", "Grip, Less", "Less", "Grip, More"]
    out = steer(*({"Left": device(Buttons=buttons, Tracked=False)} for buttons in held))
    assert [o["Pressed"] for o in out] == [
        "Less",
        "None",
        "None",
        "More",
        "None",
        "Record",
        "None",
        "Recentre",
    ]


@pytest.mark.parametrize(
    ("frame", "action"),
    [
        ({"Desk": device()}, [0, 0]),
        ({"Desk": device((-1, 1))}, [1, 1]),
        ({"Desk": device((1, 0), Trigger=1)}, [1, 2]),
        ({"Right": device((-0.9, 0.3))}, [0, 1]),
        ({"Right": device(Rotation=turn("Z", 20))}, [0, 1]),
        ({"Right": device((1, 0), Rotation=turn("Z", 20))}, [0, 2]),
        ({"Right": device(Rotation=turn("Z", -5), Trigger=0.8)}, [1, 0]),
    ],
)
def test_lander_actions(play, frame, action):
    assert play("lander", {"Right": device()}, frame)[0][1].tolist() == action


@pytest.mark.parametrize(
    ("frame", "action"),
    [
        (desk((0.3, 0.1), (0.1, -0.3)), 0),
        (desk((0, 1)), 1),
        (desk((0.5, -0.8)), 2),
        ({"Right": device((-1, 0))}, 3),
        ({"Right": device((1, 0)), "Left": device((0, 0.6))}, 4),
        ({"Right": device(), "Left": device((0, 1))}, 5),
        (desk(second=(0, -1)), 6),
        (desk((0, 1), (-1, 0)), 7),
        ({"Left": device((1, 0))}, 8),
    ],
)
def test_quadrotor_actions(play, frame, action):
    assert play("quadrotor", frame, Hand="Right")[0].item() == action


@pytest.mark.parametrize(
    ("name", "where"), [("navigation", [0, 1]), ("wayfinding", [0, 1]), ("paddle", [0, 2])]
)
@pytest.mark.parametrize("stick", [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
def test_what_is_steered_goes_the_way_of_the_stick(play, name, where, stick):
    _, x = play(name, desk(), desk(stick), desk())
    assert np.sign(x[2] - x[0])[where].tolist() == list(stick)


def test_the_paddle_is_where_the_hand_is_and_leans_as_it_does(core, play):
    """Even by less than the dead zone, and from however the controller was first held."""
    metres, home = core("Scenes.Describe", "Paddle")["MetresToAUnit"], np.array([0.3, 1.1, 0.4])
    moves = np.array([(0, 0, 0), (0.01, 0.02, -0.005), (0.04, 0.05, 0.03), (0, 0.01, 0.06)])
    frames = [
        {"Right": device(at=home + m, Rotation=turn("X", d))}
        for m, d in zip(moves, (40, 42, 90, 20), strict=True)
    ]
    _, x = play("paddle", *frames)
    assert x[:, :3] == approx(moves / metres + [0, 1, 0], abs=1e-5)
    leans = np.radians([0, 2, 50, -20])
    assert x[:, 12:15] == approx(np.stack([0 * leans, np.cos(leans), np.sin(leans)], 1), abs=1e-5)

    askew = {"X": 0.2, "Y": 0.4, "Z": -0.4, "W": 0.8}
    _, x = play("paddle", {"Right": device()}, {"Right": device(Rotation=askew)})
    assert x[1, 12:15] == approx(Rotation.from_quat(values(askew)).apply([0, 1, 0]), abs=1e-5)


def test_a_hand_that_is_too_fast_gives_the_paddle_its_top_speed(play):
    actions, _ = play(
        "paddle", {"Right": device()}, {"Right": device(at=(0.5, -0.5, 0), Rotation=turn("X", 150))}
    )
    assert actions[1] == approx([1, -1, 0, 1, 0])


def test_at_a_desk_the_trigger_strikes_and_the_second_stick_leans(play):
    _, x = play("paddle", *[desk(second=(1, 0), Trigger=1)] * 20, *[desk(second=(0, -1))] * 20)
    assert x[[19, 39], 1] == approx([2, 1], abs=0.01)
    assert x[[19, 39], 12:15] == approx(np.array([[0.1, 1, 0], [0, 1, -0.1]]), abs=0.01)


def test_the_view_starts_at_the_seat_and_moves_as_the_head_does(core):
    start = device(at=(3, 1.7, -2), Rotation=turn("Y", 90))
    still = core("Controls.Recentred", start, start)
    assert values(still["Offset"]) + values(still["Forward"]) == approx([0, 0, 0, 0, 0, 1], abs=1e-6)
    moved = core("Controls.Recentred", start, device(at=(3.5, 1.5, -2), Rotation=turn("Y", 180)))
    assert values(moved["Offset"]) + values(moved["Forward"]) == approx([0, -0.2, 0.5, 1, 0, 0], abs=1e-6)


def test_recentring_while_looking_down_keeps_the_horizon_level(core):
    ahead = core("Controls.Recentred", device(Rotation=turn("X", 90)), device())
    assert values(ahead["Forward"]) == approx([0, 0, 1], abs=1e-6)
