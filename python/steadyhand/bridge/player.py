"""The scene's end of ML-Agents' gRPC protocol: a stand-in for pressing Play."""

import time
from collections.abc import Callable, Sequence

import grpc
import numpy as np
from mlagents_envs.communicator_objects.command_pb2 import QUIT, RESET
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub
from mlagents_envs.side_channel import IncomingMessage
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

from steadyhand.bridge.messages import write_reports, write_spec
from steadyhand.bridge.wire import CLOSING, OK, PROTOCOL, SIZE_LIMIT, declare_capabilities
from steadyhand.core.spec import Spec
from steadyhand.core.steps import Steps, VectorEnv
from steadyhand.errors import InputError

CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.min_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
    SIZE_LIMIT,
]


def configure(stages: Sequence[VectorEnv], side_channel: bytes) -> None:
    """Hand the stages their environment parameters. Other channels mean nothing without an engine."""
    ours, position = EnvironmentParametersChannel().channel_id.bytes_le, 0
    while position < len(side_channel):
        message = IncomingMessage(side_channel, position + 16)
        channel, position = side_channel[position : position + 16], position + 20 + message.read_int32()
        if channel != ours:
            continue
        name = message.read_string()
        if message.read_int32() != EnvironmentParametersChannel.EnvironmentDataTypes.FLOAT:
            raise InputError(
                f"environment_parameters samples {name}, but this scene takes plain values only."
            )
        value = message.read_float32()
        for vector_env in stages:
            vector_env.configure(name, value)


def serve(
    stages: Sequence[VectorEnv], port: int, wait: float = 60.0, expected: Callable[[], bool] = lambda: True
) -> int:
    """Play for the trainer on this machine until it is done, and give the number of steps.

    Waits `wait` seconds for it to listen, or until it is no longer `expected`.
    """
    with grpc.insecure_channel(f"localhost:{port}", CHANNEL_OPTIONS) as channel:
        deadline, ready = time.monotonic() + wait, grpc.channel_ready_future(channel)
        while not ready.done():
            if time.monotonic() > deadline or not expected():
                raise InputError(
                    f"No trainer listens on port {port}. Start mlagents-learn or steadyhand train first."
                )
            time.sleep(0.02)
        exchange, steps = UnityToExternalProtoStub(channel).Exchange, 0
        try:
            hello = UnityMessageProto(header={"status": OK})
            about = hello.unity_output.rl_initialization_output
            about.name, about.communication_version, about.package_version = (
                "steadyhand",
                PROTOCOL,
                "steadyhand",
            )
            declare_capabilities(about.capabilities)
            seed = exchange(hello).unity_input.rl_initialization_input.seed
            reply, introduced = exchange(UnityMessageProto(header={"status": OK})), set[str]()
            while reply.header.status == OK and (order := reply.unity_input.rl_input).command != QUIT:
                configure(stages, order.side_channel)
                message = UnityMessageProto(header={"status": OK})
                for vector_env in stages:
                    name = f"{vector_env.spec.behavior}?team=0"
                    if order.command == RESET:
                        reports = vector_env.reset(seed + steps)
                    else:
                        rows = [
                            [*a.continuous_actions, *a.discrete_actions]
                            for a in order.agent_actions[name].value
                        ]
                        reports = vector_env.step(
                            np.array(rows, np.float32).reshape(-1, vector_env.spec.action_size)
                        )
                    _add(message, name, vector_env.spec, reports, introduced)
                reply, steps = exchange(message), steps + 1
        except grpc.RpcError:
            pass  # as for Unity, a trainer that is gone means that play is over
        except BaseException:
            exchange.future(UnityMessageProto(header={"status": CLOSING}), timeout=1.0).exception()
            raise
        return steps


def _add(message: UnityMessageProto, name: str, spec: Spec, reports: Steps, introduced: set[str]) -> None:
    """A behavior's parameters go with its first agents."""
    output = message.unity_output
    agents = output.rl_output.agentInfos[name].value
    for agent in write_reports(spec, reports):
        agents.append(agent)
    if len(reports) and name not in introduced:
        output.rl_initialization_output.brain_parameters.append(write_spec(spec, is_training=True))
        introduced.add(name)
