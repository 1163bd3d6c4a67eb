"""The lander, from the side."""

import numpy as np

from steadyhand.scenes import lander
from steadyhand.views.play.canvas import AMBER, BLUE, DIM, FLOOR, GREEN, LIGHT, RED, RULE, Canvas, turned
from steadyhand.views.play.hands import Push
from steadyhand.views.play.renderer import PUSHED, SceneRenderer, strongest

HULL = np.array([(-7, 4), (7, 4), (8, 11), (4, 17), (-4, 17), (-8, 11)]) / 100
LEG = np.array([(5, 5), (10, 0), (12, 0)]) / 100
FLAME = np.array([(-3.5, 4), (3.5, 4), (0, -10)]) / 100
PUFF = np.array([(6, 13), (16, 16), (16, 10)]) / 100
FLAG = np.array([(0, 14), (7, 11), (0, 8)]) / 100


class LanderRenderer(SceneRenderer):
    seconds, middle, span = lander.DT, (0, 0.95), 2 * lander.MAX_X
    task = "Land gently and upright between the flags."
    keys = "Space or Up: engine\nLeft, Right: steer"

    def action(self, push: Push, x: np.ndarray) -> list[float]:
        return [push.trigger > PUSHED or push.y > 0.5, strongest(-push.x)]

    def draw(self, canvas: Canvas, x: np.ndarray, executed: np.ndarray) -> None:
        px, py, vx, vy, angle, _, pad = x
        canvas.box(FLOOR, (0, -0.5), (2, 0.5))
        canvas.line(RULE, [(-2, lander.MAX_Y), (2, lander.MAX_Y)])
        canvas.box(GREEN, (pad, -0.015), (lander.PAD_HALF_WIDTH, 0.015))
        for pole in (pad - lander.PAD_HALF_WIDTH, pad + lander.PAD_HALF_WIDTH):
            canvas.line(DIM, [(pole, 0), (pole, FLAG[0, 1])], 2)
            canvas.polygon(GREEN, np.add(FLAG, (pole, 0)))

        def placed(points: np.ndarray, side: float = 1) -> np.ndarray:
            return np.add(turned(points * (side, 1), angle), (px, max(py, 0)))

        if executed[0]:
            canvas.polygon(AMBER, placed(FLAME))
        if executed[1]:
            canvas.polygon(AMBER, placed(PUFF, 3 - 2 * executed[1]))
        for side in (-1, 1):
            canvas.line(DIM, placed(LEG, side), 2)
        canvas.polygon(LIGHT, placed(HULL))
        canvas.disc(BLUE, placed(np.array([0, 0.11])), 0.028)
        gauges = {
            "drift": (vx, lander.SAFE_VX),
            "sink": (-vy, lander.SAFE_VY),
            "lean": (angle, lander.SAFE_ANGLE),
        }
        for i, (name, (value, safe)) in enumerate(gauges.items()):
            canvas.text(DIM if abs(value) <= safe else RED, (-1.05 + 0.8 * i, -0.14), f"{name} {value:+.2f}")
