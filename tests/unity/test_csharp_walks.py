"""What the Wayfinding sample adds to its rules: a walker who follows the head, and the ghosts' heat."""

import base64

import numpy as np
from csharp_env import play

from steadyhand.assist.trial import Arm
from steadyhand.scenes import find_scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.scenes.wayfinding import DT, HALF_WIDTH, SPEED

ROOM = find_scene("wayfinding")


def test_the_recorded_path_is_the_heads(core):
    [score] = play(Simulation(ROOM, 4), ROOM, "expert", [Arm("alone")], 4, keep=True)
    for episode in score.shown:
        walk = episode.observations[:, ROOM.spec.situation_columns()]
        np.testing.assert_allclose(core("Walks.Follow", walk[0], walk[1:, :2]), walk[1:, :2], atol=1e-6)


def test_a_head_that_is_too_fast_is_caught_up_with(core):
    path = np.array(core("Walks.Follow", [-2, 0.25], [[-1, 0.25]] * 4))
    np.testing.assert_allclose(path[:, 0], np.minimum(-2 + DT * SPEED * np.arange(1, 5), -1), atol=1e-6)


def opacity(core, spots, wait=0):
    pixels = np.frombuffer(base64.b64decode(core("Walks.Heat", spots, wait)), np.uint8)
    side = int((len(pixels) / 4) ** 0.5)
    return pixels.reshape(side, side, 4)[..., 3].astype(float)


def test_heat_lies_where_the_ghosts_were(core):
    """A texture's rows run from south to north."""
    shown = opacity(core, [[2, -1]])
    middles = HALF_WIDTH * ((2 * np.arange(len(shown)) + 1) / len(shown) - 1)
    centre = np.array([shown.sum(0) @ middles, shown.sum(1) @ middles]) / shown.sum()
    np.testing.assert_allclose(centre, [2, -1], atol=0.01)
    assert opacity(core, [[-3, -3], [3, 3]])[[0, -1], [0, -1]].all()
    assert not opacity(core, [[-9, 0], [0, 9]]).any()


def test_heat_builds_up_and_fades(core):
    few, many, later = (opacity(core, [[0, 0]] * n, wait).max() for n, wait in ((1, 0), (8, 0), (8, 30)))
    assert 0 < later < few < many
