"""The quadrotor from above, on a map that turns so that its camera points up."""

import numpy as np

from steadyhand.scenes import quadrotor
from steadyhand.views.play.canvas import AMBER, BLUE, DIM, FLOOR, GREEN, LIGHT, RED, RULE, Canvas, turned
from steadyhand.views.play.hands import Push
from steadyhand.views.play.renderer import SceneRenderer, strongest

CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class QuadrotorRenderer(SceneRenderer):
    seconds, middle, span = quadrotor.DT, (0, 0), 10.2
    task = "Land gently on the green pad, with the amber object between the camera's lines."
    keys = "Arrows: move\nI, K: up, down\nJ, L: turn"

    def action(self, push: Push, x: np.ndarray) -> list[float]:
        return [strongest(push.y, -push.x, push.second_y, -push.second_x)]

    def draw(self, canvas: Canvas, x: np.ndarray, executed: np.ndarray) -> None:
        turn, height, climb = np.pi / 2 - np.arctan2(x[4], x[3]), x[2], x[7]
        place, pad, goal = turned([x[:2], x[:2] + x[9:11], x[11:]], turn)
        canvas.polygon(FLOOR, turned(quadrotor.WALL * CORNERS, turn))
        canvas.disc(GREEN, pad, quadrotor.PAD_RADIUS)
        for thing in turned(quadrotor.Quadrotor.goals, turn):
            canvas.disc(RULE, thing, 0.18)
        canvas.disc(AMBER, goal, 0.22)
        for side in (-1, 1):
            canvas.line(BLUE, [place, place + turned((0, 12), side * np.arccos(quadrotor.IN_VIEW))])
        arm = 0.12 + 0.08 * max(height, 0)
        for corner in CORNERS:
            canvas.line(LIGHT, [place, place + arm * corner], 2)
            canvas.disc(LIGHT, place + arm * corner, 0.6 * arm, 2)
        canvas.text(DIM, (-4.9, -4.3), f"height {max(height, 0):.2f}")
        canvas.text(RED if climb < -quadrotor.SAFE_SINK else DIM, (-4.9, -4.65), f"sink {-climb:+.2f}")
