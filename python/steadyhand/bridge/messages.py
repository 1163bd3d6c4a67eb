"""A behavior's spec in ML-Agents' protobuf messages and back, for recordings and the wire alike."""

from collections.abc import Sequence

from mlagents_envs.communicator_objects.agent_info_pb2 import AgentInfoProto
from mlagents_envs.communicator_objects.brain_parameters_pb2 import BrainParametersProto
from mlagents_envs.communicator_objects.observation_pb2 import ObservationProto

from steadyhand.core.spec import Sensor, Spec

# Values of ML-Agents' enums: of a kind of action, of a kind of observation, and of a dimension's properties.
CONTINUOUS, GOAL_SIGNAL = 1, 1
NO_PROPERTY, TRANSLATIONAL, VARIABLE_SIZE = 1, 2, 4
PROPERTIES = {"image": [NO_PROPERTY, TRANSLATIONAL, TRANSLATIONAL], "buffer": [VARIABLE_SIZE, NO_PROPERTY]}


def behavior_name(brain_name: str) -> str:
    return brain_name.partition("?")[0]


def is_channels_last(shape: Sequence[int], properties: Sequence[int]) -> bool:
    """Before version 3, ML-Agents gave an image as [height, width, channels]."""
    return len(shape) == 3 and (not any(properties) or list(properties) == PROPERTIES["image"][::-1])


def read_sensor(
    name: str,
    shape: Sequence[int],
    properties: Sequence[int],
    observation_type: int,
    compressed: bool = False,
) -> Sensor:
    shape = (shape[2], shape[0], shape[1]) if is_channels_last(shape, properties) else tuple(shape)
    is_buffer = list(properties) == PROPERTIES["buffer"] and len(shape) == 2
    return Sensor(name, shape, observation_type == GOAL_SIGNAL, is_buffer, compressed)


def write_sensor(sensor: Sensor) -> ObservationProto:
    """With no values yet."""
    return ObservationProto(
        name=sensor.name,
        shape=sensor.shape,
        dimension_properties=PROPERTIES.get(sensor.kind, [NO_PROPERTY] * len(sensor.shape)),
        observation_type=GOAL_SIGNAL * sensor.goal_signal,
    )


def read_spec(brain: BrainParametersProto, agent: AgentInfoProto) -> Spec:
    sensors = tuple(
        read_sensor(o.name, o.shape, o.dimension_properties, o.observation_type, bool(o.compression_type))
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
