"""A Gymnasium environment, as it draws itself."""

import numpy as np
import pygame

from steadyhand.bridge.gym import PICTURES, GymEnv, make_vector_env
from steadyhand.errors import InputError
from steadyhand.importing import names_callable
from steadyhand.views.play.canvas import NIGHT
from steadyhand.views.play.hands import Push
from steadyhand.views.play.keymap import Keymap
from steadyhand.views.play.renderer import Renderer

USUAL_FPS = 30


class GymRenderer(Renderer):
    """x is a picture, [height, width, 3]. `keys` is for `Keymap`, and by default the game's `metadata`'s."""

    def __init__(self, name: str, keys: str | None) -> None:
        self.envs = make_vector_env(name, 1, drawn=True)
        if self.envs.num_envs != 1:
            raise InputError(f"{name} has {self.envs.num_envs} copies. Give it a parameter `num_envs`.")
        super().__init__(GymEnv(self.envs, name.rpartition(":")[2] if names_callable(name) else name))
        self.keymap = Keymap(self.controls, keys or self.envs.metadata.get("keys"))
        self.task, self.keys = self.envs.metadata.get("task", ""), str(self.keymap)
        self.seconds = 1 / (self.envs.metadata.get("render_fps") or USUAL_FPS)
        self.env.reset(0)
        self.picture = self._render()

    def _render(self) -> np.ndarray:
        try:
            picture = np.array((self.envs.render() or [None])[0])
        except NotImplementedError:
            picture = np.zeros(0)
        if picture.ndim != 3 or picture.shape[2] not in (3, 4):
            raise InputError(
                f"{self.env.spec.behavior} draws no picture. With render_mode {PICTURES!r}, its `render` "
                "must give an array of height × width × 3."
            )
        return picture[..., :3].astype(np.uint8)

    def moment(self, observation: np.ndarray, ended: bool) -> np.ndarray:
        """An episode that has ended may have been restarted already, so its last picture stays up."""
        self.picture = self.picture if ended else self._render()
        return self.picture

    def action(self, push: Push, x: np.ndarray) -> list[float] | None:
        return self.keymap.action(push)

    def paint(self, surface: pygame.Surface, x: np.ndarray, executed: np.ndarray) -> None:
        image = pygame.image.frombytes(x.tobytes(), x.shape[1::-1], "RGB")
        place = image.get_rect().fit(surface.get_rect())
        surface.fill(NIGHT)
        surface.blit(pygame.transform.smoothscale(image, place.size), place)

    def verdict(self, x: np.ndarray, terminated: bool) -> str:
        return "Ended" if terminated else "Out of time"
