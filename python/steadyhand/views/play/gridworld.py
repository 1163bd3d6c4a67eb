"""The grid world, which waits for each step."""

from itertools import product

import numpy as np

from steadyhand.scenes.gridworld import SIDE
from steadyhand.views.play.canvas import FLOOR, GREEN, LIGHT, Canvas
from steadyhand.views.play.hands import Push
from steadyhand.views.play.renderer import SceneRenderer, strongest


class GridworldRenderer(SceneRenderer):
    seconds, middle, span = 0.25, ((SIDE - 1) / 2,) * 2, SIDE + 2
    task = "Walk to the green cell without leaving the grid."
    keys = "Arrows: step"

    def action(self, push: Push, x: np.ndarray) -> list[float] | None:
        return [way - 1] if (way := strongest(-push.x, -push.y)) else None

    def draw(self, canvas: Canvas, x: np.ndarray, executed: np.ndarray) -> None:
        for cell in product(range(SIDE), repeat=2):
            canvas.box(FLOOR, cell, 0.47)
        canvas.box(GREEN, x[2:], 0.47)
        canvas.disc(LIGHT, x[:2], 0.3)
