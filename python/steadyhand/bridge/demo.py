"""The .demo format: a header, the behavior's parameters at byte 33, then length-prefixed records.

Record t holds the action taken at t − 1. In memory each action sits beside the observation it answered.
"""

import io
import logging
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from google.protobuf.internal.decoder import _DecodeVarint32
from google.protobuf.internal.encoder import _VarintBytes
from google.protobuf.message import DecodeError, Message
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto
from mlagents_envs.communicator_objects.brain_parameters_pb2 import BrainParametersProto
from mlagents_envs.communicator_objects.demonstration_meta_pb2 import DemonstrationMetaProto

from steadyhand.bridge.messages import ReportReader, read_spec, write_reports, write_spec
from steadyhand.bridge.recording import MAX_BYTES, Recording
from steadyhand.errors import InputError
from steadyhand.files import write_atomically
from steadyhand.scenes.reports import Reports
from steadyhand.scenes.spec import Spec

HEADER_BYTES = 33
MAX_RECORD_BYTES = 16 << 20
MAX_ACTIONS = 4096  # axes plus branch options

log = logging.getLogger(__name__)


def read_demo(path: Path) -> Recording:
    """Every whole record, also of a file that a crash left unfinished."""
    try:
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise InputError(f"{path} is over the {MAX_BYTES >> 30} GB limit. Record shorter files.")
        with path.open("rb") as file:
            return _read(file, size, str(path))
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}. Check the path.") from error


class EmptyRecording(InputError):
    def __init__(self, source: str) -> None:
        super().__init__(
            f"{source} is empty: it holds no whole record. Check that the agent requests decisions while "
            "Record is ticked, then record again."
        )


def _read(file: BinaryIO, size: int, source: str) -> Recording:
    if size == 0:
        raise EmptyRecording(source)
    try:
        header = DemonstrationMetaProto.FromString(next(_messages(file, HEADER_BYTES)))
        if header.api_version not in (0, 1):
            raise DecodeError
    except (DecodeError, StopIteration):
        raise InputError(
            f"{source} is not a recording: it lacks the .demo header. Check that it was copied whole."
        ) from None
    closed = header.number_episodes > 0
    trailer = header.SerializeToString() if closed else b""
    file.seek(max(0, size - len(trailer)))
    end = size - len(trailer) if file.read() == trailer else size
    file.seek(HEADER_BYTES)
    messages = _messages(file, end)
    brain, first = next(messages, None), next(messages, None)
    if brain is None or first is None:
        raise EmptyRecording(source)
    spec = _spec(brain, first, source)

    reader, actions, pair = ReportReader(spec), array("f"), AgentInfoActionPairProto()
    message: bytes | None = first
    whole, blank, blanks = file.tell(), False, 0
    while message is not None:
        try:
            pair.ParseFromString(message)
            taken = pair.action_info
            action = [*taken.continuous_actions, *taken.discrete_actions] or [
                *taken.vector_actions_deprecated
            ]
            if len(action) not in (0, spec.action_size):
                raise ValueError("the actions changed size")
            reader.add(pair.agent_info)
        except (DecodeError, ValueError):
            break
        blank, whole = not action, file.tell()
        blanks += blank
        actions.extend(action or [0.0] * spec.action_size)
        message = next(messages, None)

    reports = reader.reports()
    count = len(reports.rewards)
    if not count:
        raise InputError(f"{source} is damaged: its first record does not fit its header. Record again.")
    executed = np.frombuffer(actions, np.float32).reshape(count, spec.action_size)
    already_aligned = blank and blanks == 1  # Unity's own upgraded samples end on an empty action
    recording = Recording(
        source,
        spec,
        reports.observations,
        executed if already_aligned else np.roll(executed, -1, 0),
        reports.rewards,
        reports.terminated,
        reports.truncated,
        reports.masks,
    )
    recording.actions[recording.last] = np.nan
    if not closed or whole < end or count < header.number_steps:
        cause = "is cut short or damaged" if closed else "was never closed, as after a crash"
        recording.damage.append(
            f"{source} {cause}. Its first {count} records were read; {end - whole} bytes were not."
        )
    return recording


def _messages(file: BinaryIO, end: int) -> Iterator[bytes]:
    """Length-prefixed messages, up to the first that is torn."""
    position = file.tell()
    while position < end:
        try:
            length, used = _DecodeVarint32(file.read(5), 0)
        except (IndexError, DecodeError):
            return
        start, position = position + used, position + used + length
        if position > end or length > MAX_RECORD_BYTES:
            return
        file.seek(start)
        yield file.read(length)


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
    spec.refuse_images(source)
    sizes = (spec.continuous, *spec.branches)
    if not spec.sensors or not spec.action_size or min(sizes) < 0 or sum(sizes) > MAX_ACTIONS:
        raise damaged
    return spec


def write_demo(path: Path, recording: Recording) -> None:
    """The bytes that Unity's recorder would write, with its closing quirks."""
    spec, count = recording.spec, len(recording)
    episodes = int(recording.done.sum()) + 1
    header = DemonstrationMetaProto(
        api_version=1,
        demonstration_name=path.stem.encode("ascii", "ignore")[:16].decode(),
        number_steps=count,
        number_episodes=episodes,
        mean_reward=float(recording.rewards.sum(dtype=np.float64)) / episodes,
    )
    while header.ByteSize() >= HEADER_BYTES:
        header.demonstration_name = header.demonstration_name[:-1]
    file = io.BytesIO()
    file.write(_delimited(header).ljust(HEADER_BYTES, b"\0"))
    file.write(_delimited(write_spec(spec, is_training=False)))
    before = np.where(recording.first[:, None], 0, np.roll(recording.actions, 1, 0))
    continuous, discrete = (
        before[:, : spec.continuous].tolist(),
        before[:, spec.continuous :].astype(int).tolist(),
    )
    reports = Reports(
        np.ones(count, int),
        recording.observations,
        recording.rewards,
        recording.terminated,
        recording.truncated,
        recording.masks,
    )
    pair = AgentInfoActionPairProto()
    for row, agent in enumerate(write_reports(spec, reports)):
        pair.agent_info.CopyFrom(agent)
        pair.action_info.continuous_actions[:] = continuous[row]
        pair.action_info.discrete_actions[:] = discrete[row]
        file.write(_delimited(pair))
    file.write(header.SerializeToString())
    write_atomically(path, file.getvalue())


def _delimited(message: Message) -> bytes:
    body = message.SerializeToString()
    return _VarintBytes(len(body)) + body


def demo_files(path: Path) -> list[Path]:
    """The file itself, or a folder's recordings."""
    if not path.is_dir():
        return [path]
    files = sorted(p for p in path.iterdir() if p.suffix.lower() == ".demo" and not p.name.startswith("."))
    if not files:
        raise InputError(f"{path} holds no .demo file. Name a recording, or the folder that it is in.")
    return files


def read_each(paths: list[Path], read: Callable[[Path], Recording]) -> list[Recording]:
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
