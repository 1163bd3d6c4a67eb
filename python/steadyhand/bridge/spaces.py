"""Gymnasium's observation and action spaces as sensors and flat rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from steadyhand.core.spec import GOAL, Sensor
from steadyhand.errors import InputError

MASK = "action_mask"  # a key of the observation or of `info`
BUFFER = "buffer"  # in a key, it marks a list of entities, as in Unity's name BufferSensor


class Observations:
    """Each key of a Dict is a sensor, and they sort by name as Unity's do. Any other space is one sensor."""

    def __init__(self, space: spaces.Space) -> None:
        if not space.is_np_flattenable:
            raise InputError(f"The observation space {space} has no fixed size. Use Box, Discrete or Dict.")
        self.parts: dict[str | None, spaces.Space] = {None: space}
        if isinstance(space, spaces.Dict):
            self.parts = {key: space[key] for key in sorted(space.keys(), key=str.casefold)}
        self.space, self.mask = space, self.parts.pop(MASK, None)
        self.images = {key: _Image(part) for key, part in self.parts.items() if _Image.fits(part)}
        self.sensors = tuple(self._sensor(key, part) for key, part in self.parts.items())

    def _sensor(self, key: str | None, space: spaces.Space) -> Sensor:
        size, name = spaces.flatdim(space), (key or "").casefold()
        if key in self.images:
            return Sensor(key or "CameraSensor", self.images[key].shape, name == GOAL.casefold())
        shape = space.shape if isinstance(space, spaces.Box) and len(space.shape) > 1 else (size,)
        is_buffer = len(shape) == 2 and BUFFER in name
        return Sensor(key or f"VectorSensor_size{size}", shape, name == GOAL.casefold(), is_buffer)

    def rows(self, batch: Any, count: int) -> np.ndarray:
        """A batch of `count` observations, or a single one -> [count, D]. Discrete values become one-hot."""
        parts = []
        for key, part in self.parts.items():
            flat = _flat(part, batch if key is None else batch[key], count)
            parts.append(self.images[key].rows(flat) if key in self.images else flat)
        return np.concatenate(parts, 1, dtype=np.float32, casting="unsafe")

    def one(self, row: np.ndarray) -> Any:
        """[D] -> the observation as the environment gave it."""
        values = np.split(row, np.cumsum([sensor.size for sensor in self.sensors])[:-1])
        found = {
            key: spaces.unflatten(part, self.images[key].one(flat) if key in self.images else flat)
            for (key, part), flat in zip(self.parts.items(), values, strict=True)
        }
        return found.get(None, found)


class _Image:
    """A Box as a Unity camera would give it: channels first, with bytes scaled to run from 0 to 1."""

    def __init__(self, box: spaces.Space) -> None:
        self.given = first, middle, last = (1, *(box.shape or ()))[-3:]
        # Of two equal sides neither is the channels. Otherwise the shorter end is.
        self.channels_last = middle != last and (first == middle or last < first)
        self.shape = (last, first, middle) if self.channels_last else self.given
        self.scale = np.float32(255 if _holds_bytes(box) else 1)

    @staticmethod
    def fits(space: spaces.Space) -> bool:
        sides = len(space.shape) if isinstance(space, spaces.Box) else 0
        return sides == 3 or (sides == 2 and _holds_bytes(space))

    def rows(self, flat: np.ndarray) -> np.ndarray:
        """[N, values] in the environment's order and units -> the same in the sensor's."""
        images = flat.reshape(-1, *self.given).transpose(0, 3, 1, 2) if self.channels_last else flat
        return images.reshape(flat.shape) / self.scale

    def one(self, row: np.ndarray) -> np.ndarray:
        """The reverse, of one row."""
        image = row.reshape(self.shape).transpose(1, 2, 0) if self.channels_last else row
        return image if self.scale == 1 else np.rint(image * self.scale)


def _holds_bytes(space: spaces.Space) -> bool:
    return isinstance(space, spaces.Box) and space.dtype == np.uint8 and bool((space.high == 255).all())


def _flat(space: spaces.Space, batch: Any, count: int) -> np.ndarray:
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return np.reshape(batch, (count, -1))
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return np.hstack([_flat(part, batch[key], count) for key, part in _children(space)])
    return np.array(
        [spaces.flatten(space, value) for value in np.reshape(batch, (count, *(space.shape or ())))]
    )


def _children(space: spaces.Dict | spaces.Tuple) -> Iterator[tuple[Any, spaces.Space]]:
    return iter(space.items()) if isinstance(space, spaces.Dict) else enumerate(space)


class Actions:
    """A row holds every Box's values, scaled so that ±1 reaches the bounds, and then every discrete choice.

    Zero stays zero wherever the bounds allow it, since it stands for no input.
    """

    def __init__(self, space: spaces.Space) -> None:
        self.space, leaves = space, list(_leaves(space))
        self.continuous = sum(spaces.flatdim(leaf) for leaf in leaves if isinstance(leaf, spaces.Box))
        self.branches: tuple[int, ...] = ()
        self.places: list[tuple[slice, np.ndarray, np.ndarray]] = []  # columns, origin and scale of each leaf
        sticks = 0
        for leaf in leaves:
            if isinstance(leaf, spaces.Box):
                origin, scale = _box_units(leaf)
                start, sticks = sticks, sticks + len(scale)
            else:
                origin, sizes = _choices(leaf)
                start, scale = self.continuous + len(self.branches), np.ones(len(sizes))
                self.branches += tuple(sizes.tolist())
            self.places.append((slice(start, start + len(scale)), origin, scale))

    def batch(self, rows: np.ndarray) -> Any:
        """[N, A] -> a vector environment's actions."""
        places = iter(self.places)

        def build(space: Any) -> Any:
            if isinstance(space, spaces.Dict):
                return {key: build(part) for key, part in space.items()}
            if isinstance(space, spaces.Tuple):
                return tuple(build(part) for part in space)
            columns, origin, scale = next(places)
            values = (origin + scale * rows[:, columns]).reshape(len(rows), *space.shape)
            if isinstance(space, spaces.Box):
                values = values.clip(space.low, space.high)
            return values.astype(space.dtype)

        return build(self.space)

    def rows(self, actions: Any, count: int) -> np.ndarray:
        """A batch of `count` actions, or a single one, as the environment takes them -> [count, A]."""
        rows = np.zeros((count, self.continuous + len(self.branches)), np.float32)
        for values, (columns, origin, scale) in zip(_values(self.space, actions), self.places, strict=True):
            rows[:, columns] = (np.reshape(values, (count, len(scale))) - origin) / scale
        return rows


def _leaves(space: spaces.Space) -> Iterator[spaces.Space]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for _, part in _children(space):
            yield from _leaves(part)
    else:
        yield space


def _values(space: spaces.Space, action: Any) -> Iterator[Any]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in _children(space):
            yield from _values(part, action[key])
    else:
        yield action


def _box_units(box: spaces.Box) -> tuple[np.ndarray, np.ndarray]:
    low, high = box.low.ravel().astype(float), box.high.ravel().astype(float)
    origin = np.zeros(len(low)).clip(low, high)
    scale = np.maximum(high - origin, origin - low)
    return origin, np.where(np.isfinite(scale) & (scale > 0), scale, 1.0)


def _choices(space: spaces.Space) -> tuple[np.ndarray, np.ndarray]:
    """The first value and the number of values of each branch."""
    if isinstance(space, spaces.Discrete):
        return np.ravel(space.start), np.ravel(space.n)
    if isinstance(space, spaces.MultiDiscrete):
        return space.start.ravel(), space.nvec.ravel()
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(spaces.flatdim(space)), np.full(spaces.flatdim(space), 2)
    raise InputError(
        f"The action space {space} cannot be used. Use Box, Discrete, MultiDiscrete, MultiBinary, or a Tuple "
        "or Dict of them."
    )
