"""Reading the .demo format: a header, the behavior's parameters at byte 33, then length-prefixed records.

Record t holds the action taken at t − 1. In memory each action sits beside the observation it answered.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
from google.protobuf.message import DecodeError
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto
from mlagents_envs.communicator_objects.brain_parameters_pb2 import BrainParametersProto
from mlagents_envs.communicator_objects.demonstration_meta_pb2 import DemonstrationMetaProto

from steadyhand.bridge.layout import MAX_LAYOUTS, TooManyLayouts
from steadyhand.bridge.messages import read_spec
from steadyhand.bridge.protobuf import read_varint
from steadyhand.bridge.recording import MAX_BYTES, Recording
from steadyhand.bridge.records import Records, ReportReader, joined
from steadyhand.bridge.validation import Validation
from steadyhand.core.spec import Spec
from steadyhand.core.stored import StoredRows
from steadyhand.errors import InputError

HEADER_BYTES = 33
MAX_RECORD_BYTES = 16 << 20
MAX_IMAGE_VALUES = 1 << 24
MAX_ACTIONS = 4096  # axes plus branch options
BLOCK_BYTES = 2 << 20
TABLES = (".csv", ".tsv", ".txt", ".xlsx")
CONVERT = "Make one with `steadyhand convert TABLE.csv NAME.demo --behavior NAME`, and name that."
STAYS = "Its images are read from disk as they are needed, so leave it in place until the command ends."

Read = TypeVar("Read")

log = logging.getLogger(__name__)


class EmptyRecording(InputError):
    def __init__(self, source: str) -> None:
        super().__init__(
            f"{source} is empty: it holds no whole record. Check that the agent requests decisions while "
            "Record is ticked, then record again."
        )


def read_demo(path: Path) -> Recording:
    """Every whole record, also of a file that a crash left unfinished. Images stay on disk."""
    with _opened(path) as demo:
        recording = demo.recording(joined(list(demo.blocks())), demo.already_paired)
        recording.damage = demo.damage
        return recording


def demo_behavior(path: Path) -> str:
    """The name of the behavior that was recorded. Only the start of the file is read."""
    with _opened(path) as demo:
        return demo.spec.behavior


def validate_demo(path: Path) -> Validation:
    """Of the same records, holding a block of them at a time."""
    with _opened(path) as demo:
        validation = Validation(demo.parts(already_paired=False))
        if demo.already_paired:  # which only the last record shows
            validation = Validation(demo.parts(already_paired=True))
        validation.damage = demo.damage
        return validation


@contextmanager
def _opened(path: Path) -> Iterator["_Demo"]:
    try:
        size = path.stat().st_size
        if path.suffix.lower() in TABLES:
            raise InputError(f"{path} is a table, not a .demo file. {CONVERT}")
        with path.open("rb") as file:
            yield _Demo(file, size, str(path))
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}. Check the path.") from error


class _Demo:
    """`damage` and `already_paired` are known once `blocks` has run to its end."""

    def __init__(self, file: BinaryIO, size: int, source: str) -> None:
        if size == 0:
            raise EmptyRecording(source)
        self.file, self.source, self.header = file, source, _header(file, source)
        self.closed = self.header.number_episodes > 0
        trailer = self.header.SerializeToString() if self.closed else b""
        file.seek(max(0, size - len(trailer)))
        self.end = size - len(trailer) if file.read() == trailer else size
        file.seek(HEADER_BYTES)
        brain, self.start, first = _message(file, self.end), file.tell(), _message(file, self.end)
        if brain is None or first is None:
            raise EmptyRecording(source)
        self.spec = _spec(brain, first, source)
        if size > MAX_BYTES and not self.spec.has_images:
            raise InputError(f"{source} is over the {MAX_BYTES >> 30} GB limit. Record shorter files.")
        self.reader = ReportReader(self.spec, source, paired=True)
        self.images = _ImageFile(Path(source).resolve(), self.reader)
        self.damage, self.already_paired = list[str](), False

    def recording(self, records: Records, already_paired: bool) -> Recording:
        actions = np.roll(records.actions, 0 if already_paired else -1, 0)
        observations: np.ndarray | StoredRows = records.observations
        if self.spec.has_images:
            observations = StoredRows.of(
                records.observations, self.spec.is_image, records.extents, self.images
            )
        recording = Recording(self.source, self.spec, observations, actions, *records[2:6])
        recording.actions[recording.last] = np.nan
        return recording

    def parts(self, already_paired: bool) -> Iterator[Recording]:
        """Each begins with the last row of the one before, whose action was not yet known."""
        carried: list[Records] = []
        for block in self.blocks():
            yield self.recording(joined([*carried, block]), already_paired)
            carried = [block.rows(slice(-1, None))]

    def blocks(self) -> Iterator[Records]:
        position, count, blanks = self.start, 0, 0
        while (block := self._block(position)) is not None:
            position = int(block.extents[-1, 1])
            count, blanks = count + len(block.blank), blanks + int(block.blank.sum())
            self.already_paired = blanks == 1 and block.blank[-1]  # as Unity's own upgraded samples are
            yield block
        if not count:
            raise InputError(
                f"{self.source} is damaged: its first record does not fit its header. Record again."
            )
        if not self.closed or position < self.end or count < self.header.number_steps:
            cause = "is cut short or damaged" if self.closed else "was never closed, as after a crash"
            self.damage = [
                f"{self.source} {cause}. Its first {count} records were read; "
                f"{self.end - position} bytes were not."
            ]

    def _block(self, position: int) -> Records | None:
        self.file.seek(position)
        if _message(self.file, self.end) is None:
            return None
        size = min(max(BLOCK_BYTES, self.file.tell() - position), self.end - position)
        self.file.seek(position)
        try:
            block = self.reader.records(self.file.read(size), position)
        except TooManyLayouts:
            raise InputError(
                f"{self.source} has records of over {MAX_LAYOUTS} layouts, as no scene does. Record again."
            ) from None
        return block if len(block.blank) else None


class _ImageFile:
    """Reads the images of some records when they are needed, for as long as the file stays as it was."""

    def __init__(self, path: Path, reader: ReportReader) -> None:
        self.path, self.reader, self.version = path, reader, _version(path)

    def __call__(self, extents: np.ndarray) -> np.ndarray:
        data, source = bytearray(), self.reader.source
        try:
            with self.path.open("rb", buffering=0) as file:
                for start, stop in extents.tolist():
                    file.seek(start)
                    data += file.read(stop - start)
            changed = _version(self.path) != self.version
        except OSError as error:
            raise InputError(f"{source} could not be read: {error.strerror}. {STAYS}") from error
        if changed:
            raise InputError(f"{source} has changed since it was opened. {STAYS}")
        stops = np.cumsum(lengths := extents[:, 1] - extents[:, 0])
        return self.reader.read_images(memoryview(data), np.column_stack([stops - lengths, stops]))


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _header(file: BinaryIO, source: str) -> DemonstrationMetaProto:
    try:
        header = DemonstrationMetaProto.FromString(_message(file, HEADER_BYTES))
        if header.api_version in (0, 1):
            return header
    except (DecodeError, TypeError):
        pass
    raise InputError(
        f"{source} is not a recording: it lacks the .demo header. Check that it was copied whole."
    )


def _message(file: BinaryIO, end: int) -> bytes | None:
    """The next length-prefixed one, unless it is torn."""
    position = file.tell()
    try:
        length, used = read_varint(file.read(5), 0)
    except ValueError:
        return None
    if position + used + length > end or length > MAX_RECORD_BYTES:
        return None
    file.seek(position + used)
    return file.read(length)


def _spec(brain_bytes: bytes, first: bytes, source: str) -> Spec:
    damaged = InputError(f"{source} is damaged: its behavior or first record cannot be read. Record again.")
    try:
        brain = BrainParametersProto.FromString(brain_bytes)
    except DecodeError:
        raise damaged from None
    try:
        agent = AgentInfoActionPairProto.FromString(first).agent_info
    except DecodeError:
        agent = AgentInfoActionPairProto().agent_info
    if not agent.observations and first and brain.brain_name and not brain.HasField("action_spec"):
        raise InputError(
            f"{source} has the 2019 record layout, which ML-Agents itself no longer reads. "
            "Record again with a current ML-Agents."
        )
    spec = read_spec(brain, agent)
    sizes = (spec.continuous, *spec.branches)
    if not spec.sensors or not spec.action_size or min(sizes) < 0 or sum(sizes) > MAX_ACTIONS:
        raise damaged
    if any(n < 0 for sensor in spec.sensors for n in sensor.shape):
        raise damaged
    if any(not 0 < sensor.size <= MAX_IMAGE_VALUES for sensor in spec.sensors if sensor.kind == "image"):
        raise damaged
    return spec


def demo_files(path: Path) -> list[Path]:
    """The file itself, or a folder's recordings."""
    if not path.is_dir():
        return [path]
    files = sorted(p for p in path.iterdir() if p.suffix.lower() == ".demo" and not p.name.startswith("."))
    if not files:
        tables = any(p.suffix.lower() in TABLES for p in path.iterdir())
        fix = CONVERT if tables else "Name a recording, or the folder that it is in."
        raise InputError(f"{path} holds no .demo file. {fix}")
    return files


def read_each(paths: list[Path], read: Callable[[Path], Read]) -> list[Read]:
    """Files and folders. Empty recordings are skipped by name, unless there is nothing else."""
    recordings, empty = [], []
    for file in (file for path in paths for file in demo_files(path)):
        try:
            recordings.append(read(file))
        except EmptyRecording as error:
            empty.append(str(error))
    if not recordings:
        raise InputError("\n".join(empty))
    for line in empty:
        log.warning("Skipped: %s", line)
    return recordings
