"""Camera and grid observations, as ML-Agents encodes them.

An uncompressed one is a list of floats. A compressed one is a run of PNG files, three channels to a file,
with a mapping from each of their planes to the channel that it belongs to, or to -1 for padding. Planes that
share a channel are averaged, which is how a grayscale camera is sent.
"""

import io
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from mlagents_envs.communicator_objects.observation_pb2 import NONE, PNG, ObservationProto

from steadyhand.bridge.messages import is_channels_last

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MODES = {0: "L", 2: "RGB", 4: "LA", 6: "RGBA"}  # by PNG colour type


class Png(NamedTuple):
    mode: str  # a letter for each plane
    pixels: bytes  # still compressed


def is_finite(observation: ObservationProto, shape: Sequence[int]) -> bool:
    """Raises ValueError as `decode` would, but goes by checksums and decompresses nothing."""
    if observation.compression_type == NONE:
        return bool(np.isfinite(_floats(observation, shape)).all())
    _mapping(observation, _files(observation.compressed_data, shape), shape[0])
    return True


def decode(observation: ObservationProto, image: np.ndarray) -> None:
    """Fills `image` [C, H, W]. Raises ValueError if the observation is damaged or has another shape."""
    if observation.compression_type == NONE:
        image[:] = _floats(observation, image.shape)
        return
    files = _files(observation.compressed_data, image.shape)
    mapping = _mapping(observation, files, len(image))
    planes = [plane for file in files for plane in _planes(file, *image.shape[1:])]
    for number, channel in enumerate(image):
        first, *others = (plane for plane, to in zip(planes, mapping, strict=True) if to == number)
        channel[:] = first
        for plane in others:
            channel += plane
        channel /= 255 * (1 + len(others))


def _floats(observation: ObservationProto, shape: Sequence[int]) -> np.ndarray:
    """An uncompressed image, as [C, H, W]. Packed floats are the tail of their message's bytes."""
    channels, height, width = shape
    if (size := len(observation.float_data.data)) != channels * height * width:
        raise ValueError(f"it holds {size} values")
    values = np.frombuffer(observation.float_data.SerializeToString()[-4 * size :], "<f4")
    if is_channels_last(observation.shape, observation.dimension_properties):
        return values.reshape(height, width, channels).transpose(2, 0, 1)
    return values.reshape(shape)


def _files(data: bytes, shape: Sequence[int]) -> list[Png]:
    """Each PNG file in `data`. On images this small, `Image.open` would take longer than decompressing."""
    (_, height, width), files, position, mode, pixels = shape, [], 0, "", b""
    try:
        while position < len(data):
            position += len(SIGNATURE) * data.startswith(SIGNATURE, position)
            length, kind = struct.unpack_from(">I4s", data, position)
            (checksum,) = struct.unpack_from(">I", data, position + 8 + length)
            body, position = data[position + 8 : position + 8 + length], position + 12 + length
            if zlib.crc32(body, zlib.crc32(kind)) != checksum:
                raise ValueError("its PNG is damaged")
            if kind == b"IHDR":
                *size, depth, colour, _, _, interlaced = struct.unpack(">IIBBBBB", body)
                if size != [width, height] or depth != 8 or colour not in MODES or interlaced:
                    raise ValueError(f"its PNG is not {width} by {height} plain 8-bit pixels")
                mode, pixels = MODES[colour], b""
            elif kind == b"IDAT":
                pixels += body
            elif kind == b"IEND":
                files.append(Png(mode, pixels))
    except struct.error:
        raise ValueError("its PNG is cut short") from None
    return files


def _mapping(observation: ObservationProto, files: list[Png], channels: int) -> list[int]:
    """Each plane's channel. If the sensor gave none, they are in order, or all make one gray channel."""
    planes, mapping = sum(len(file.mode) for file in files), list(observation.compressed_channel_mapping)
    if not mapping and files:
        mapping = [0] * len(files[0].mode) if channels == 1 else list(range(channels))
        mapping += [-1] * (planes - len(mapping))
    if len(mapping) != planes or {*mapping} - {-1} != {*range(channels)}:
        raise ValueError(f"its {planes} PNG planes do not make {channels} channels")
    return mapping


def _planes(file: Png, height: int, width: int) -> np.ndarray:
    """[planes, H, W], as bytes."""
    from PIL import Image

    picture = Image.frombytes(file.mode, (width, height), file.pixels, "zip", file.mode).tobytes()
    return np.frombuffer(picture, np.uint8).reshape(height, width, -1).transpose(2, 0, 1)


def encode(image: np.ndarray, observation: ObservationProto) -> None:
    """Compresses `image` [C, H, W], whose values run from 0 to 1, into `observation`."""
    from PIL import Image

    channels, file = len(image), io.BytesIO()
    mapping: Sequence[int] = [0, 0, 0] if channels == 1 else [*range(channels), *[-1] * (-channels % 3)]
    planes = np.rint(255 * image.clip(0, 1)).astype(np.uint8)[mapping]
    for first in range(0, len(planes), 3):
        Image.fromarray(planes[first : first + 3].transpose(1, 2, 0)).save(file, "PNG", compress_level=1)
    observation.compression_type, observation.compressed_data = PNG, file.getvalue()
    observation.compressed_channel_mapping[:] = mapping
