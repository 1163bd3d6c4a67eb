"""Writing .demo files: whole, or record by record while someone plays."""

import os
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from google.protobuf.internal.encoder import _VarintBytes
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto
from mlagents_envs.communicator_objects.demonstration_meta_pb2 import DemonstrationMetaProto
from numpy.lib.stride_tricks import sliding_window_view

from steadyhand.bridge.demo import HEADER_BYTES
from steadyhand.bridge.layout import Layout
from steadyhand.bridge.messages import write_reports, write_spec
from steadyhand.bridge.recording import Recording, Rows, in_parts
from steadyhand.core.spec import Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import InputError
from steadyhand.files import require_writable, write_atomically

VARINT_STEPS = [0, 1 << 7, 1 << 14, 1 << 21, 1 << 28]  # numbers between two of these take as many bytes


def write_demo(path: Path, *recordings: Rows) -> None:
    """The bytes that Unity's recorder would write, with its closing quirks."""
    ended, reward = 0, 0.0
    for part in in_parts(recordings):
        ended += int(part.done[part.repeated :].sum())
        reward += float(part.rewards[part.repeated :].sum(dtype=np.float64))
    header, spec = _header(path, sum(map(len, recordings)), ended, reward), next(in_parts(recordings)).spec
    records = (_part_records(spec, part) for part in in_parts(recordings))
    write_atomically(path, chain([_opening(header, spec)], records, [header]))


def _part_records(spec: Spec, part: Recording) -> bytes:
    before, new = np.where(part.first[:, None], 0, np.roll(part.actions, 1, 0)), slice(part.repeated, None)
    columns = part.observations, part.rewards, part.terminated, part.truncated, part.masks
    return _records(spec, Steps(np.ones(len(part), int), *columns).rows(new), before[new])


class Recorder:
    """The file is a whole recording after every record, so killing the program loses nothing.

    A file that is already there stays as it is until the first record.
    """

    def __init__(self, path: Path, spec: Spec) -> None:
        self.path, self.spec, self.records, self.ended, self.reward = path, spec, 0, 0, 0.0
        require_writable(path)

    def add(self, report: Steps, before: np.ndarray) -> None:
        """One report, with the action [1, A] that led to it: zeros at an episode's start."""
        record = _records(self.spec, replace(report, agents=np.ones(1, int)), before)
        self.ended, self.reward = self.ended + int(report.done[0]), self.reward + float(report.rewards[0])
        opening = _opening(_header(self.path, self.records + 1, self.ended, self.reward), self.spec)
        if not self.records:
            write_atomically(self.path, opening + record)
        else:
            self._append(record, opening, durably=bool(report.done[0]))
        self.records += 1

    def _append(self, record: bytes, opening: bytes, durably: bool) -> None:
        try:
            with self.path.open("r+b") as file:
                file.seek(0, os.SEEK_END)
                file.write(record)
                file.seek(0)
                file.write(opening)
                file.flush()
                if durably:
                    os.fsync(file.fileno())
        except OSError as error:
            raise InputError(
                f"{self.path} could not be written: {error.strerror}. "
                f"Its first {self.records} records are kept."
            ) from error


def _header(path: Path, records: int, ended: int, reward: float) -> bytes:
    header = DemonstrationMetaProto(
        api_version=1,
        demonstration_name=path.stem.encode("ascii", "ignore")[:16].decode(),
        number_steps=records,
        number_episodes=ended + 1,
        mean_reward=reward / (ended + 1),
    )
    while header.ByteSize() >= HEADER_BYTES:
        header.demonstration_name = header.demonstration_name[:-1]
    return header.SerializeToString()


def _opening(header: bytes, spec: Spec) -> bytes:
    brain = write_spec(spec, is_training=False).SerializeToString()
    return _delimited(header).ljust(HEADER_BYTES, b"\0") + _delimited(brain)


def _delimited(body: bytes) -> bytes:
    return _VarintBytes(len(body)) + body


def _records(spec: Spec, steps: Steps, before: np.ndarray) -> bytes:
    """Protobuf writes one record of each layout, and the others are filled-in copies of it."""
    continuous, discrete = before[:, : spec.continuous], before[:, spec.continuous :].astype(np.int32)
    steps = replace(steps, rewards=steps.rewards + 0.0)  # protobuf leaves out 0, and maybe −0
    flags = steps.rewards != 0, steps.done, steps.truncated, steps.masks.all(1)
    marks = np.column_stack([*flags, np.digitize(discrete, VARINT_STEPS)]).astype(np.uint8)
    _, firsts, kinds = np.unique(
        marks.view(f"V{marks.shape[1]}")[:, 0], return_index=True, return_inverse=True
    )
    models = [
        AgentInfoActionPairProto(
            agent_info=agent,
            action_info={
                "continuous_actions": continuous[row].tolist(),
                "discrete_actions": discrete[row].tolist(),
            },
        ).SerializeToString()
        for row, agent in zip(firsts, write_reports(spec, steps.rows(firsts)), strict=True)
    ]
    ends = np.cumsum(np.array([len(_delimited(model)) for model in models])[kinds])
    whole = np.empty(ends[-1], np.uint8)
    for kind, model in enumerate(models):
        mine, layout = np.flatnonzero(kinds == kind), Layout(model)
        copies = np.tile(np.frombuffer(_delimited(model), np.uint8), (len(mine), 1))
        rows = copies[:, -len(model) :]
        layout.set_floats(rows, "data", steps.observations[mine])
        layout.set_floats(rows, "reward", steps.rewards[mine, None])
        layout.set_floats(rows, "continuous_actions", continuous[mine])
        layout.set_wholes(rows, "discrete_actions", discrete[mine])
        layout.set_wholes(rows, "action_mask", ~steps.masks[mine])
        sliding_window_view(whole, copies.shape[1], writeable=True)[ends[mine] - copies.shape[1]] = copies
    return whole.tobytes()
