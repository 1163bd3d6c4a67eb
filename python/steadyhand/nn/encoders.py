"""Image and buffer sensors as a few features each, taken from where they lie in a flat row."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from steadyhand.core.spec import Sensor
from steadyhand.nn.normalizer import Normalizer

Layout = Sequence[tuple[Sensor, slice]]  # a row's image and buffer sensors, as `Spec.structured` gives them

FEATURES = 64  # of each sensor
CHANNELS = {"simple": 16, "nature_cnn": 32, "resnet": 32, "match3": 32}  # at first, by vis_encode_type
PATCH, CAMERA_SIDE = 4, 48  # an image of at least this size is first read in patches
FINAL_SIDE = 6  # the sides are halved until they are no longer than this
ENTITY_UNITS = 64


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class ImageEncoder(nn.Module):
    """Strided convolutions, then a dense layer.  [N, channels × height × width] -> [N, FEATURES].

    `match3` first reads every cell at full size, `resnet` adds a residual layer at each size, and
    `fully_connected` has no convolutions.
    """

    def __init__(self, shape: Sequence[int], vis_encode_type: str) -> None:
        super().__init__()
        self.shape, self.convolutions = tuple(shape), nn.Sequential()
        channels, *sides = shape
        plan = _convolutions(sides, vis_encode_type) if vis_encode_type in CHANNELS else []
        for depth, (kernel, stride) in enumerate(plan, 1):
            width = CHANNELS[vis_encode_type] * (2 if depth == len(plan) else 1)
            rows, columns = ((-side % PATCH + 1) // 2 if kernel == PATCH else 1 for side in sides)
            self.convolutions.append(nn.Conv2d(channels, width, kernel, stride, (rows, columns)))
            self.convolutions.append(nn.ReLU(inplace=True))
            if vis_encode_type == "resnet":
                self.convolutions.append(Residual(nn.Conv2d(width, width, 3, padding=1), nn.ReLU()))
            channels, sides = width, [-(-side // stride) for side in sides]
        self.dense = nn.Linear(channels * sides[0] * sides[1], FEATURES)
        _initialize(self)
        for weight in self.convolutions.parameters():
            if weight.ndim == 4:  # a quarter faster on the CPU
                weight.data = weight.data.contiguous(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        return self.dense(self.convolutions(x.reshape(-1, *self.shape)).flatten(1))


def _convolutions(sides: Sequence[int], vis_encode_type: str) -> list[tuple[int, int]]:
    """Each one's kernel size and stride."""
    plan, side = [], max(sides)
    if vis_encode_type == "match3" or side <= FINAL_SIDE:
        plan.append((3, 1))
    elif min(sides) >= CAMERA_SIDE:
        plan, side = [(PATCH, PATCH)], -(-side // PATCH)
    while side > FINAL_SIDE:
        plan, side = [*plan, (3, 2)], -(-side // 2)
    return plan


class BufferEncoder(nn.Module):
    """The same layers read each entity, and are pooled over those present (Zaheer et al., 2017).

    So neither the order of the rows nor the padding matters.  [N, entities × values] -> [N, FEATURES].
    """

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__()
        self.shape = tuple(shape)
        self.entity = nn.Sequential(
            nn.Linear(shape[1], ENTITY_UNITS), nn.ReLU(), nn.Linear(ENTITY_UNITS, ENTITY_UNITS), nn.ReLU()
        )
        self.dense = nn.Linear(2 * ENTITY_UNITS, FEATURES)
        _initialize(self)

    def forward(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, *self.shape)
        present = (rows.detach().abs().amax(2, keepdim=True) > 0).float()
        read = self.entity(rows) * present
        mean = read.sum(1) / (present.sum(1) + 1)  # with one added, it also tells how many there are
        return self.dense(torch.cat([read.amax(1), mean], 1))


def _initialize(encoder: nn.Module) -> None:
    for name, weight in encoder.named_parameters():
        if weight.ndim == 1:
            nn.init.zeros_(weight)
        else:
            nn.init.orthogonal_(weight, 1.0 if name.startswith("dense") else 2**0.5)


def _piece_sizes(inputs: int, layout: Layout) -> list[int]:
    """A row as plain values, a sensor, plain values, and so on. The plain pieces may be empty."""
    edges = [0, *(edge for _, place in layout for edge in (place.start, place.stop)), inputs]
    return [end - start for start, end in pairwise(edges)]


def _pieces(x: Tensor, sizes: list[int]) -> dict[int, Tensor]:
    """Those that are not empty, by their number: the odd ones are sensors."""
    numbers = [number for number, size in enumerate(sizes) if size]
    return dict(zip(numbers, x.split([sizes[number] for number in numbers], 1), strict=True))


class Encoder(nn.Module):
    """Puts each sensor's features in its place, and leaves the plain values.  [N, inputs] -> [N, size].

    With `readers`, one for each sensor, it shares those and makes none of its own.
    """

    def __init__(
        self, inputs: int, layout: Layout, vis_encode_type: str = "simple", readers: Iterable[nn.Module] = ()
    ) -> None:
        super().__init__()
        self.readers = nn.ModuleList(readers) or nn.ModuleList(
            ImageEncoder(sensor.shape, vis_encode_type)
            if sensor.kind == "image"
            else BufferEncoder(sensor.shape)
            for sensor, _ in layout
        )
        self.sizes = _piece_sizes(inputs, layout)
        self.size = sum(self.sizes[::2]) + FEATURES * len(layout)

    def forward(self, x: Tensor) -> Tensor:
        if not self.readers:
            return x
        pieces = _pieces(x, self.sizes).items()
        return torch.cat([self.readers[n // 2](piece) if n % 2 else piece for n, piece in pieces], 1)


class PlainNormalizer(Normalizer):
    """Normalizes only a row's plain values. Column by column, it would spoil an image or a buffer."""

    def __init__(self, inputs: int, layout: Layout) -> None:
        self.sizes = _piece_sizes(inputs, layout)
        super().__init__(sum(self.sizes[::2]))

    def update(self, x: Tensor, least_share: float = 0.0) -> None:
        super().update(torch.cat(x.split(self.sizes, 1)[::2], 1), least_share)

    def forward(self, x: Tensor) -> Tensor:
        pieces = _pieces(x, self.sizes)
        if not (plain := [number for number in pieces if number % 2 == 0]):
            return x
        scaled = super().forward(torch.cat([pieces[number] for number in plain], 1))
        pieces.update(zip(plain, scaled.split([self.sizes[number] for number in plain], 1), strict=True))
        return torch.cat([*pieces.values()], 1)


def normalizer(inputs: int, layout: Layout) -> Normalizer:
    return PlainNormalizer(inputs, layout) if layout else Normalizer(inputs)
