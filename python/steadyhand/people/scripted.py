"""Players that users write in Python."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.people.person import Person

MOST_PLAYERS = 1 << 16  # instances that are kept; far more than play at once


def plays_all_agents(script: Callable[..., Any]) -> bool:
    """Whether it takes the vector environment, and gives a player for all its copies."""
    return "envs" in inspect.signature(script).parameters


class Scripted(Person):
    """A function from an observation to an action, or a class with a new such function for each episode.

    It reads every sensor but the pilot's, in the scene's order. `decode` turns that row into the script's
    observation, and `encode` the script's action into a row. Memory holds the number of the instance.
    """

    def __init__(
        self,
        script: Callable[..., Any],
        spec: Spec,
        decode: Callable[[np.ndarray], Any] | None = None,
        encode: Callable[[Any], np.ndarray] = np.hstack,
    ) -> None:
        self.script, self.spec, self.encode = script, spec.without_pilot(), encode
        self.decode = decode or self._by_sensor
        self.players: dict[int, Any] = {}
        self.numbers = itertools.cycle(range(MOST_PLAYERS))
        self.order = np.argsort(self.spec.situation_columns())

    def _by_sensor(self, row: np.ndarray) -> Any:
        sensors = {sensor.name: row[span].reshape(sensor.shape) for sensor, span in self.spec.spans()}
        return sensors if len(sensors) > 1 else sensors.popitem()[1]

    def memory_size(self, situation_size: int) -> int:
        return 1

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return self.act(x, mask, torch.zeros(len(x), 1), torch.ones(len(x), dtype=torch.bool), generator)[0]

    def act(
        self, x: Tensor, mask: Tensor, memory: Tensor, first: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        numbers = memory[:, 0].long().tolist()
        for row in first.nonzero()[:, 0].tolist():
            numbers[row] = next(self.numbers)
            self.players[numbers[row]] = self.script() if inspect.isclass(self.script) else self.script
        seen = zip(numbers, x.numpy()[:, self.order], strict=True)
        pressed = [self._row(self.players[number](self.decode(row))) for number, row in seen]
        return torch.from_numpy(np.stack(pressed)), torch.tensor(numbers).float()[:, None]

    def _row(self, action: Any) -> np.ndarray:
        try:
            row = np.asarray(self.encode([action]), np.float32).reshape(self.spec.action_size)
        except (ValueError, TypeError, LookupError):
            row = np.full(self.spec.action_size, np.nan)
        keys = row[self.spec.continuous :]
        if not np.isfinite(row).all() or ((keys < 0) | (keys >= self.spec.branches) | (keys % 1 > 0)).any():
            raise InputError(
                f"The scripted player gave {action!r}, but the scene takes {self.spec.describe_actions()}."
            )
        return row


class AtTheControls(Person):
    """Whoever fills the scene's pilot sensor. Give it that sensor's input columns to read."""

    def decide(self, x: Tensor, mask: Tensor, generator: torch.Generator) -> Tensor:
        return x
