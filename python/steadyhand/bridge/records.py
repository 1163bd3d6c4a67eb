"""What agents report and what they do, as arrays and back: a .demo file's records, and the wire's messages.

On the wire an agent's report is an AgentInfoProto, and its action an AgentActionProto. A record of a .demo
file is a pair of the two.
"""

from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError, Message
from mlagents_envs.communicator_objects.agent_action_pb2 import AgentActionProto
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto
from mlagents_envs.communicator_objects.agent_info_pb2 import AgentInfoProto
from mlagents_envs.communicator_objects.observation_pb2 import ObservationProto

from steadyhand.bridge import images
from steadyhand.bridge.layout import Table, TableReader, TableWriter, varint_kinds
from steadyhand.bridge.messages import write_sensor
from steadyhand.bridge.protobuf import Bytes, delimited, extents
from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import InputError

LIST_TAG = b"\x0a"  # before each report or action on the wire: field 1, with a length


class Records(NamedTuple):
    """Of a .demo file."""

    observations: np.ndarray  # but for the images
    actions: np.ndarray  # as stored
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray
    blank: np.ndarray  # holds no action
    extents: np.ndarray  # [N, 2], in the file

    def rows(self, which: slice | np.ndarray) -> "Records":
        return Records(*(column[which] for column in self))


def joined(blocks: list[Records]) -> Records:
    return Records(*map(np.concatenate, zip(*blocks, strict=True)))


class ReportReader:
    """Reads the reports of one behavior: from the wire, or `paired` with actions in a .demo file.

    Images differ in length when they are compressed, so they are cut out of each record and read apart.
    """

    def __init__(self, spec: Spec, source: str, paired: bool = False) -> None:
        self.spec, self.source, self.paired = spec, source, paired
        self.message = AgentInfoActionPairProto if paired else AgentInfoProto
        self.images = {i: sensor for i, sensor in enumerate(spec.sensors) if sensor.kind == "image"}
        self.sizes = [0 if i in self.images else sensor.size for i, sensor in enumerate(spec.sensors)]
        floats = {"data": sum(self.sizes), "reward": 1, "group_reward": 1}
        wholes = {"id": 1, "done": 1, "max_step_reached": 1, "action_mask": sum(spec.branches)}
        if paired:
            floats |= {"continuous_actions": spec.continuous, "vector_actions_deprecated": spec.action_size}
            wholes |= {"discrete_actions": len(spec.branches)}
        self.table = TableReader(self.message, floats, wholes, self._check)

    def steps(self, data: Bytes) -> Steps:
        """From a list of reports on the wire."""
        where = extents(data, len(LIST_TAG))
        if (table := self._read(data, where)).size < len(where):
            raise InputError(
                f"Agents named {self.spec.behavior} differ: the sensors or the action mask changed size. "
                "Give them the same sensors."
            )
        steps = self._steps(table)
        if self.images:
            plain, steps.observations = steps.observations, self.read_images(data, where)
            steps.observations[:, ~self.spec.is_image] = plain
        return steps

    def records(self, data: Bytes, offset: int) -> Records:
        """Those before the first that is torn or unfit. `data` lies at `offset` in its file."""
        where = extents(data)
        table = self._read(data, where)
        steps, current = self._steps(table), table.has("continuous_actions") | table.has("discrete_actions")
        old = table.has("vector_actions_deprecated") & ~current
        actions = _actions(table)
        actions[old] = table.values["vector_actions_deprecated"][old]
        columns = steps.rewards, steps.terminated, steps.truncated, steps.masks
        return Records(steps.observations, actions, *columns, ~(current | old), where[: table.size] + offset)

    def read_images(self, data: Bytes, where: np.ndarray) -> np.ndarray:
        """Of the records at `where`: [N, D], in which only the images' columns are filled."""
        observations = np.empty((len(where), self.spec.observation_size), np.float32)
        spans = self.spec.spans()
        for row, (start, stop) in zip(observations, where.tolist(), strict=True):
            sent = self._report(self.message.FromString(bytes(data[start:stop]))).observations
            for i, sensor in self.images.items():
                try:
                    images.decode(sent[i], row[spans[i][1].start : spans[i][1].stop].reshape(sensor.shape))
                except ValueError as error:
                    fix = "Record again" if self.paired else "Give all its agents the same sensors"
                    raise InputError(
                        f"{self.source} has an image that does not fit {sensor.describe()}: {error}. {fix}."
                    ) from None
        return observations

    def _report(self, record: Message) -> AgentInfoProto:
        return record.agent_info if self.paired else record

    def _check(self, record: Message) -> None:
        if [len(o.float_data.data) for o in self._report(record).observations] != self.sizes:
            raise ValueError("the sensors changed size")

    def _read(self, data: Bytes, where: np.ndarray) -> Table:
        """The records' values, but for their images."""
        if not self.images:
            return self.table.read(data, where)
        lean = bytearray()
        for start, stop in where.tolist():
            try:
                record = self.message.FromString(bytes(data[start:stop]))
                for i, sensor in self.images.items():
                    self._cut_out(self._report(record).observations[i], sensor)
            except (DecodeError, IndexError, ValueError):
                break
            lean += delimited(record.SerializeToString())
        return self.table.read(memoryview(lean), extents(memoryview(lean)))

    def _cut_out(self, image: ObservationProto, sensor: Sensor) -> None:
        """A file's images are checked now, since they are decoded only in the middle of training."""
        if self.paired and not images.is_finite(image, sensor.shape):
            raise InputError(
                f"{self.source} has NaN or infinity in {sensor.describe()}. Fix it, then record again."
            )
        image.ClearField("observation_data")

    @np.errstate(over="ignore", invalid="ignore")  # such values are named later
    def _steps(self, table: Table) -> Steps:
        values = table.values
        done, cut = values["done"][:, 0] != 0, values["max_step_reached"][:, 0] != 0
        rewards = (values["reward"] + values["group_reward"])[:, 0]
        agents = values["id"][:, 0].astype(np.int64)
        return Steps(agents, values["data"], rewards, done & ~cut, done & cut, values["action_mask"] == 0)


class ReportWriter:
    """The reverse of ReportReader."""

    def __init__(self, spec: Spec, paired: bool = False) -> None:
        self.spec, self.tag = spec, b"" if paired else LIST_TAG
        self.table = TableWriter(self.tag)

    def write(self, steps: Steps, actions: np.ndarray | None = None) -> bytes:
        """In a .demo file, `actions` [N, A] are those that led to the reports."""
        if any(sensor.compressed for sensor in self.spec.sensors):
            records = (self._record(steps, actions, row).SerializeToString() for row in range(len(steps)))
            return b"".join(self.tag + delimited(record) for record in records)
        values = {
            "data": steps.observations,
            "reward": steps.rewards[:, None],
            "id": steps.agents[:, None],
            "action_mask": ~steps.masks,
        }
        present = steps.rewards != 0, steps.agents != 0, steps.terminated, steps.truncated, steps.masks.all(1)
        kinds = np.array([*present, varint_kinds(steps.agents)]).T
        if actions is not None:
            values |= _action_values(self.spec, actions)
            kinds = np.hstack([kinds, varint_kinds(values["discrete_actions"])])
        return self.table.write(values, kinds, lambda row: self._record(steps, actions, row))

    def _record(self, steps: Steps, actions: np.ndarray | None, row: int) -> Message:
        report = AgentInfoProto(
            id=int(steps.agents[row]),
            reward=float(steps.rewards[row]) + 0.0,  # protobuf leaves out 0, and maybe −0
            done=bool(steps.terminated[row] or steps.truncated[row]),
            max_step_reached=bool(steps.truncated[row]),
            action_mask=() if steps.masks[row].all() else (~steps.masks[row]).tolist(),
        )
        for sensor, span in self.spec.spans():
            observation, values = write_sensor(sensor), steps.observations[row, span.start : span.stop]
            if sensor.compressed:
                images.encode(values.reshape(sensor.shape), observation)
            else:
                observation.float_data.data.extend(values.tolist())
            report.observations.append(observation)
        if actions is None:
            return report
        return AgentInfoActionPairProto(agent_info=report, action_info=_action(self.spec, actions[row]))


class ActionCodec:
    """One behavior's lists of actions on the wire."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.writer = spec, TableWriter(LIST_TAG)
        self.reader = TableReader(
            AgentActionProto,
            {"continuous_actions": spec.continuous},
            {"discrete_actions": len(spec.branches)},
        )

    def write(self, actions: np.ndarray) -> bytes:
        values = _action_values(self.spec, actions)
        kinds = varint_kinds(values["discrete_actions"])
        return self.writer.write(values, kinds, lambda row: _action(self.spec, actions[row]))

    def read(self, data: Bytes) -> np.ndarray:
        return _actions(self.reader.read(data, extents(data, len(LIST_TAG))))


def _actions(table: Table) -> np.ndarray:
    parts = table.values["continuous_actions"], table.values["discrete_actions"]
    return np.concatenate(parts, 1, dtype=np.float32, casting="unsafe")


def _action_values(spec: Spec, actions: np.ndarray) -> dict[str, np.ndarray]:
    discrete = actions[:, spec.continuous :].astype(np.int32)
    return {"continuous_actions": actions[:, : spec.continuous], "discrete_actions": discrete}


def _action(spec: Spec, action: np.ndarray) -> AgentActionProto:
    return AgentActionProto(
        **{name: row[0].tolist() for name, row in _action_values(spec, action[None]).items()}
    )
