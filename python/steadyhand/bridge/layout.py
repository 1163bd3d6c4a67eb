"""Many protobuf messages of one type, as arrays and back.

The records of a .demo file and the agents in a message on the wire come in a handful of layouts, which differ
only in which fields are there and how long their numbers are. Protobuf reads or writes one record of each
layout, and numpy all the others at once.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import DecodeError, Message

from steadyhand.bridge.protobuf import BITS, DELIMITED, MORE, VARINT, Bytes, delimited, fields

MAX_LAYOUTS = 1024
WIRE_TYPES = {
    FieldDescriptor.TYPE_FLOAT: 5,
    FieldDescriptor.TYPE_STRING: DELIMITED,
    FieldDescriptor.TYPE_BYTES: DELIMITED,
    FieldDescriptor.TYPE_MESSAGE: DELIMITED,
}  # ML-Agents' other fields are all varints
VARINT_STEPS = np.array([0, 1 << 7, 1 << 14, 1 << 21, 1 << 28])  # between two of these, as many bytes


class TooManyLayouts(Exception):
    """More than any scene's records have."""


class Layout:
    """Where one record keeps its values. `rows` are records of the same length, as bytes: [N, length]."""

    def __init__(self, record: bytes, message: Descriptor) -> None:
        self.record = np.frombuffer(record, np.uint8)
        self.fixed = np.full(len(record), 0xFF, np.uint8)  # the bits that all records of this layout share
        self.floats: dict[str, list[slice]] = defaultdict(list)  # by field: its runs of floats
        self.varints: dict[str, list[slice]] = defaultdict(list)  # by field: each of its numbers
        self._walk(record, message, 0, len(record))
        self.widths = {name: sum(s.stop - s.start for s in runs) // 4 for name, runs in self.floats.items()}
        self.widths |= {name: len(numbers) for name, numbers in self.varints.items()}
        self.digits = {name: _digits(numbers) for name, numbers in self.varints.items()}
        self.marks = np.flatnonzero(self.fixed)  # the bytes that have such bits
        self.bits, self.expected = self.fixed[self.marks], (self.record & self.fixed)[self.marks]

    def _walk(self, record: bytes, message: Descriptor, begin: int, end: int) -> None:
        for number, wire, start, stop in fields(record, begin, end):
            field = message.fields_by_number.get(number)
            name, usual = (field.name, WIRE_TYPES.get(field.type, VARINT)) if field else ("", wire)
            if wire != usual and not (wire == DELIMITED and field.label == field.LABEL_REPEATED):
                raise ValueError(f"{name} has another type")
            if field and field.message_type:
                self._walk(record, field.message_type, start, stop)
            elif usual == VARINT:
                ends = (start + 1 + np.flatnonzero(self.record[start:stop] < MORE)).tolist()
                self.varints[name] += map(slice, [start, *ends], ends)
                self.fixed[start:stop] = MORE
            else:
                self.floats[name].append(slice(start, stop))
                self.fixed[start:stop] = 0

    def fits(self, rows: np.ndarray) -> np.ndarray:
        """Which of them have this layout. [N]."""
        return (rows.take(self.marks, 1) & self.bits == self.expected).all(1)

    def get(self, rows: np.ndarray, field: str, column: np.ndarray, where: np.ndarray) -> None:
        """Copies the field's values into `column[where]`, which is [N, the field's width]."""
        if field in self.floats:
            packed, start = column.view(np.uint8), 0
            for run in self.floats[field]:
                packed[where, start : (start := start + run.stop - run.start)] = rows[:, run]
            return
        (_, _, places), *higher = self.digits[field]
        values = rows.take(places, 1)
        if higher:
            values = (values & BITS).astype(np.int64)
            for shift, which, places in higher:
                values[:, which] |= (rows.take(places, 1) & BITS).astype(np.int64) << shift
        column[where] = values

    def set(self, rows: np.ndarray, field: str, values: np.ndarray) -> None:
        """A whole number must take as many bytes as the one in the layout's own record."""
        if field in self.floats:
            packed, start = np.ascontiguousarray(values, "<f4").view(np.uint8), 0
            for run in self.floats[field]:
                rows[:, run] = packed[:, start : (start := start + run.stop - run.start)]
        elif len(digits := self.digits[field]) == 1:
            rows[:, digits[0][2]] = values
        else:
            for shift, which, places in digits:
                digit = values[:, which].astype(np.uint64) >> shift & BITS
                rows[:, places] = self.record[places] & MORE | digit


def _digits(numbers: list[slice]) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """For each byte of a varint: its shift, the numbers that have such a byte, and where it lies."""
    starts, stops = np.array([(s.start, s.stop) for s in numbers], int).reshape(-1, 2).T
    longer = [np.flatnonzero(stops - starts > k) for k in range(max(stops - starts, default=0))]
    return [(7 * k, which, starts[which] + k) for k, which in enumerate(longer)]


def _windows(data: np.ndarray, length: int) -> np.ndarray:
    """A view whose row i is `data[i : i + length]`."""
    return np.ndarray((len(data) - length + 1, length), np.uint8, data, strides=(1, 1))


@dataclass
class Table:
    """The values of some records."""

    values: dict[str, np.ndarray]  # by field: [N, width] floats or whole numbers, 0 where it is left out
    groups: list[tuple[Layout, np.ndarray]]  # each layout, and the records that have it
    size: int

    def has(self, field: str) -> np.ndarray:
        """Which records hold the field at all. [N]."""
        found = np.zeros(self.size, bool)
        for layout, records in self.groups:
            found[records] = bool(layout.widths.get(field))
        return found


class TableReader:
    """Reads the fields in `floats` and `wholes`, which give how many values each must hold if it is there.

    `check` sees the first record of each layout, and raises ValueError if that is unfit in some other way.
    """

    def __init__(
        self,
        message: type[Message],
        floats: Mapping[str, int],
        wholes: Mapping[str, int],
        check: Callable[[Message], None] = lambda record: None,
    ) -> None:
        self.message, self.check, self.widths = message, check, {**floats, **wholes}
        self.types = dict.fromkeys(floats, "<f4") | dict.fromkeys(wholes, "<i4")
        self.layouts: dict[int, list[Layout]] = defaultdict(list)  # by length

    def read(self, data: Bytes, extents: np.ndarray) -> Table:
        """The records at `extents` [N, 2], as far as the first that is damaged or unfit."""
        starts, lengths, size = extents[:, 0], extents[:, 1] - extents[:, 0], len(extents)
        array, waiting, groups = np.frombuffer(data, np.uint8), np.ones(size, bool), []
        while size and waiting[first := waiting.argmax()]:
            (mine,) = (waiting & (lengths == lengths[first])).nonzero()
            rows = _windows(array, lengths[first])[starts[mine]]
            if not (found := self._layout(rows)):
                return self.read(data, extents[:first])
            layout, fits = found
            if not fits.all():
                mine, rows = mine[fits], rows[fits]
            groups.append((layout, mine, rows))
            waiting[mine] = False
        values = {field: np.zeros((size, width), self.types[field]) for field, width in self.widths.items()}
        for layout, mine, rows in groups:
            for field, column in values.items():
                if layout.widths.get(field):
                    layout.get(rows, field, column, mine)
        return Table(values, [(layout, mine) for layout, mine, _ in groups], size)

    def _layout(self, rows: np.ndarray) -> tuple[Layout, np.ndarray] | None:
        """The first row's, and which rows have it. None if that record is damaged or unfit."""
        known = self.layouts[rows.shape[1]]
        for layout in known:
            if (fits := layout.fits(rows))[0]:
                return layout, fits
        if sum(map(len, self.layouts.values())) >= MAX_LAYOUTS:
            raise TooManyLayouts
        try:
            self.check(self.message.FromString(rows[0].tobytes()))
            layout = Layout(rows[0].tobytes(), self.message.DESCRIPTOR)
        except (DecodeError, ValueError):
            return None
        if any(layout.widths.get(field, 0) not in (0, width) for field, width in self.widths.items()):
            return None
        known.append(layout)
        return layout, layout.fits(rows)


class TableWriter:
    """Writes records end to end, each after `tag` and its length."""

    def __init__(self, tag: bytes = b"") -> None:
        self.tag = tag
        self.models: dict[bytes, tuple[np.ndarray, Layout]] = {}  # by kind: a record with its prefix

    def write(
        self, values: Mapping[str, np.ndarray], kinds: np.ndarray, record: Callable[[int], Message]
    ) -> bytes:
        """`values` by field, [N, width]. `record(i)` is row i as a message.

        Rows that have equal `kinds` [N, K] must have the same layout, and be equal in all other fields.
        """
        if not len(kinds):
            return b""
        if (kinds == kinds[0]).all():
            return self._rows(values, kinds, 0, slice(None), record).tobytes()
        waiting, lengths, parts = np.ones(len(kinds), bool), np.zeros(len(kinds), int), []
        while waiting[first := waiting.argmax()]:
            (mine,) = (kinds == kinds[first]).all(1).nonzero()
            parts.append((mine, rows := self._rows(values, kinds, int(first), mine, record)))
            waiting[mine], lengths[mine] = False, rows.shape[1]
        stops = lengths.cumsum()
        starts, whole = stops - lengths, np.empty(stops[-1], np.uint8)
        for mine, rows in parts:
            _windows(whole, rows.shape[1])[starts[mine]] = rows
        return whole.tobytes()

    def _rows(
        self,
        values: Mapping[str, np.ndarray],
        kinds: np.ndarray,
        first: int,
        mine: np.ndarray | slice,
        record: Callable[[int], Message],
    ) -> np.ndarray:
        """The bytes of the rows in `mine`, which are all of the kind of row `first`. [n, length]."""
        if (kind := kinds[first].tobytes()) not in self.models:
            body = (message := record(first)).SerializeToString()
            prefixed = np.frombuffer(self.tag + delimited(body), np.uint8)
            self.models[kind] = prefixed[None], Layout(body, message.DESCRIPTOR)
        prefixed, layout = self.models[kind]
        rows = prefixed.repeat(len(kinds[mine]), 0)
        bodies = rows[:, rows.shape[1] - len(layout.record) :]
        for field, column in values.items():
            if layout.widths.get(field):
                layout.set(bodies, field, column[mine])
        return rows


def varint_kinds(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers of one kind take as many bytes."""
    return VARINT_STEPS.searchsorted(numbers, "right")
