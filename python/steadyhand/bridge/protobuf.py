"""The little of protobuf's encoding that it takes to find a message's fields without building its objects.

A message is a run of fields. Each is a tag, which holds the field's number and wire type, and then a value.
"""

from collections.abc import Iterator

import numpy as np
from google.protobuf.descriptor import FieldDescriptor

VARINT, DELIMITED, FIXED_BYTES = 0, 2, {1: 8, 5: 4}  # wire types
MORE, BITS = 0x80, 0x7F  # of a varint's byte: whether another follows, and seven bits of the number
LONGEST_VARINT = 10

Bytes = bytes | memoryview


def read_varint(data: Bytes, start: int) -> tuple[int, int]:
    """The number at `start`, and where it ends. Raises ValueError if it is torn."""
    number = 0
    for count, byte in enumerate(data[start : start + LONGEST_VARINT]):
        number |= (byte & BITS) << 7 * count
        if byte < MORE:
            return number, start + count + 1
    raise ValueError("a number is cut short")


def varint(number: int) -> bytes:
    return bytes([number]) if number < MORE else bytes([number & BITS | MORE]) + varint(number >> 7)


def delimited(body: bytes) -> bytes:
    return varint(len(body)) + body


def fields(data: Bytes, stop: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """Each field of the message in `data[stop:end]`: its number, its wire type, and its value's extent."""
    while stop < end:
        tag, start = read_varint(data, stop)
        if (wire := tag & 7) in FIXED_BYTES:
            stop = start + FIXED_BYTES[wire]
        elif wire in (VARINT, DELIMITED):
            number, after = read_varint(data, start)
            start, stop = (start, after) if wire == VARINT else (after, after + number)
        else:
            raise ValueError("ML-Agents writes no groups")
        if stop > end:
            raise ValueError("a field is cut short")
        yield tag >> 3, wire, start, stop


def split(data: Bytes, field: FieldDescriptor) -> tuple[bytes, list[memoryview]]:
    """A message with one of its fields left out, and that field's encoded values."""
    view, rest, values, begin = memoryview(data), b"", [], 0
    for number, _, start, stop in fields(data, 0, len(data)):
        if number == field.number:
            values.append(view[start:stop])
        else:
            rest += view[begin:stop]
        begin = stop
    return rest, values


def wrap(parts: list[bytes], field: FieldDescriptor) -> list[bytes]:
    """A field whose value is these parts, joined. It stays in parts, so that large ones are copied once."""
    return [varint(field.number << 3 | DELIMITED) + varint(sum(map(len, parts))), *parts]


def extents(data: Bytes, tag_bytes: int = 0) -> np.ndarray:
    """Where each whole message of a run of length-prefixed ones starts and stops: [N, 2].

    In a repeated field, a tag comes before each length. This is the one loop over records.
    """
    found, stop, end = list[int](), 0, len(data)
    try:
        while True:
            stop += tag_bytes
            if (length := data[stop]) < MORE:
                start = stop + 1
            elif (high := data[stop + 1]) < MORE:
                length, start = length & BITS | high << 7, stop + 2
            else:
                length, start = read_varint(data, stop)
            if (stop := start + length) > end or not length:
                break
            found += start, stop
    except (IndexError, ValueError):
        pass
    return np.array(found, np.int64).reshape(-1, 2)
