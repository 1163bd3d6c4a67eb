"""The window: it shows each step in real time, and gives the person's input."""

import os
import time

import numpy as np
import pygame

from steadyhand.errors import InputError
from steadyhand.views.play import panel
from steadyhand.views.play.canvas import LIGHT, NIGHT, write
from steadyhand.views.play.hands import Hands
from steadyhand.views.play.renderer import PUSHED, VERDICTS, Renderer

SIDE, FRAME = 640, 1 / 60
REST = 0.8  # seconds for which an episode's end and the next one's start are shown
NOTCH = 0.1
BANNER = (SIDE / 2, 56)
SLIDER = panel.SLIDER.move(SIDE, 0)
NOTCHES = {
    (pygame.KEYDOWN, pygame.K_PAGEDOWN): -1,
    (pygame.KEYDOWN, pygame.K_PAGEUP): 1,
    (pygame.KEYDOWN, pygame.K_MINUS): -1,
    (pygame.KEYDOWN, pygame.K_KP_MINUS): -1,
    (pygame.KEYDOWN, pygame.K_EQUALS): 1,
    (pygame.KEYDOWN, pygame.K_PLUS): 1,
    (pygame.KEYDOWN, pygame.K_KP_PLUS): 1,
    (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLER_BUTTON_LEFTSHOULDER): -1,
    (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLER_BUTTON_RIGHTSHOULDER): 1,
}
PAUSES = {(pygame.KEYDOWN, pygame.K_p), (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLER_BUTTON_START)}


class Closed(Exception):
    """The person has finished playing."""


class Window:
    def __init__(
        self, renderer: Renderer, speed: float, assistance: float | None, recording: str | None
    ) -> None:
        self.renderer, self.speed = renderer, speed
        self.screen = _open(f"Steadyhand: {renderer.env.spec.behavior}")
        self.view = self.screen.subsurface(0, 0, SIDE, SIDE)
        self.side = self.screen.subsurface(SIDE, 0, panel.WIDTH, SIDE)
        self.rest = np.zeros(len(renderer.controls))
        self.readings = panel.Readings(self.rest, self.rest, assistance, recording)
        self.hands, self.started, self.paused, self.sliding = Hands(), False, False, False
        self.x: np.ndarray | None = None
        self.due = 0.0  # when the step that was last shown should have ended

    def begin(self, x: np.ndarray) -> None:
        self.x, self.readings.reward = x, 0.0
        self.readings.pressed = self.readings.executed = self.rest
        while not self.started:
            self.frame("Press Space to start")
            self.started = self.hands.read().trigger > PUSHED or bool(self.hands.anchors)
        self._hold("Get ready", LIGHT)
        self.hands.read()

    def ask(self) -> list[float]:
        assert self.x is not None
        while self.paused or (action := self.renderer.action(self.hands.read(), self.x)) is None:
            self.frame("Paused" if self.paused else "")
        return action

    def glide(self, after: np.ndarray, pressed: np.ndarray, executed: np.ndarray, reward: float) -> None:
        """Arrives as the next decision is due, so that the person sees what that decision is recorded on."""
        assert self.x is not None
        before, began, seconds = self.x, time.monotonic(), self.renderer.seconds / self.speed
        self.readings.pressed, self.readings.executed = pressed, executed
        self.due = seconds + (self.due if began - self.due < seconds / 2 else began)
        shown = False
        while (now := time.monotonic()) < self.due or not shown:
            share, shown = min(1.0, (now + FRAME - began) / (self.due - began)), True
            self.x = self.renderer.between(before, after, share)
            self.frame(until=self.due)
        self.x, self.readings.reward = after, self.readings.reward + reward

    def end(self, terminated: bool) -> None:
        assert self.x is not None
        verdict = self.renderer.verdict(self.x, terminated)
        try:
            self._hold(verdict, VERDICTS[verdict])
        finally:
            self.readings.verdicts[verdict] += 1

    def _hold(self, message: str, colour: str) -> None:
        until = time.monotonic() + REST / max(1.0, self.speed)
        while time.monotonic() < until:
            self.frame(message, colour, until)

    def frame(self, message: str = "", colour: str = LIGHT, until: float = np.inf) -> None:
        until = min(until, time.monotonic() + FRAME)
        if self.x is None:
            self.view.fill(NIGHT)
        else:
            self.renderer.paint(self.view, self.x, self.readings.executed)
        if message:  # on a dark band, since a game's own picture may be of any colour
            self.view.fill(NIGHT, write(self.view, message, 48, colour, center=BANNER).inflate(24, 8))
            write(self.view, message, 48, colour, center=BANNER)
        panel.draw_panel(self.side, self.renderer, self.readings)
        pygame.display.flip()
        time.sleep(max(0.0, until - time.monotonic()))
        for event in pygame.event.get():
            self._hear(event)

    def _hear(self, event: pygame.Event) -> None:
        press = event.type, getattr(event, "key", getattr(event, "button", None))
        if event.type == pygame.QUIT or press == (pygame.KEYDOWN, pygame.K_ESCAPE):
            raise Closed
        self.paused ^= press in PAUSES
        if press == (pygame.MOUSEBUTTONDOWN, pygame.BUTTON_LEFT):
            self.sliding = SLIDER.inflate(20, 0).collidepoint(event.pos)
        if self.sliding and hasattr(event, "pos"):
            self._slide((event.pos[0] - SLIDER.left) / SLIDER.width)
            self.sliding = event.type != pygame.MOUSEBUTTONUP
        elif press in NOTCHES:
            self._slide((self.readings.assistance or 0) + NOTCH * NOTCHES[press])
        else:
            self.hands.hear(event)

    def _slide(self, assistance: float) -> None:
        if self.readings.assistance is not None:
            self.readings.assistance = round(min(max(assistance, 0.0), 1.0), 2)


def _open(title: str) -> pygame.Surface:
    try:
        pygame.display.init()
        if pygame.display.get_driver() in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ:
            raise pygame.error("there is no screen")
        pygame.display.set_caption(title)
        return pygame.display.set_mode((SIDE + panel.WIDTH, SIDE))
    except pygame.error as error:
        raise InputError(f"No window could be opened: {error}. Run this on a desktop.") from None
