"""The scene's end of ML-Agents' gRPC protocol: a stand-in for pressing Play."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import grpc
from mlagents_envs.communicator_objects.command_pb2 import QUIT, RESET
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.side_channel import IncomingMessage
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

from steadyhand.bridge.envelope import ACTIONS, METHOD, REPORTS, SERVICE, with_lists, without_lists
from steadyhand.bridge.messages import write_spec
from steadyhand.bridge.records import ActionCodec, ReportWriter
from steadyhand.bridge.wire import CLOSING, OK, PROTOCOL, SIZE_LIMIT, declare_capabilities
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
    stages: Sequence[VectorEnv],
    port: int,
    wait: float = 60.0,
    expected: Callable[[], bool] = lambda: True,
    compress: bool = False,
) -> int:
    """Play for the trainer on this machine until it is done, and give the number of steps.

    Waits `wait` seconds for it to listen, or until it is no longer `expected`. With `compress`,
    images are sent as PNG, as Unity's cameras and grids are by default.
    """
    with grpc.insecure_channel(f"localhost:{port}", CHANNEL_OPTIONS) as channel:
        deadline, ready = time.monotonic() + wait, grpc.channel_ready_future(channel)
        while not ready.done():
            if time.monotonic() > deadline or not expected():
                raise InputError(
                    f"No trainer listens on port {port}. Start mlagents-learn or steadyhand train first."
                )
            time.sleep(0.02)
        exchange, steps = channel.unary_unary(f"/{SERVICE}/{METHOD}"), 0
        behaviors = [_Behavior(vector_env, compress) for vector_env in stages]
        try:
            seed = UnityMessageProto.FromString(exchange(_hello())).unity_input.rl_initialization_input.seed
            message, reports = UnityMessageProto(header={"status": OK}), dict[str, bytes]()
            while True:
                reply, actions = without_lists(exchange(with_lists(message, REPORTS, reports)), ACTIONS)
                if reply.header.status != OK or (order := reply.unity_input.rl_input).command == QUIT:
                    break
                configure(stages, order.side_channel)
                message = UnityMessageProto(header={"status": OK})
                for behavior in behaviors:
                    if order.command == RESET:
                        news = behavior.vector_env.reset(seed + steps)
                    else:
                        news = behavior.vector_env.step(
                            behavior.actions.read(actions.get(behavior.name, b""))
                        )
                    reports[behavior.name] = behavior.report(news, message)
                steps += 1
        except grpc.RpcError:
            pass  # as for Unity, a trainer that is gone means that play is over
        except BaseException:
            goodbye = UnityMessageProto(header={"status": CLOSING}).SerializeToString()
            exchange.future(goodbye, timeout=1.0).exception()
            raise
        return steps


def _hello() -> bytes:
    hello = UnityMessageProto(header={"status": OK})
    about = hello.unity_output.rl_initialization_output
    about.name, about.package_version, about.communication_version = "steadyhand", "steadyhand", PROTOCOL
    declare_capabilities(about.capabilities)
    return hello.SerializeToString()


class _Behavior:
    def __init__(self, vector_env: VectorEnv, compress: bool) -> None:
        spec = vector_env.spec
        if compress:
            spec = replace(
                spec, sensors=tuple(replace(s, compressed=s.kind == "image") for s in spec.sensors)
            )
        self.vector_env, self.name, self.introduced = vector_env, f"{spec.behavior}?team=0", False
        self.actions, self.writer = ActionCodec(spec), ReportWriter(spec)

    def report(self, steps: Steps, message: UnityMessageProto) -> bytes:
        """The list of its agents' reports. Its parameters go into the message that has its first agents."""
        if len(steps) and not self.introduced:
            parameters = write_spec(self.vector_env.spec, is_training=True)
            message.unity_output.rl_initialization_output.brain_parameters.append(parameters)
            self.introduced = True
        return self.writer.write(steps)
