"""The same episodes alone and assisted, side by side, as a GIF."""

import io
from collections.abc import Iterator

import numpy as np
import pygame
from PIL import Image

from steadyhand.assist.trial import Episode
from steadyhand.scenes.scene import Scene
from steadyhand.views.play.canvas import LIGHT, RULE, write
from steadyhand.views.play.renderer import VERDICTS, SceneRenderer, find_renderer

SIDE, GAP = 400, 4
LONGEST, REST = 10.0, 0.9  # seconds shown of an episode, and of its end


def animation(scene: Scene, arms: dict[str, list[Episode]]) -> bytes:
    renderer, file = find_renderer(scene), io.BytesIO()
    frames = (
        frame for pair in zip(*arms.values(), strict=True) for frame in _frames(renderer, list(arms), pair)
    )
    next(frames).save(
        file, "GIF", save_all=True, append_images=frames, duration=1000 * renderer.seconds, loop=0
    )
    return file.getvalue()


def _frames(
    renderer: SceneRenderer, titles: list[str], episodes: tuple[Episode, ...]
) -> Iterator[Image.Image]:
    sheet = pygame.Surface(((SIDE + GAP) * len(titles) - GAP, SIDE))
    sheet.fill(RULE)
    steps = max(len(episode.actions) for episode in episodes) + REST / renderer.seconds
    for step in range(int(min(steps, LONGEST / renderer.seconds))):
        for i, (title, episode) in enumerate(zip(titles, episodes, strict=True)):
            view, over = sheet.subsurface((SIDE + GAP) * i, 0, SIDE, SIDE), step >= len(episode.actions)
            x = episode.observations[-1 if over else step, renderer.scene.spec.situation_columns()].numpy()
            renderer.paint(
                view, x, np.zeros(len(renderer.controls)) if over else episode.actions[step].numpy()
            )
            write(view, title.capitalize(), 30, LIGHT, topleft=(12, 10))
            if over:
                verdict = renderer.verdict(x, episode.terminated)
                write(view, verdict, 30, VERDICTS[verdict], topright=(SIDE - 12, 10))
        image = Image.frombytes("RGB", sheet.get_size(), pygame.image.tobytes(sheet, "RGB"))
        yield image.quantize(64, Image.Quantize.FASTOCTREE)
