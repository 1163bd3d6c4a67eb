"""The trainer's end of ML-Agents' gRPC protocol: we serve, and the editor or a build dials in."""

import logging
import queue
import socket
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import numpy as np
from mlagents_envs import __version__ as package_version
from mlagents_envs.communicator_objects import unity_to_external_pb2_grpc as service
from mlagents_envs.communicator_objects.capabilities_pb2 import UnityRLCapabilitiesProto
from mlagents_envs.communicator_objects.command_pb2 import RESET, STEP
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.env_utils import launch_executable
from mlagents_envs.exception import UnityEnvironmentException

from steadyhand.bridge.messages import ReportReader, read_spec
from steadyhand.core.spec import Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import Disconnected, InputError, Stopped

PROTOCOL = "1.5.0"
OK, CLOSING = 200, 400
SIZE_LIMIT = ("grpc.max_receive_message_length", 256 << 20)

log = logging.getLogger(__name__)


def declare_capabilities(capabilities: UnityRLCapabilitiesProto) -> None:
    for field in capabilities.DESCRIPTOR.fields:
        setattr(capabilities, field.name, True)


def free_port(count: int = 1) -> int:
    """The first of so many in a row, on loopback."""
    for _ in range(100):
        with suppress(OSError, OverflowError), ExitStack() as probes:
            first = probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for port in range(first + 1, first + count):
                probes.enter_context(socket.create_server(("127.0.0.1", port)))
            return first
    raise InputError(f"This machine has no {count} free ports in a row. Run fewer copies of the build.")


class Connection(service.UnityToExternalProtoServicer):
    """One editor or build. Behaviors go by their full names, such as `Lander?team=0`."""

    def __init__(
        self,
        port: int,
        timeout: float,
        host: str = "localhost",
        build: str | None = None,
        arguments: Sequence[str] = (),
    ) -> None:
        self.port, self.timeout = port, timeout
        self.specs: dict[str, Spec] = {}
        self.side_channel = b""  # what the scene last sent on it
        self.requests: queue.SimpleQueue[UnityMessageProto] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[UnityMessageProto] = queue.SimpleQueue()
        self.process: subprocess.Popen | None = None
        self.server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.so_reuseport", 0), SIZE_LIMIT])
        service.add_UnityToExternalProtoServicer_to_server(self, self.server)
        try:
            self.server.add_insecure_port(f"{host}:{port}")
        except RuntimeError:
            raise InputError(
                f"Cannot listen on {host}:{port}. Stop the other trainer, or change --port."
            ) from None
        self.server.start()
        if not build:
            log.info("Listening on port %d. Press Play in the Unity editor.", port)
        try:
            self.process = (
                launch_executable(build, ["--mlagents-port", str(port), *arguments]) if build else None
            )
        except UnityEnvironmentException as error:
            self.close()
            raise InputError(str(error)) from None

    def Exchange(self, request: UnityMessageProto, context: grpc.ServicerContext) -> UnityMessageProto:
        self.requests.put(request)
        return self.replies.get()

    def _next(self) -> UnityMessageProto:
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            try:
                request = self.requests.get(timeout=0.2)
            except queue.Empty:
                if self.process and self.process.poll() is not None:
                    raise Disconnected(f"The build quit with exit code {self.process.returncode}.") from None
                continue
            if request.header.status != OK:
                raise Stopped("The scene was stopped.")
            return request
        raise Disconnected(
            f"Nothing came from the scene on port {self.port} for {self.timeout:g} s. It must be playing, "
            "with Behavior Type set to Default. Unity pauses when its window loses focus, unless Run In "
            "Background is ticked under Project Settings > Player > Resolution and Presentation."
        )

    def greet(self, seed: int, areas: int = 1) -> None:
        theirs = self._next().unity_output.rl_initialization_output.communication_version
        if theirs.partition(".")[0] != PROTOCOL.partition(".")[0]:
            raise InputError(
                f"The scene speaks ML-Agents protocol {theirs}, and we speak {PROTOCOL}. Update ML-Agents."
            )
        reply = UnityMessageProto(header={"status": OK})
        greeting = reply.unity_input.rl_initialization_input
        greeting.seed, greeting.num_areas = seed, areas
        greeting.communication_version, greeting.package_version = PROTOCOL, package_version
        declare_capabilities(greeting.capabilities)
        self.replies.put(reply)
        self._next()

    def send(self, actions: dict[str, np.ndarray] | None, side_channel: bytes = b"") -> None:
        """Step with these actions or, given none, reset."""
        reply = UnityMessageProto(header={"status": OK})
        message = reply.unity_input.rl_input
        message.command, message.side_channel = RESET if actions is None else STEP, side_channel
        for name, rows in (actions or {}).items():
            split = self.specs[name].continuous
            if len(rows):
                add = message.agent_actions[name].value.add
                for continuous, discrete in zip(
                    rows[:, :split].tolist(), rows[:, split:].astype(int).tolist(), strict=True
                ):
                    add(continuous_actions=continuous, discrete_actions=discrete)
        self.replies.put(reply)

    def receive(self) -> dict[str, Steps]:
        output = self._next().unity_output
        agents, self.side_channel = output.rl_output.agentInfos, output.rl_output.side_channel
        for brain in output.rl_initialization_output.brain_parameters:
            if agents[brain.brain_name].value:
                self.specs[brain.brain_name] = read_spec(brain, agents[brain.brain_name].value[0])
        steps = {}
        for name, spec in self.specs.items():
            reader = ReportReader(spec)
            try:
                for agent in agents[name].value:
                    reader.add(agent)
            except ValueError as error:
                raise InputError(
                    f"Agents named {spec.behavior} differ: {error}. Give them the same sensors."
                ) from None
            steps[name] = reader.steps()
        return steps

    def close(self) -> None:
        for _ in range(2):  # one for a call under way, one for a last goodbye
            self.replies.put(UnityMessageProto(header={"status": CLOSING}))
        self.server.stop(grace=1.0).wait()
        if self.process:
            try:
                self.process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                self.process.kill()
