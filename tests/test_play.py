"""The play window: on a virtual X screen with real key presses, and off screen with SDL's events."""

import ctypes
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pygame
import pytest
import torch
from helpers import cli, finish, start, wait_for, write_config
from PIL import Image, ImageGrab

from steadyhand.bridge.demo import read_demo
from steadyhand.bridge.wire import free_port
from steadyhand.errors import InputError
from steadyhand.scenes import SCENES, find_scene
from steadyhand.views.play.canvas import AMBER, GREEN
from steadyhand.views.play.hands import Hands, Push
from steadyhand.views.play.window import SLIDER, Window

MODEL = Path(__file__).parents[1] / "unity/com.steadyhand.assist/Samples~/Lander/Lander.onnx"


@pytest.fixture
def screen(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "980x640x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


@pytest.fixture
def off_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    yield
    pygame.display.quit()


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)


def showing(colour):
    """How many pixels of the screen have it."""
    return (
        (np.asarray(ImageGrab.grab(xdisplay=os.environ["DISPLAY"])) == pygame.Color(colour)[:3]).all(-1).sum()
    )


def begin(process):
    wait_for(lambda: showing(GREEN), process)
    xdotool("mousemove", 300, 300, "key", "space")


def test_real_keys_and_mouse_steer_and_a_killed_window_loses_nothing(screen, tmp_path):
    demo = tmp_path / "me.demo"
    process = start(
        "steadyhand", "play", "lander", "--model", MODEL, "--record", demo, "--seed=1", "--speed=2"
    )
    begin(process)
    wait_for(demo.exists, process)

    def until(pressed, assistance):
        def seen():
            recording = read_demo(demo)
            return (recording.inputs()[-2:-1] == pressed).all() and recording.assistance[-1] == np.float32(
                assistance
            )

        wait_for(lambda: len(read_demo(demo)) > 1 and seen(), process)

    until([0, 0], 0.5)
    assert showing(AMBER) > 500  # the slider
    xdotool("key", "equal", "keydown", "space", "keydown", "Left")
    until([1, 1], 0.6)
    xdotool("keyup", "space", "keyup", "Left", "mousedown", 1, "mousemove", 400, 300)
    until([0, 2], 0.6)
    wait_for(lambda: (np.abs((so_far := read_demo(demo)).actions - so_far.inputs()) > 0).any(), process)
    xdotool("mouseup", 1, "mousemove", *SLIDER.center, "mousedown", 1, "mousemove", 0, 0, "mouseup", 1)
    until([0, 0], 0)
    wait_for(lambda: read_demo(demo).done.any(), process)
    before = len(read_demo(demo))
    process.kill()
    process.communicate()

    recording, scene = read_demo(demo), find_scene("lander")
    acted, x = ~recording.last, torch.from_numpy(recording.observations[:, scene.spec.situation_columns()])
    assert len(recording) >= before
    after, rewards, _ = scene.step(x[acted], torch.from_numpy(recording.actions[acted]), torch.ones(4))
    np.testing.assert_allclose(after, x[~recording.first], atol=1e-5)
    np.testing.assert_allclose(rewards, recording.rewards[~recording.first], atol=1e-3)
    changed = (recording.actions != recording.inputs()).any(1)
    assert changed[acted & (recording.assistance > 0)].any()
    assert not changed[acted & (recording.assistance == 0)].any()


def test_a_trainer_hears_the_keys_and_ends_well_when_the_window_closes(screen, tmp_path):
    demo, port = tmp_path / "live.demo", free_port()
    config = write_config(tmp_path, {"Navigation": {"trainer_type": "split_ppo"}})
    process = start(
        "steadyhand", "play", "navigation", "--connect", "--port", port, "--record", demo, "--speed=4"
    )
    trainer = start("steadyhand", "train", config, "--run-id=run", "--port", port)
    begin(process)
    xdotool("keydown", "Up")
    wait_for(lambda: demo.exists() and (read_demo(demo).inputs() == 4).sum() > 10, process)
    xdotool("keyup", "Up", "key", "Escape")
    assert "Recorded" in finish(process) and "Continue with --resume" in finish(trainer)
    recording = read_demo(demo)
    assert (recording.actions != recording.inputs())[~recording.last].any()  # the trainer's are executed


@pytest.mark.parametrize("name", SCENES)
def test_every_scene_moves_right_when_right_is_held(off_screen, tmp_path, monkeypatch, name):
    frame, deadline = Window.frame, time.monotonic() + 60

    def pressing(window, *arguments, **others):
        for key in (pygame.K_SPACE, pygame.K_RIGHT):
            pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key))
        if time.monotonic() > deadline or (demo.exists() and len(read_demo(demo)) > 8):
            pygame.event.post(pygame.Event(pygame.QUIT))
        frame(window, *arguments, **others)

    demo, scene = tmp_path / "me.demo", find_scene(name)
    monkeypatch.setattr(Window, "frame", pressing)
    cli("play", name, "--record", demo, "--speed=10", "--seed=3")
    recording = read_demo(demo)
    x = torch.from_numpy(recording.observations[recording.episodes == 0][:, scene.spec.situation_columns()])
    moved = {
        "lander": lambda: x[0, 5] - x[-1, 5],  # it spins clockwise
        "quadrotor": lambda: x[-1, 5] * x[0, 4] - x[-1, 6] * x[0, 3],
    }.get(name, lambda: x[-1, 0] - x[0, 0])()
    assert moved > 0.01 and (recording.assistance == -1).all()


def test_a_gamepad_is_read_through_sdl_and_taps_are_not_lost(off_screen, monkeypatch):
    monkeypatch.setenv("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
    libraries = list(Path(pygame.__file__).parents[1].glob("pygame_ce.libs/libSDL2-2*"))
    if not libraries:
        pytest.skip("pygame's own SDL was not found")
    pygame.display.init()
    hands, sdl = Hands(), ctypes.CDLL(str(libraries[0]))

    def read():
        for event in [*pygame.event.get(), *pygame.event.get()]:
            hands.hear(event)
        return hands.read()

    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    index = sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)
    pad = ctypes.c_void_p(sdl.SDL_JoystickOpen(index))
    assert read()[:4] == (0, 0, 0, 0)
    for axis, value in {0: -32767, 1: 2000, 3: -32767, 5: 32767}.items():
        sdl.SDL_JoystickSetVirtualAxis(pad, axis, ctypes.c_int16(value))
    assert read() == Push(-1, 0, 0, 1, 1)
    sdl.SDL_JoystickDetachVirtual(index)
    assert not any(read())
    for kind in (pygame.KEYDOWN, pygame.KEYUP):
        pygame.event.post(pygame.Event(kind, key=pygame.K_w))
    assert (read().y, read().y) == (1, 0)


def test_nothing_is_replaced_and_no_screen_is_an_error(off_screen, tmp_path, monkeypatch):
    (demo := tmp_path / "me.demo").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        cli("play", "lander", "--record", demo)
    with pytest.raises(InputError, match="Use a model of that scene"):
        cli("play", "paddle", "--model", MODEL)
    monkeypatch.setenv("SDL_VIDEODRIVER", "no such driver")
    with pytest.raises(InputError, match="No window"):
        cli("play", "lander", "--record", demo, "--force")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_evaluate_animates_both_ways(tmp_path):
    cli(
        "evaluate", MODEL, "--scene=lander", "--person=misguided", "--episodes=3", "--gif", tmp_path / "a.gif"
    )
    with Image.open(tmp_path / "a.gif") as gif:
        gif.seek(gif.n_frames - 1)
        left, right = (
            np.asarray(gif.convert("RGB")).astype(int)[:40, [range(250, 400), range(654, 804)]].swapaxes(0, 1)
        )
    assert (left[..., 0] - left[..., 1]).max() > 50 and (
        right[..., 1] - right[..., 0]
    ).max() > 50  # the verdicts
