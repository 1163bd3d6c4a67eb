"""The hovering platform, from above."""

import numpy as np

from steadyhand.scenes import navigation
from steadyhand.views.play.canvas import BLUE, FLOOR, GREEN, LIGHT, RULE, Canvas
from steadyhand.views.play.hands import Push
from steadyhand.views.play.renderer import SceneRenderer, strongest


class NavigationRenderer(SceneRenderer):
    seconds, middle, span = navigation.DT, (0.5, 0.5), 1.1
    task = "Bring the platform's middle onto the green spot. It coasts, and the edge is a crash."
    keys = "Arrows: push"

    def action(self, push: Push, x: np.ndarray) -> list[float]:
        return [strongest(-push.x, -push.y)]

    def draw(self, canvas: Canvas, x: np.ndarray, executed: np.ndarray) -> None:
        canvas.box(FLOOR, self.middle, 0.5)
        for goal in navigation.Navigation.goals:
            canvas.disc(RULE, goal, 0.004)
        canvas.disc(GREEN, x[4:], navigation.GOAL_RADIUS)
        canvas.line(BLUE, [x[:2], x[:2] + 3 * x[2:4]], 2)
        canvas.disc(LIGHT, x[:2], 0.028, 2)
        canvas.disc(LIGHT, x[:2], 0.006)
