"""Our arrays-at-once encoding of the wire, against protobuf's own and ML-Agents' reader."""

import numpy as np
import pytest
from helpers import MIXED
from mlagents_envs.communicator_objects.agent_info_pb2 import AgentInfoProto
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.rpc_utils import behavior_spec_from_proto, steps_from_proto

from steadyhand.bridge.envelope import ACTIONS, REPORTS, with_lists, without_lists
from steadyhand.bridge.messages import write_sensor, write_spec
from steadyhand.bridge.records import ActionCodec, ReportReader, ReportWriter
from steadyhand.core.spec import Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import InputError

NAME = "Mixed?team=0"


def random_steps(n, seed):
    """Protobuf leaves out zeros and shortens small numbers, so these come in many layouts."""
    rng = np.random.default_rng(seed)
    ending = rng.integers(6, size=n)
    return Steps(
        rng.permutation([0, -1, -300, 2**31 - 1, *rng.choice(40_000, n, replace=False) + 1])[:n],
        rng.normal(size=(n, MIXED.observation_size)).astype(np.float32),
        (rng.normal(size=n) * rng.integers(2, size=n)).astype(np.float32),
        ending == 0,
        ending == 1,
        rng.random((n, sum(MIXED.branches))) > 0.1,
    )


def by_protobuf(steps, **others):
    message = UnityMessageProto(header={"status": 200})
    message.unity_output.rl_output.side_channel = b"news"
    for row in range(len(steps)):
        report = AgentInfoProto(
            id=steps.agents[row],
            reward=steps.rewards[row] + 0.0,
            done=bool(steps.done[row]),
            max_step_reached=bool(steps.truncated[row]),
            action_mask=() if steps.masks[row].all() else (~steps.masks[row]).tolist(),
            **others,
        )
        for sensor, span in MIXED.spans():
            report.observations.append(write_sensor(sensor))
            report.observations[-1].float_data.data.extend(steps.observations[row, span])
        message.unity_output.rl_output.agentInfos[NAME].value.append(report)
    return message


def read(reader, message):
    return reader.steps(without_lists(message.SerializeToString(), REPORTS)[1].get(NAME, b""))


def test_reports_are_read_and_written_as_protobuf_does():
    reader, writer = ReportReader(MIXED, "the scene"), ReportWriter(MIXED)
    for seed, n in enumerate([1, 200, 7, 200]):
        steps = random_steps(n, seed)
        message = by_protobuf(steps)
        np.testing.assert_equal(vars(read(reader, message)), vars(steps))
        rest, _ = without_lists(message.SerializeToString(), REPORTS)
        assert rest.unity_output.rl_output.side_channel == b"news"
        assert UnityMessageProto.FromString(with_lists(rest, REPORTS, {NAME: writer.write(steps)})) == message
    assert len(reader.steps(b"")) == 0


def test_a_group_reward_counts_as_it_does_for_ml_agents():
    message = by_protobuf(random_steps(30, 0), group_id=3, group_reward=0.25)
    reports = message.unity_output.rl_output.agentInfos[NAME].value
    theirs, _ = steps_from_proto(reports, behavior_spec_from_proto(write_spec(MIXED, True), reports[0]))
    ours = read(ReportReader(MIXED, "the scene"), message)
    np.testing.assert_array_equal(ours.rewards[~ours.done], theirs.reward + theirs.group_reward)
    np.testing.assert_array_equal(ours.masks[~ours.done], ~np.hstack(theirs.action_mask))


@pytest.mark.parametrize("spec", [MIXED, Spec("Keys", (), 0, (300, 2)), Spec("Stick", (), 3)])
def test_actions_are_written_as_protobuf_reads_them(spec):
    rng, codec = np.random.default_rng(0), ActionCodec(spec)
    parts = [rng.normal(size=(50, spec.continuous)), *(rng.integers(n, size=(50, 1)) for n in spec.branches)]
    actions = np.hstack(parts).astype(np.float32)
    data = with_lists(UnityMessageProto(), ACTIONS, {NAME: codec.write(actions)})
    sent = UnityMessageProto.FromString(data).unity_input.rl_input.agent_actions[NAME].value
    np.testing.assert_array_equal([[*a.continuous_actions, *a.discrete_actions] for a in sent], actions)
    np.testing.assert_array_equal(codec.read(without_lists(data, ACTIONS)[1][NAME]), actions)


def test_agents_with_other_sensors_are_named():
    message = by_protobuf(random_steps(5, 0))
    message.unity_output.rl_output.agentInfos[NAME].value[3].observations[1].float_data.data.append(1)
    with pytest.raises(InputError, match="Agents named Mixed differ"):
        read(ReportReader(MIXED, "the scene"), message)
