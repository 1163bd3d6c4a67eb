"""`play --gym`: keys become a game's own actions, and its picture, recording and model reach the window."""

import time

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium import spaces
from helpers import cli
from planted import Planted

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.export import export
from steadyhand.bridge.gym import GymEnv, make_vector_env
from steadyhand.core.action_names import name_controls
from steadyhand.errors import InputError
from steadyhand.views.play.hands import Push
from steadyhand.views.play.keymap import Keymap
from steadyhand.views.play.window import SIDE, Window

RED = (200, 30, 30)


class Plane(gymnasium.Env):
    """A point that two sticks move, for five decisions. It is drawn as a wide red picture."""

    observation_space, action_space = spaces.Box(-20, 20, (2,)), spaces.Box(-2, 2, (2,))

    def __init__(self, render_mode=None):
        self.render_mode, self.metadata = render_mode, {"render_fps": 100}

    def reset(self, *, seed=None, options=None):
        self.x, self.steps = np.zeros(2, np.float32), 0
        return self.x, {}

    def step(self, action):
        self.x, self.steps = self.x + action, self.steps + 1
        return self.x, 1.0, self.steps == 5, False, {}

    def render(self):
        return np.full((10, 20, 3), RED, np.uint8) if self.render_mode == "rgb_array" else None


def blind():
    return Plane()


def restarting_a_step_later(num_envs):
    return gymnasium.vector.SyncVectorEnv([lambda: Plane("rgb_array")] * num_envs)


@pytest.fixture
def holding(monkeypatch):
    """Keys to hold down in a window off screen. Gives the colours at the view's middle and its bottom."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    frame, deadline, keys, colours = Window.frame, time.monotonic() + 120, [pygame.K_SPACE], []

    def pressing(window, *arguments, **others):
        assert time.monotonic() < deadline
        for key in keys:
            pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key))
        frame(window, *arguments, **others)
        colours[:] = (window.view.get_at((SIDE // 2, y))[:3] for y in (SIDE // 2, SIDE - 1))

    monkeypatch.setattr(Window, "frame", pressing)
    yield lambda *more: keys.extend(more) or colours
    pygame.display.quit()


@pytest.mark.parametrize("game", ["Plane", "restarting_a_step_later"])
def test_keys_steer_a_game_that_is_drawn_whole_and_recorded(holding, tmp_path, game):
    colours, demo = holding(pygame.K_LEFT, pygame.K_UP), tmp_path / "me.demo"
    said = cli("play", "--gym", f"{__name__}:{game}", "--record", demo, "--episodes=2", "--speed=10")
    recording = read_demo(demo)
    assert "Played 2 episodes" in said and recording.terminated.nonzero()[0].tolist() == [5, 11]
    assert recording.observations[11, :2].tolist() == [-10, 10] and recording.rewards.sum() == 10
    assert colours[0] == pytest.approx(RED, abs=3) and colours[1] != pytest.approx(RED, abs=3)


def test_a_model_changes_what_is_executed_and_the_input_is_kept(holding, tmp_path):
    name, demo, model = f"{__name__}:Plane", tmp_path / "me.demo", tmp_path / "half.onnx"
    spec = GymEnv(make_vector_env(name, 1), "Plane").spec
    halving = Planted(lambda x, first, second, assistance: (first * assistance, second))
    model.write_bytes(export(halving, spec, np.zeros((2, 2, spec.observation_size), np.float32)))
    holding(pygame.K_LEFT)
    flags = "--keys=right/left,none/space", "--record", demo, "--episodes=1", "--speed=10"
    cli("play", "--gym", name, "--model", model, *flags)
    recording = read_demo(demo)
    assert (recording.inputs()[:-1] == [1, 1]).all() and (recording.actions[:-1] == [0.5, 1]).all()
    with pytest.raises(InputError, match="Use a model of that scene"):
        cli("play", "--gym", "CartPole-v1", "--model", model)


@pytest.mark.parametrize(
    ("continuous", "branches", "keys", "push", "action"),
    [
        (0, [3, 3], None, {"x": 1, "y": 1}, [2, 1]),
        (0, [4], None, {"y": 1}, [2]),
        (0, [4], None, {"y": 0.1}, [0]),
        (1, [2], None, {"x": -0.4, "trigger": 1}, [-0.4, 1]),
        (7, [20], None, {"trigger": 1}, [0, 0, 0, 0, 1, 0, 0, 0]),
        (0, [3], "Left / none / Right", {}, [1]),
        (0, [2], "left/right", {}, None),
        (0, [4], "none/up/left/up+left", {"x": -0.5, "y": 1}, [3]),
    ],
)
def test_what_a_push_means(continuous, branches, keys, push, action):
    keymap = Keymap(name_controls(continuous, branches), keys)
    assert keymap.action(Push(0, 0, 0, 0, 0)._replace(**push)) == action


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either --gym or a scene"),
        (["lander", "--keys=left/right"], "goes with --gym"),
        ([f"--gym={__name__}:blind"], "draws no picture"),
        ([f"--gym={__name__}:Plane", "--keys=left/right"], "form left/right,down/up"),
        ([f"--gym={__name__}:Plane", "--keys=left/right,q/e"], "names 'e'"),
    ],
)
def test_what_cannot_be_played_says_why(arguments, cause):
    with pytest.raises(InputError, match=cause):
        cli("play", *arguments)
