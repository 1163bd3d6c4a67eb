"""A .demo file's length-prefixed records, as arrays."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from google.protobuf.internal.decoder import _DecodeVarint32
from google.protobuf.message import DecodeError
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto
from numpy.lib.stride_tricks import sliding_window_view

from steadyhand.bridge.layout import Layout
from steadyhand.bridge.messages import ReportReader
from steadyhand.core.spec import Spec
from steadyhand.errors import InputError

MAX_LAYOUTS = 1024


class Records(NamedTuple):
    observations: np.ndarray
    actions: np.ndarray  # as stored
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray
    blank: np.ndarray  # holds no action

    def rows(self, which: slice | np.ndarray) -> "Records":
        return Records(*(column[which] for column in self))


def joined(blocks: list[Records]) -> Records:
    return Records(*map(np.concatenate, zip(*blocks, strict=True)))


class RecordReader:
    def __init__(self, spec: Spec, source: str) -> None:
        self.spec, self.source = spec, source
        self.layouts: dict[int, list[Layout]] = defaultdict(list)  # by length

    def read(self, data: bytes) -> tuple[Records, int] | None:
        """The records before the first that is torn or does not fit the spec, if any, and their bytes."""
        starts, stops = _bounds(data)
        waiting, whole, parts, places = np.ones(len(starts), bool), len(starts), [], []
        while waiting.any():
            first = int(waiting.argmax())
            if not (layout := self._layout(data[starts[first] : stops[first]])):
                whole = first
                break
            mine = np.flatnonzero(waiting & (stops - starts == len(layout.record)))
            rows = sliding_window_view(np.frombuffer(data, np.uint8), len(layout.record))[starts[mine]]
            fits = layout.fits(rows)
            parts.append(self._values(layout, rows if fits.all() else rows[fits]))
            places.append(mine[fits])
            waiting[places[-1]] = False
        if not whole:
            return None
        return joined(parts).rows(np.concatenate(places).argsort(kind="stable")[:whole]), int(
            stops[whole - 1]
        )

    def _layout(self, record: bytes) -> Layout | None:
        """None for a damaged record."""
        row, known = np.frombuffer(record, np.uint8)[None], self.layouts[len(record)]
        if layout := next((layout for layout in known if layout.fits(row)[0]), None):
            return layout
        if sum(map(len, self.layouts.values())) >= MAX_LAYOUTS:
            raise InputError(
                f"{self.source} has records of over {MAX_LAYOUTS} layouts, as no scene does. Record again."
            )
        try:
            ReportReader(self.spec).add(AgentInfoActionPairProto.FromString(record).agent_info)
            self._values(layout := Layout(record), row)
        except (DecodeError, ValueError):
            return None
        known.append(layout)
        return layout

    @np.errstate(over="ignore", invalid="ignore")  # validation names such values
    def _values(self, layout: Layout, rows: np.ndarray) -> Records:
        """Raises ValueError if they are not of the spec's sizes."""
        n, spec = len(rows), self.spec
        discrete = layout.wholes(rows, "discrete_actions").astype(np.float32)
        actions = np.hstack([layout.floats(rows, "continuous_actions"), discrete])
        actions = actions if actions.size else layout.floats(rows, "vector_actions_deprecated")
        done, cut = (layout.wholes(rows, flag).any(1) for flag in ("done", "max_step_reached"))
        return Records(
            layout.floats(rows, "data").reshape(n, spec.observation_size),
            _or_zeros(actions, spec.action_size),
            layout.floats(rows, "reward", "group_reward").sum(1),
            done & ~cut,
            done & cut,
            ~_or_zeros(layout.wholes(rows, "action_mask") != 0, sum(spec.branches)),
            np.full(n, not actions.size),
        )


def _or_zeros(values: np.ndarray, width: int) -> np.ndarray:
    shape = len(values), width
    return values.reshape(shape) if values.size else np.zeros(shape, values.dtype)


def _bounds(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Where the whole messages in `data` start and stop. This is the one loop over records."""
    starts, stops, stop, end = [], [], 0, len(data)
    try:
        while True:
            if (length := data[stop]) < 128:
                start = stop + 1
            elif (high := data[stop + 1]) < 128:
                length, start = length - 128 + 128 * high, stop + 2
            else:
                length, start = _DecodeVarint32(data, stop)
            if (stop := start + length) > end or not length:
                break
            starts.append(start)
            stops.append(stop)
    except (IndexError, DecodeError):
        pass
    return np.array(starts, int), np.array(stops, int)
