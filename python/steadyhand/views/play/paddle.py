"""The paddle and the ball, obliquely from the front."""

import numpy as np
from numpy.typing import ArrayLike

from steadyhand.scenes import paddle
from steadyhand.views.play.canvas import AMBER, BLUE, DIM, FLOOR, GREEN, RULE, Canvas
from steadyhand.views.play.hands import Push
from steadyhand.views.play.renderer import SceneRenderer

PROJECTION = np.array([(1, 0), (0, 1), (0.3, 0.35)])
SHARE, STROKE, LEAN = 0.5, 1.0, 0.1  # of the top speed; a height; radians
HOME = paddle.START[0][1]
TURN = np.linspace(0, 2 * np.pi, 24)[:, None]
SQUARE = 3.5 * np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1), (-1, 0, -1)])
UP = np.array([0, 1, 0])


def _flat(points: ArrayLike) -> np.ndarray:
    return np.asarray(points) @ PROJECTION


class PaddleRenderer(SceneRenderer):
    scene: paddle.Paddle
    seconds, middle, span = paddle.DT, (0, 2.6), 9.4
    task = "Keep the ball bouncing through the green frame. The ring shows where it is over the paddle."

    def __init__(self, scene: paddle.Paddle) -> None:
        super().__init__(scene)
        self.tilts = scene.spec.continuous > len(scene.axes)
        self.keys = "Arrows: move" + "\nSpace: strike" * (1 in scene.axes) + "\nI, J, K, L: lean" * self.tilts

    def action(self, push: Push, x: np.ndarray) -> list[float]:
        rise = np.clip((HOME + STROKE * push.trigger - x[1]) / (paddle.DT * paddle.TOP_SPEED), -1, 1)
        move = [SHARE * (push.x, rise, push.y)[axis] for axis in self.scene.axes]
        return move + [LEAN * lean / paddle.FULL_TILT for lean in (push.second_y, push.second_x)] * self.tilts

    def draw(self, canvas: Canvas, x: np.ndarray, executed: np.ndarray) -> None:
        hand, ball = x[:3], x[3:6]
        pitch, roll = paddle.FULL_TILT * executed[-2:] * self.tilts
        across = np.array([np.cos(roll), -np.sin(roll) * np.cos(pitch), -np.sin(roll) * np.sin(pitch)])
        along = np.array([0, -np.sin(pitch), np.cos(pitch)])
        canvas.polygon(FLOOR, _flat(SQUARE + paddle.GROUND * UP))
        canvas.line(GREEN, _flat(SQUARE + paddle.ZONE * UP))
        canvas.line(RULE, _flat([hand, hand + (paddle.GROUND - hand[1]) * UP]), 2)
        canvas.polygon(
            BLUE, _flat(hand + paddle.PADDLE_RADIUS * (np.cos(TURN) * across + np.sin(TURN) * along))
        )
        below = np.array([ball[0], min(hand[1], ball[1]), ball[2]])
        canvas.line(DIM, _flat([ball, below]))
        canvas.line(AMBER, _flat(below + 0.16 * np.hstack([np.cos(TURN), 0 * TURN, np.sin(TURN)])), 2)
        canvas.disc(AMBER, _flat(ball), 1.3 * paddle.BALL_RADIUS)
