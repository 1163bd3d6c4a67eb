"""The window's side: the task, the input beside the executed action, the slider and the score."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pygame

from steadyhand.core.action_names import Control
from steadyhand.core.spec import CHANGED
from steadyhand.views.play.canvas import AMBER, BLUE, DIM, FLOOR, LIGHT, RED, RULE, write
from steadyhand.views.play.renderer import Renderer

WIDTH, MARGIN, ROW, CELL = 340, 20, 28, 100
MOST_ROWS = 6  # actions that fit above the slider
SLIDER = pygame.Rect(MARGIN, 360, WIDTH - 2 * MARGIN, 28)
HELP = "Page Up, Page Down: assistance\nP: pause     Esc: quit\nA gamepad or the mouse works too."


@dataclass
class Readings:
    pressed: np.ndarray
    executed: np.ndarray
    assistance: float | None  # None when the person plays alone
    recording: str | None
    reward: float = 0.0  # of this episode so far
    verdicts: Counter[str] = field(default_factory=Counter)

    @property
    def tally(self) -> str:
        return ", ".join(f"{verdict.lower()} {n}" for verdict, n in self.verdicts.most_common())


def draw_panel(surface: pygame.Surface, renderer: Renderer, readings: Readings) -> None:
    surface.fill(FLOOR)
    title = renderer.env.spec.behavior
    write(surface, title, 36 if len(title) <= 18 else 24, LIGHT, topleft=(MARGIN, 20))
    write(surface, renderer.task, 22, DIM, SLIDER.width, topleft=(MARGIN, 56))
    _actions(surface, renderer.controls, readings)
    _slider(surface, readings.assistance)
    score = f"Episode {readings.verdicts.total() + 1}     total reward {readings.reward:.1f}"
    write(surface, score, 24, LIGHT, topleft=(MARGIN, 412))
    write(surface, readings.tally.capitalize(), 22, DIM, SLIDER.width, topleft=(MARGIN, 438))
    if readings.recording:
        write(surface, f"Recording {readings.recording}", 22, RED, topleft=(MARGIN, 480))
    bottom = write(surface, HELP, 20, DIM, SLIDER.width, bottomleft=(MARGIN, surface.get_height() - 16)).top
    size = 22 if renderer.keys.count("\n") < 3 else 16
    write(surface, renderer.keys, size, LIGHT, SLIDER.width, bottomleft=(MARGIN, bottom - 10))


def _actions(surface: pygame.Surface, controls: tuple[Control, ...], readings: Readings) -> None:
    lefts = SLIDER.right - 2 * CELL - 10, SLIDER.right - CELL
    for left, title in zip(lefts, ("Your input", "Executed"), strict=True):
        write(surface, title, 22, LIGHT, midtop=(left + CELL / 2, 130))
    rows = list(zip(controls, readings.pressed, readings.executed, strict=True))
    for i, (control, *values) in enumerate(rows[:MOST_ROWS]):
        top, colours = 154 + ROW * i, (BLUE, AMBER if abs(values[1] - values[0]) > CHANGED else BLUE)
        write(surface, control.name, 22, DIM, midleft=(MARGIN, top + ROW / 2 - 2))
        for left, value, colour in zip(lefts, values, colours, strict=True):
            cell = pygame.draw.rect(surface, RULE, (left, top, CELL, ROW - 4), border_radius=4)
            if control.options:
                write(surface, control.options[int(value)], 22, colour, center=cell.center)
            else:
                reach = CELL / 2 * float(np.clip(value, -1, 1))
                surface.fill(colour, (cell.centerx + min(reach, 0) - 1, top + 4, abs(reach) + 2, ROW - 12))


def _slider(surface: pygame.Surface, assistance: float | None) -> None:
    label = "Playing alone, with no model" if assistance is None else f"Assistance {assistance:.0%}"
    write(surface, label, 24, DIM if assistance is None else LIGHT, bottomleft=SLIDER.topleft)
    track = pygame.draw.rect(surface, RULE, SLIDER.inflate(0, -20), border_radius=4)
    if assistance is not None:
        pygame.draw.rect(
            surface, AMBER, (*track.topleft, assistance * track.width, track.height), border_radius=4
        )
        pygame.draw.aacircle(surface, LIGHT, (track.left + assistance * track.width, track.centery), 10)
