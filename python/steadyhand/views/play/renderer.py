"""How a bundled scene is drawn and steered."""

from abc import ABC, abstractmethod
from importlib import import_module

import numpy as np
import pygame
import torch

from steadyhand.scenes.scene import Scene
from steadyhand.views.play.canvas import AMBER, GREEN, RED, Canvas
from steadyhand.views.play.hands import Push

PUSHED = 0.3  # of a stick's travel, past which it counts as a discrete action
VERDICTS = {"Success": GREEN, "Crash": RED, "Missed": AMBER, "Out of time": AMBER}


class Renderer(ABC):
    """x is a situation: the state, then the goal."""

    seconds: float  # a decision
    middle: tuple[float, float]
    span: float
    task: str
    keys: str

    def __init__(self, scene: Scene) -> None:
        self.scene, self.controls = scene, scene.spec.controls

    @abstractmethod
    def action(self, push: Push, x: np.ndarray) -> list[float] | None:
        """None if the scene waits until something is pushed."""

    @abstractmethod
    def draw(self, canvas: Canvas, x: np.ndarray, executed: np.ndarray) -> None: ...

    def paint(self, surface: pygame.Surface, x: np.ndarray, executed: np.ndarray) -> None:
        self.draw(Canvas(surface, self.middle, self.span), x, executed)

    def verdict(self, x: np.ndarray, terminated: bool) -> str:
        success, crash = self.scene.verdict(torch.from_numpy(x))
        return "Success" if success else "Crash" if crash else "Missed" if terminated else "Out of time"


def find_renderer(scene: Scene) -> Renderer:
    family = type(scene).__module__.rpartition(".")[2]
    return getattr(import_module(f"{__package__}.{family}"), f"{family.capitalize()}Renderer")(scene)


def strongest(*axes: float) -> int:
    """0 for none, and else 2i + 1 or 2i + 2 for axis i pushed up or down."""
    i = int(np.abs(axes).argmax())
    return 2 * i + (1 if axes[i] > 0 else 2) if abs(axes[i]) >= PUSHED else 0
