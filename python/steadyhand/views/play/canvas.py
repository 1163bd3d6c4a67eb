"""Drawing in a scene's own units."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
import numpy as np
import pygame
from numpy.typing import ArrayLike

NIGHT, FLOOR, RULE, DIM, LIGHT = "#10151f", "#232c3b", "#3b475c", "#93a0b5", "#eef2f7"
BLUE, GREEN, AMBER, RED = "#5aa7f5", "#45c98a", "#ffb63d", "#f4695a"


@cache
def _font(size: int) -> pygame.Font:
    pygame.font.init()
    return pygame.Font(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), round(0.68 * size))


@lru_cache(256)
def _rendered(words: str, size: int, colour: str, width: int) -> pygame.Surface:
    return _font(size).render(words, True, colour, wraplength=width)


def write(
    surface: pygame.Surface, words: str, size: int, colour: str, width: int = 0, **anchor: Sequence[float]
) -> pygame.Rect:
    """At pixels, such as topleft=(8, 8), and wrapped at `width` if given."""
    image = _rendered(words, size, colour, width)
    return surface.blit(image, image.get_rect(**anchor))


class Canvas:
    """A square of the scene, with y upward. Line widths are pixels."""

    def __init__(self, surface: pygame.Surface, middle: tuple[float, float], span: float) -> None:
        self.surface, self.middle, self.scale = surface, middle, surface.get_width() / span
        surface.fill(NIGHT)

    def pixels(self, points: ArrayLike) -> list:
        return (
            np.subtract(points, self.middle) * (self.scale, -self.scale) + self.surface.get_rect().center
        ).tolist()

    def polygon(self, colour: str, points: ArrayLike) -> None:
        pygame.draw.polygon(self.surface, colour, self.pixels(points))
        pygame.draw.aalines(self.surface, colour, True, self.pixels(points))

    def box(self, colour: str, middle: ArrayLike, half: ArrayLike) -> None:
        self.polygon(colour, np.add(middle, np.multiply(half, [(-1, -1), (1, -1), (1, 1), (-1, 1)])))

    def line(self, colour: str, points: ArrayLike, width: int = 1) -> None:
        if width == 1:
            pygame.draw.aalines(self.surface, colour, False, self.pixels(points))
        else:
            pygame.draw.lines(self.surface, colour, False, self.pixels(points), width)

    def disc(self, colour: str, middle: ArrayLike, radius: float, ring: int = 0) -> None:
        pygame.draw.aacircle(self.surface, colour, self.pixels(middle), radius * self.scale, ring)

    def text(self, colour: str, corner: ArrayLike, words: str) -> None:
        write(
            self.surface, words, max(18, self.surface.get_width() // 28), colour, topleft=self.pixels(corner)
        )


def turned(points: ArrayLike, angle: float) -> np.ndarray:
    """Anticlockwise about the origin. [..., 2]."""
    return np.asarray(points) @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
