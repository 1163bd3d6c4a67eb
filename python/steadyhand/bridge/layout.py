"""Where a .demo record keeps its values.

A recording's records come in a handful of layouts. Protobuf reads one record of each, and numpy all the rest.
"""

from collections import defaultdict

import numpy as np
from google.protobuf.descriptor import Descriptor
from google.protobuf.internal.decoder import _DecodeVarint
from google.protobuf.internal.type_checkers import FIELD_TYPE_TO_WIRE_TYPE
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto

VARINT, DELIMITED, FIXED_BYTES = 0, 2, {1: 8, 5: 4}  # protobuf's wire types
MORE, BITS = 0x80, 0x7F  # of a varint's byte


class Layout:
    """Of one record that protobuf has parsed. `rows` are records of its length, as bytes: [N, length]."""

    def __init__(self, record: bytes) -> None:
        self.record = np.frombuffer(record, np.uint8)
        self.fixed = np.full(len(record), 0xFF, np.uint8)  # the bits that all records of this layout share
        self.spans: dict[str, list[slice]] = defaultdict(list)  # by field: runs of floats, or varints
        self._walk(record, AgentInfoActionPairProto.DESCRIPTOR, 0, len(record))

    def _walk(self, record: bytes, message: Descriptor, stop: int, end: int) -> None:
        while stop < end:
            tag, start = _DecodeVarint(record, stop)
            field, wire = message.fields_by_number.get(tag >> 3), tag & 7
            start, stop = _extent(record, wire, start)
            name, usual = (field.name, FIELD_TYPE_TO_WIRE_TYPE[field.type]) if field else ("", wire)
            if wire != usual and not (wire == DELIMITED and field.label == field.LABEL_REPEATED):
                raise ValueError(f"{name} has another type")
            if field and field.message_type:
                self._walk(record, field.message_type, start, stop)
            elif usual == VARINT:
                ends = (start + 1 + np.flatnonzero(self.record[start:stop] < MORE)).tolist()
                self.spans[name] += map(slice, [start, *ends], ends)
                self.fixed[start:stop] = MORE
            else:
                self.spans[name].append(slice(start, stop))
                self.fixed[start:stop] = 0

    def fits(self, rows: np.ndarray) -> np.ndarray:
        return ~((rows ^ self.record) & self.fixed).any(1)

    def floats(self, rows: np.ndarray, *fields: str) -> np.ndarray:
        """[N, values], which is [N, 0] for a field that the layout leaves out."""
        return np.hstack([rows[:, :0], *(rows[:, s] for field in fields for s in self.spans[field])]).view(
            "<f4"
        )

    def wholes(self, rows: np.ndarray, field: str) -> np.ndarray:
        values = np.zeros((len(rows), len(self.spans[field])), np.int64)
        for shift, which, places in self._digits(field):
            values[:, which] |= (rows[:, places] & BITS).astype(np.int64) << shift
        return values.astype(np.int32)

    def set_floats(self, rows: np.ndarray, field: str, values: np.ndarray) -> None:
        packed, start = np.ascontiguousarray(values, "<f4").view(np.uint8), 0
        for span in self.spans[field]:
            rows[:, span] = packed[:, start : (start := start + span.stop - span.start)]

    def set_wholes(self, rows: np.ndarray, field: str, values: np.ndarray) -> None:
        """Each must take as many bytes as the one in the layout's own record."""
        for shift, which, places in self._digits(field):
            rows[:, places] = self.record[places] & MORE | values[:, which].astype(np.uint64) >> shift & BITS

    def _digits(self, field: str) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """For each byte of a varint: its shift, the values that have such a byte, and where it lies."""
        starts, stops = np.array([(s.start, s.stop) for s in self.spans[field]], int).reshape(-1, 2).T
        longer = [np.flatnonzero(stops - starts > k) for k in range(max(stops - starts, default=0))]
        return [(7 * k, which, starts[which] + k) for k, which in enumerate(longer)]


def _extent(record: bytes, wire: int, start: int) -> tuple[int, int]:
    """Of the value after a tag."""
    if wire in FIXED_BYTES:
        return start, start + FIXED_BYTES[wire]
    if wire not in (VARINT, DELIMITED):
        raise ValueError("ML-Agents writes no groups")
    number, after = _DecodeVarint(record, start)
    return (start, after) if wire == VARINT else (after, after + number)
