"""How a game is drawn and steered in the window."""

from abc import ABC, abstractmethod
from importlib import import_module

import numpy as np
import pygame
import torch

from steadyhand.core.steps import VectorEnv
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.views.play.canvas import AMBER, GREEN, LIGHT, RED, Canvas
from steadyhand.views.play.hands import Push

PUSHED = 0.3  # of a stick's travel, past which it counts as a discrete action
VERDICTS = {"Success": GREEN, "Crash": RED, "Missed": AMBER, "Out of time": AMBER, "Ended": LIGHT}


class Renderer(ABC):
    """`env` is the game, with one agent. x is whatever a moment of it is drawn from."""

    seconds: float  # a decision
    task: str
    keys: str

    def __init__(self, env: VectorEnv) -> None:
        self.env, self.controls = env, env.spec.controls

    @abstractmethod
    def moment(self, observation: np.ndarray, ended: bool) -> np.ndarray:
        """The x of the game's latest observation, or of the last one of an episode that has just `ended`."""

    def between(self, before: np.ndarray, after: np.ndarray, share: float) -> np.ndarray:
        """What to show when this share of a step has passed."""
        return after

    @abstractmethod
    def action(self, push: Push, x: np.ndarray) -> list[float] | None:
        """None if the game waits until something is pushed."""

    @abstractmethod
    def paint(self, surface: pygame.Surface, x: np.ndarray, executed: np.ndarray) -> None: ...

    @abstractmethod
    def verdict(self, x: np.ndarray, terminated: bool) -> str:
        """One of VERDICTS."""


class SceneRenderer(Renderer):
    """A bundled scene. x is a situation: the state, then the goal."""

    middle: tuple[float, float]
    span: float

    def __init__(self, scene: Scene) -> None:
        super().__init__(Simulation(scene, 1))
        self.scene = scene

    @abstractmethod
    def draw(self, canvas: Canvas, x: np.ndarray, executed: np.ndarray) -> None: ...

    def moment(self, observation: np.ndarray, ended: bool) -> np.ndarray:
        return observation[self.scene.spec.situation_columns()]

    def between(self, before: np.ndarray, after: np.ndarray, share: float) -> np.ndarray:
        return before + (after - before) * share

    def paint(self, surface: pygame.Surface, x: np.ndarray, executed: np.ndarray) -> None:
        self.draw(Canvas(surface, self.middle, self.span), x, executed)

    def verdict(self, x: np.ndarray, terminated: bool) -> str:
        success, crash = self.scene.verdict(torch.from_numpy(x))
        return "Success" if success else "Crash" if crash else "Missed" if terminated else "Out of time"


def find_renderer(scene: Scene) -> SceneRenderer:
    family = type(scene).__module__.rpartition(".")[2]
    return getattr(import_module(f"{__package__}.{family}"), f"{family.capitalize()}Renderer")(scene)


def strongest(*axes: float) -> int:
    """0 for none, and else 2i + 1 or 2i + 2 for axis i pushed up or down."""
    i = int(np.abs(axes).argmax())
    return 2 * i + (1 if axes[i] > 0 else 2) if abs(axes[i]) >= PUSHED else 0
