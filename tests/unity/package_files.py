"""Reads the package's files, with none of the code that wrote them."""

import re
from functools import cache

import yaml
from dotnet import UNITY
from unityparser import UnityDocument

PACKAGE = UNITY / "com.steadyhand.assist"
SCENES = sorted(PACKAGE.rglob("*.unity"))
ML_AGENTS = {
    "5d1c4e0b1822b495aa52bc52839ecb30": "BehaviorParameters",
    "f2902496c0120472b90269f94a0aec7e": "DemonstrationRecorder",
    "38b7cc1f5819445aa85e9a9b054552dc": "VectorSensorComponent",
}
COMMON = {"m_GameObject", "m_Enabled", "m_Script"}
FIELD = re.compile(
    r"^ +(?:\[SerializeField[^\]]*\](?: protected)?|public) ([\w.\[\]]+) (\w+)(?: = .*)?;$", re.MULTILINE
)


@cache
def metas():
    return {m.with_suffix(""): yaml.load(m.read_text(), yaml.BaseLoader) for m in PACKAGE.rglob("*.meta")}


@cache
def by_guid():
    return {meta["guid"]: path for path, meta in metas().items()}


@cache
def objects(path):
    """fileID -> (kind, fields). A MonoBehaviour's kind is its script's name, and scalars are strings."""
    found = {}
    for entry in UnityDocument.load_yaml(path).entries:
        kind, fields = type(entry).__name__, entry.get_serialized_properties_dict()
        if kind == "MonoBehaviour":
            guid = fields["m_Script"]["guid"]
            kind = ML_AGENTS.get(guid) or by_guid()[guid].stem
        assert entry.anchor not in found
        found[entry.anchor] = kind, fields
    return found


def walk(value):
    """Every mapping in a value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from walk(item)


@cache
def source(name):
    path = next(PACKAGE.rglob(f"{name}.cs"), None)
    return path and path.read_text(encoding="utf-8")


def lineage(name):
    """A C# type, then its bases as far as the first that is not ours."""
    bases = re.findall(rf"class {name} : (\w+)", source(name) or "")
    return [name, *(ancestor for base in bases for ancestor in lineage(base))]


def declared(name):
    """One of our types' serialized fields, with those it inherits: name -> type."""
    fields = {field: kind for each in lineage(name) for kind, field in FIELD.findall(source(each) or "")}
    return fields | ({"MaxStep": "int"} if "Agent" in lineage(name) else {})
