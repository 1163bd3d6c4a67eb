"""Keyboard, gamepads and mouse, as two sticks and a trigger. The keys are those of the Unity samples."""

from typing import NamedTuple

import numpy as np
import pygame
from pygame._sdl2 import controller

DEAD_ZONE, FULL_DRAG, FULL_AXIS = 0.15, 80, 32767  # a share of the travel; pixels; SDL's unit
X, Y, SECOND_X, SECOND_Y, TRIGGER = range(5)
KEYS = {
    **dict.fromkeys((pygame.K_RIGHT, pygame.K_d), (X, 1)),
    **dict.fromkeys((pygame.K_LEFT, pygame.K_a), (X, -1)),
    **dict.fromkeys((pygame.K_UP, pygame.K_w), (Y, 1)),
    **dict.fromkeys((pygame.K_DOWN, pygame.K_s), (Y, -1)),
    pygame.K_l: (SECOND_X, 1),
    pygame.K_j: (SECOND_X, -1),
    pygame.K_i: (SECOND_Y, 1),
    pygame.K_k: (SECOND_Y, -1),
    pygame.K_SPACE: (TRIGGER, 1),
}
AXES = {
    pygame.CONTROLLER_AXIS_LEFTX: (X, 1),
    pygame.CONTROLLER_AXIS_LEFTY: (Y, -1),
    pygame.CONTROLLER_AXIS_RIGHTX: (SECOND_X, 1),
    pygame.CONTROLLER_AXIS_RIGHTY: (SECOND_Y, -1),
    pygame.CONTROLLER_AXIS_TRIGGERRIGHT: (TRIGGER, 1),
}
BUTTONS = {
    pygame.CONTROLLER_BUTTON_A: (TRIGGER, 1),
    pygame.CONTROLLER_BUTTON_DPAD_RIGHT: (X, 1),
    pygame.CONTROLLER_BUTTON_DPAD_LEFT: (X, -1),
    pygame.CONTROLLER_BUTTON_DPAD_UP: (Y, 1),
    pygame.CONTROLLER_BUTTON_DPAD_DOWN: (Y, -1),
}
DRAGS = {pygame.BUTTON_LEFT: (X, Y), pygame.BUTTON_RIGHT: (SECOND_X, SECOND_Y)}


class Push(NamedTuple):
    """Each from −1 to 1, with right and up positive."""

    x: float
    y: float
    second_x: float
    second_y: float
    trigger: float


class Hands:
    """A tap between two readings counts in the second."""

    def __init__(self) -> None:
        controller.init()
        self.pads: list[controller.Controller] = []  # only an open one sends events
        self.held: dict[tuple, tuple[int, float]] = {}  # by device and control: an axis of Push, and how far
        self.tapped: dict[tuple, tuple[int, float]] = {}
        self.anchors: dict[int, tuple[int, int]] = {}  # where each mouse button went down

    def hear(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.KEYDOWN | pygame.KEYUP if event.key in KEYS:
                self._press(("keys", event.key), KEYS[event.key], event.type == pygame.KEYDOWN)
            case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP if event.button in BUTTONS:
                down = event.type == pygame.CONTROLLERBUTTONDOWN
                self._press((event.instance_id, "button", event.button), BUTTONS[event.button], down)
            case pygame.CONTROLLERAXISMOTION if event.axis in AXES:
                axis, sign = AXES[event.axis]
                self.held[event.instance_id, "axis", axis] = axis, _live(sign * event.value / FULL_AXIS)
            case pygame.CONTROLLERDEVICEADDED:
                self.pads.append(controller.Controller(event.device_index))
            case pygame.CONTROLLERDEVICEREMOVED:
                self._release(event.instance_id)
            case pygame.MOUSEBUTTONDOWN if event.button in DRAGS:
                self.anchors[event.button] = event.pos
                self._press((f"mouse {event.button}",), (TRIGGER, 1), event.button == pygame.BUTTON_RIGHT)
            case pygame.MOUSEBUTTONUP if event.button in self.anchors:
                del self.anchors[event.button]
                self._release(f"mouse {event.button}")
            case pygame.MOUSEMOTION:
                for button, (x, y) in self.anchors.items():
                    for axis, pixels in zip(DRAGS[button], (event.pos[0] - x, y - event.pos[1]), strict=True):
                        self.held[f"mouse {button}", axis] = axis, _live(pixels / FULL_DRAG)

    def _press(self, control: tuple, effect: tuple[int, float], down: bool) -> None:
        if down:
            self.held[control] = self.tapped[control] = effect
        else:
            self.held.pop(control, None)

    def _release(self, device: object) -> None:
        self.held = {control: effect for control, effect in self.held.items() if control[0] != device}

    def read(self) -> Push:
        """A key that was let go does not cancel the opposite one that took its place."""
        held, tapped = np.zeros((2, len(Push._fields)))
        for total, controls in ((held, self.held), (tapped, self.tapped)):
            for axis, amount in controls.values():
                total[axis] += amount
        self.tapped.clear()
        return Push(*np.where(held != 0, held, tapped).clip(-1, 1).tolist())


def _live(travel: float) -> float:
    """Zero inside the dead zone, then rising without a jump."""
    return float(np.sign(travel) * np.clip((abs(travel) - DEAD_ZONE) / (1 - DEAD_ZONE), 0, 1))
