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
from google.protobuf.message import DecodeError
from mlagents_envs import __version__ as package_version
from mlagents_envs.communicator_objects.agent_info_pb2 import AgentInfoProto
from mlagents_envs.communicator_objects.capabilities_pb2 import UnityRLCapabilitiesProto
from mlagents_envs.communicator_objects.command_pb2 import RESET, STEP
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.env_utils import launch_executable
from mlagents_envs.exception import UnityEnvironmentException

from steadyhand.bridge.envelope import ACTIONS, METHOD, REPORTS, SERVICE, with_lists, without_lists
from steadyhand.bridge.messages import read_spec
from steadyhand.bridge.protobuf import extents
from steadyhand.bridge.records import LIST_TAG, ActionCodec, ReportReader
from steadyhand.core.spec import Spec
from steadyhand.core.steps import Steps
from steadyhand.errors import Disconnected, InputError, Stopped

PROTOCOL = "1.5.0"
OK, CLOSING = 200, 400
SCRAMBLING = ("3.", "4.0.0")  # versions of the Unity package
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


class Connection:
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
        self.readers: dict[str, ReportReader] = {}
        self.actions: dict[str, ActionCodec] = {}
        self.version = ""  # of the scene's ML-Agents package
        self.side_channel = b""  # what the scene last sent on it
        self.requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.process: subprocess.Popen | None = None
        self.server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.so_reuseport", 0), SIZE_LIMIT])
        methods = {METHOD: grpc.unary_unary_rpc_method_handler(self._exchange)}
        self.server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE, methods)])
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

    def _exchange(self, request: bytes, context: grpc.ServicerContext) -> bytes:
        self.requests.put(request)
        return self.replies.get()

    def _next(self) -> tuple[UnityMessageProto, dict[str, memoryview]]:
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            try:
                request = self.requests.get(timeout=0.2)
            except queue.Empty:
                if self.process and self.process.poll() is not None:
                    raise Disconnected(f"The build quit with exit code {self.process.returncode}.") from None
                continue
            try:
                message, lists = without_lists(request, REPORTS)
            except (DecodeError, ValueError):
                raise InputError(f"What came in on port {self.port} is not a message of ML-Agents.") from None
            if message.header.status != OK:
                raise Stopped("The scene was stopped.")
            return message, lists
        raise Disconnected(
            f"Nothing came from the scene on port {self.port} for {self.timeout:g} s. It must be playing, "
            "with Behavior Type set to Default. Unity pauses when its window loses focus, unless Run In "
            "Background is ticked under Project Settings > Player > Resolution and Presentation."
        )

    def greet(self, seed: int, areas: int = 1) -> None:
        about = self._next()[0].unity_output.rl_initialization_output
        theirs, self.version = about.communication_version, about.package_version
        if theirs.partition(".")[0] != PROTOCOL.partition(".")[0]:
            raise InputError(
                f"The scene speaks ML-Agents protocol {theirs}, and we speak {PROTOCOL}. Update ML-Agents."
            )
        reply = UnityMessageProto(header={"status": OK})
        greeting = reply.unity_input.rl_initialization_input
        greeting.seed, greeting.num_areas = seed, areas
        greeting.communication_version, greeting.package_version = PROTOCOL, package_version
        declare_capabilities(greeting.capabilities)
        self.replies.put(reply.SerializeToString())
        self._next()

    def send(self, actions: dict[str, np.ndarray] | None, side_channel: bytes = b"") -> None:
        """Step with these actions or, given none, reset."""
        reply = UnityMessageProto(header={"status": OK})
        message = reply.unity_input.rl_input
        message.command, message.side_channel = RESET if actions is None else STEP, side_channel
        lists = {name: self.actions[name].write(rows) for name, rows in (actions or {}).items() if len(rows)}
        self.replies.put(with_lists(reply, ACTIONS, lists))

    def receive(self) -> dict[str, Steps]:
        message, lists = self._next()
        output = message.unity_output
        self.side_channel = output.rl_output.side_channel
        for brain in output.rl_initialization_output.brain_parameters:
            if reports := lists.get(brain.brain_name):
                start, stop = extents(reports, len(LIST_TAG))[0]
                self._meet(
                    brain.brain_name, read_spec(brain, AgentInfoProto.FromString(bytes(reports[start:stop])))
                )
        return {name: reader.steps(lists.get(name, b"")) for name, reader in self.readers.items()}

    def _meet(self, name: str, spec: Spec) -> None:
        self.specs[name], self.actions[name] = spec, ActionCodec(spec)
        self.readers[name] = ReportReader(spec, f"The scene's {spec.behavior}")
        raw = [s for s in spec.sensors if s.kind == "image" and s.shape[0] > 1 and not s.compressed]
        if raw and self.version.startswith(SCRAMBLING):
            log.warning(
                "ML-Agents %s can send an uncompressed image's values in another order than it gives them to "
                "a model, which would then fail in Unity. Set Compression to PNG on %s.",
                self.version,
                raw[0].name,
            )

    def close(self) -> None:
        for _ in range(2):  # one for a call under way, one for a last goodbye
            self.replies.put(UnityMessageProto(header={"status": CLOSING}).SerializeToString())
        self.server.stop(grace=1.0).wait()
        if self.process:
            try:
                self.process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                self.process.kill()
