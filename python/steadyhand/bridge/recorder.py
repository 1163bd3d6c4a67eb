"""Writing .demo files: whole, or record by record while someone plays."""

import os
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from mlagents_envs.communicator_objects.demonstration_meta_pb2 import DemonstrationMetaProto

from steadyhand.bridge.demo import HEADER_BYTES
from steadyhand.bridge.messages import write_spec
from steadyhand.bridge.protobuf import delimited
from steadyhand.bridge.recording import Recording, Rows, in_parts
from steadyhand.bridge.records import ReportWriter
from steadyhand.core.spec import Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import InputError
from steadyhand.files import require_writable, write_atomically


def write_demo(path: Path, *recordings: Rows) -> None:
    """The bytes that Unity's recorder would write, with its closing quirks."""
    ended, reward = 0, 0.0
    for part in in_parts(recordings):
        ended += int(part.done[part.repeated :].sum())
        reward += float(part.rewards[part.repeated :].sum(dtype=np.float64))
    header, spec = _header(path, sum(map(len, recordings)), ended, reward), next(in_parts(recordings)).spec
    writer = ReportWriter(spec, paired=True)
    records = (_part_records(writer, part) for part in in_parts(recordings))
    write_atomically(path, chain([_opening(header, spec)], records, [header]))


def _part_records(writer: ReportWriter, part: Recording) -> bytes:
    before, new = np.where(part.first[:, None], 0, np.roll(part.actions, 1, 0)), slice(part.repeated, None)
    columns = part.observations[:], part.rewards, part.terminated, part.truncated, part.masks
    return writer.write(Steps(np.ones(len(part), int), *columns).rows(new), before[new])


class Recorder:
    """The file is a whole recording after every record, so killing the program loses nothing.

    A file that is already there stays as it is until the first record.
    """

    def __init__(self, path: Path, spec: Spec) -> None:
        self.path, self.spec, self.records, self.ended, self.reward = path, spec, 0, 0, 0.0
        self.writer = ReportWriter(spec, paired=True)
        require_writable(path)

    def add(self, report: Steps, before: np.ndarray) -> None:
        """One report, with the action [1, A] that led to it: zeros at an episode's start."""
        record = self.writer.write(replace(report, agents=np.ones(1, int)), before)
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
    return delimited(header).ljust(HEADER_BYTES, b"\0") + delimited(brain)
