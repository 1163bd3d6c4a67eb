"""Milliseconds to draw one frame of each scene's window, off screen. At 60 frames a second there are 16.7."""

import os
import time

import typer

from steadyhand.scenes import SCENES, find_scene
from steadyhand.views.play.renderer import find_renderer
from steadyhand.views.play.window import Window

FRAMES = 200


def main() -> None:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    for scene in map(find_scene, SCENES):
        window, began = Window(find_renderer(scene), 1, 0.5, "me.demo"), time.perf_counter()
        for window.x in scene.situation(scene.start(FRAMES, None)).numpy():
            window.frame(until=0)
        print(f"{scene.name:12}{1e3 * (time.perf_counter() - began) / FRAMES:5.1f}")


if __name__ == "__main__":
    typer.run(main)
