"""A message on the wire, apart from its bulk: each behavior's list of reports or of actions.

Protobuf handles the rest of the message. The lists stay bytes, which `records` reads and writes whole.
"""

from collections.abc import Mapping

from google.protobuf.descriptor import FieldDescriptor
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto

from steadyhand.bridge.protobuf import Bytes, split, wrap

SERVICE, METHOD = "communicator_objects.UnityToExternalProto", "Exchange"

FieldPath = tuple[FieldDescriptor, ...]  # from a whole message down to its map from behaviors' names to lists


def _path(*names: str) -> FieldPath:
    message, path = UnityMessageProto.DESCRIPTOR, []
    for name in names:
        path.append(message.fields_by_name[name])
        message = path[-1].message_type
    return tuple(path)


REPORTS = _path("unity_output", "rl_output", "agentInfos")
ACTIONS = _path("unity_input", "rl_input", "agent_actions")


def with_lists(message: UnityMessageProto, path: FieldPath, lists: Mapping[str, bytes]) -> bytes:
    """The bytes of a message that also holds these lists, by behavior."""
    (key, value), entries = path[-1].message_type.fields, []
    for name, body in lists.items():
        entries += wrap(wrap([name.encode()], key) + wrap([body], value), path[-1])
    data = message.SerializeToString()
    return b"".join(_insert(data, path[:-1], entries)) if lists else data


def without_lists(data: bytes, path: FieldPath) -> tuple[UnityMessageProto, dict[str, memoryview]]:
    """The reverse of `with_lists`."""
    (key, value), (rest, entries), lists = path[-1].message_type.fields, _remove(data, path), {}
    for entry in entries:
        others, bodies = split(entry, value)
        lists[b"".join(split(others, key)[1]).decode()] = bodies[-1] if bodies else memoryview(b"")
    return UnityMessageProto.FromString(rest), lists


def _insert(data: bytes, path: FieldPath, entries: list[bytes]) -> list[bytes]:
    """Adds fields to the message at the end of `path`, so that the whole is as protobuf would write it."""
    if not path:
        return [data, *entries]
    rest, found = split(data, path[0])
    return [rest, *wrap(_insert(b"".join(found), path[1:], entries), path[0])]


def _remove(data: Bytes, path: FieldPath) -> tuple[bytes, list[memoryview]]:
    """A message without the field at the end of `path`, and that field's values."""
    rest, found = split(data, path[0])
    if len(path) == 1:
        return rest, found
    values: list[memoryview] = []
    for inner in found:
        kept, removed = _remove(inner, path[1:])
        rest, values = b"".join([rest, *wrap([kept], path[0])]), values + removed
    return rest, values
