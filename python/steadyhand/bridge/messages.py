"""ML-Agents' protobuf messages as arrays and back, for recordings and the wire alike."""

from collections.abc import Iterable

import numpy as np
from mlagents_envs.communicator_objects.agent_info_pb2 import AgentInfoProto
from mlagents_envs.communicator_objects.brain_parameters_pb2 import BrainParametersProto

from steadyhand.core.spec import Sensor, Spec
from steadyhand.core.steps import Steps

CONTINUOUS, GOAL_SIGNAL, NO_PROPERTY, TRANSLATIONAL, VARIABLE_SIZE = (
    1,
    1,
    1,
    2,
    4,
)  # values of ML-Agents' enums
PROPERTIES = {"image": [NO_PROPERTY, TRANSLATIONAL, TRANSLATIONAL], "buffer": [VARIABLE_SIZE, NO_PROPERTY]}


def behavior_name(brain_name: str) -> str:
    return brain_name.partition("?")[0]


def read_spec(brain: BrainParametersProto, agent: AgentInfoProto) -> Spec:
    sensors = tuple(
        Sensor(
            o.name, tuple(o.shape), o.observation_type == GOAL_SIGNAL, VARIABLE_SIZE in o.dimension_properties
        )
        for o in agent.observations
    )
    name, sizes = behavior_name(brain.brain_name), tuple(brain.vector_action_size_deprecated)
    if brain.HasField("action_spec"):
        actions = brain.action_spec
        return Spec(name, sensors, actions.num_continuous_actions, tuple(actions.discrete_branch_sizes))
    if brain.vector_action_space_type_deprecated == CONTINUOUS:
        return Spec(name, sensors, continuous=sum(sizes))
    return Spec(name, sensors, branches=sizes)


def write_spec(spec: Spec, is_training: bool) -> BrainParametersProto:
    brain = BrainParametersProto(brain_name=f"{spec.behavior}?team=0", is_training=is_training)
    brain.action_spec.num_continuous_actions = spec.continuous
    brain.action_spec.num_discrete_actions = len(spec.branches)
    brain.action_spec.discrete_branch_sizes.extend(spec.branches)
    if not spec.continuous:
        brain.vector_action_size_deprecated.extend(spec.branches)
    elif not spec.branches:
        brain.vector_action_size_deprecated.append(spec.continuous)
        brain.vector_action_space_type_deprecated = CONTINUOUS
    return brain


class ReportReader:
    """Gathers messages into arrays. It copies packed bytes, and makes no Python float for an observation."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.sizes = spec, [4 * sensor.size for sensor in spec.sensors]
        self.all_allowed = bytes(sum(spec.branches))
        self.values, self.blocked = bytearray(), bytearray()
        self.scalars: list[tuple[int, float, bool, bool]] = []

    def add(self, agent: AgentInfoProto) -> None:
        """Raises ValueError, and adds nothing, if the message does not fit the spec."""
        floats = [observation.float_data for observation in agent.observations]
        blocked = bytes(agent.action_mask) or self.all_allowed
        if [4 * len(f.data) for f in floats] != self.sizes or len(blocked) != len(self.all_allowed):
            raise ValueError("the sensors or the action mask changed size")
        for values, size in zip(floats, self.sizes, strict=True):
            if size:
                self.values += values.SerializeToString()[-size:]
        self.blocked += blocked
        self.scalars.append((agent.id, agent.reward + agent.group_reward, agent.done, agent.max_step_reached))

    def steps(self) -> Steps:
        n = len(self.scalars)
        agents, rewards, done, cut = np.array(self.scalars, np.float64).reshape(n, 4).T
        return Steps(
            agents.astype(np.int64),
            np.frombuffer(self.values, "<f4").reshape(n, self.spec.observation_size),
            rewards.astype(np.float32),
            (done > 0) & (cut == 0),
            (done > 0) & (cut > 0),
            ~np.frombuffer(self.blocked, bool).reshape(n, len(self.all_allowed)),
        )


def write_reports(spec: Spec, steps: Steps) -> Iterable[AgentInfoProto]:
    """Yields one message that is refilled for each row: copy or serialize it before the next."""
    agent = AgentInfoProto()
    fields = []
    for sensor, span in spec.spans():
        observation = agent.observations.add(
            name=sensor.name,
            shape=sensor.shape,
            dimension_properties=PROPERTIES.get(sensor.kind, [NO_PROPERTY] * len(sensor.shape)),
            observation_type=GOAL_SIGNAL * sensor.goal_signal,
        )
        observation.float_data.data.extend([0.0] * sensor.size)
        prefix = observation.float_data.SerializeToString()[: -4 * sensor.size]
        fields.append((observation.float_data, prefix, 4 * span.start, 4 * span.stop))
    observations = steps.observations.astype("<f4")
    scalars = (steps.agents, steps.rewards, steps.done, steps.truncated, ~steps.masks)
    for row, (id_, reward, done, cut, blocked) in enumerate(zip(*(s.tolist() for s in scalars), strict=True)):
        agent.id, agent.reward, agent.done, agent.max_step_reached = id_, reward, done, cut
        agent.action_mask[:] = blocked if any(blocked) else ()
        packed = observations[row].tobytes()
        for values, prefix, start, stop in fields:
            values.ParseFromString(prefix + packed[start:stop])
        yield agent
