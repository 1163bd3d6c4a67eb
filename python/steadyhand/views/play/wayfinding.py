"""The room, from above."""

import numpy as np

from steadyhand.scenes import wayfinding
from steadyhand.views.play.canvas import AMBER, LIGHT, NIGHT, Canvas
from steadyhand.views.play.hands import Push
from steadyhand.views.play.renderer import SceneRenderer

COLOURS = {".": "#6d6554", "g": "#27492f", "~": "#24527f", "f": "#84406b", "#": NIGHT}


class WayfindingRenderer(SceneRenderer):
    seconds, middle, span = wayfinding.DT, (0, 0.2), 2 * wayfinding.HALF_WIDTH + 0.8
    task = "Walk as you like, and be inside the amber ring when the time is up."
    keys = "Arrows: walk"

    def action(self, push: Push, x: np.ndarray) -> list[float]:
        return [push.x, push.y]

    def draw(self, canvas: Canvas, x: np.ndarray, executed: np.ndarray) -> None:
        tile, half = wayfinding.TILE, wayfinding.HALF_WIDTH
        for row, floors in enumerate(wayfinding.ROOM[::-1]):
            for column, floor in enumerate(floors):
                canvas.box(COLOURS[floor], tile * np.add((column, row), 0.5) - half, tile / 2)
        canvas.disc(AMBER, x[-2:], wayfinding.GOAL_RADIUS, 3)
        canvas.disc(LIGHT, x[:2], 0.12)
        canvas.text(LIGHT, (-half, half + 0.35), f"{max(x[2], 0):.1f} s left")
