"""A message on the wire, apart from its bulk: each behavior's list of reports or of actions.

Protobuf handles the rest of the message. The lists stay bytes, which `records` reads and writes whole.
"""

from collections.abc import Mapping

from google.protobuf.descriptor import FieldDescriptor
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto

from steadyhand.bridge.protobuf import find, without, wrap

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
    key, value = path[-1].message_type.fields
    entries = (wrap(wrap(name.encode(), key) + wrap(body, value), path[-1]) for name, body in lists.items())
    data = message.SerializeToString()
    return _insert(data, path[:-1], b"".join(entries)) if lists else data


def without_lists(data: bytes, path: FieldPath) -> tuple[UnityMessageProto, dict[str, memoryview]]:
    """The reverse of `with_lists`."""
    key, value = path[-1].message_type.fields
    rest, entries = _remove(memoryview(data), path)
    lists = {b"".join(find(entry, key)).decode(): body for entry in entries for body in find(entry, value)}
    return UnityMessageProto.FromString(rest), lists


def _insert(data: bytes, path: FieldPath, entries: bytes) -> bytes:
    """Adds fields to the message at the end of `path`, so that the whole is as protobuf would write it."""
    if not path:
        return data + entries
    return without(data, path[0]) + wrap(_insert(b"".join(find(data, path[0])), path[1:], entries), path[0])


def _remove(data: memoryview, path: FieldPath) -> tuple[bytes, list[memoryview]]:
    """A message without the field at the end of `path`, and that field's values."""
    rest, found = without(data, path[0]), find(data, path[0])
    if len(path) == 1:
        return rest, found
    inner = [_remove(part, path[1:]) for part in found]
    rest += b"".join(wrap(kept, path[0]) for kept, _ in inner)
    return rest, [value for _, values in inner for value in values]
