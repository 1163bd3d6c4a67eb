"""The package's files as Unity knows them: a GUID each, in a .meta file, and Unity's dialect of YAML."""

import re
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1] / "com.steadyhand.assist"
ONNX_IMPORTER = "f22407ba6b4157b4a93d0a670bd3dd57"
SCRIPT, MATERIAL, SHADER, MODEL = 11500000, 2100000, 4800000, 5022602860645237092  # an asset's main fileID

Fields = dict[str, Any]


class Inline(Fields):
    """Written on one line, as Unity writes references, vectors and colours."""


def inline(keys: str, values: tuple[float, ...]) -> Inline:
    return Inline({key: round(value, 5) + 0 for key, value in zip(keys, values, strict=True)})


def colour(rgb: str) -> Inline:
    return inline("rgba", (*(channel / 255 for channel in bytes.fromhex(rgb)), 1)[:4])


def script(guid: str) -> Inline:
    return Inline(fileID=SCRIPT, guid=guid, type=3)


IMPORTERS: dict[str, tuple[str, Fields]] = {
    ".cs": ("MonoImporter", {"serializedVersion": 2, "defaultReferences": [], "executionOrder": 0}),
    ".asmdef": ("AssemblyDefinitionImporter", {}),
    ".shader": ("ShaderImporter", {"defaultTextures": [], "nonModifiableTextures": []}),
    ".mat": ("NativeFormatImporter", {"mainObjectFileID": MATERIAL}),
    ".onnx": ("ScriptedImporter", {"serializedVersion": 2, "script": script(ONNX_IMPORTER)}),
    ".json": ("PackageManifestImporter", {}),
    ".md": ("TextScriptImporter", {}),
}


def lines(fields: Fields, indent: str = "") -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, list) and value:
            yield f"{indent}{key}:"
            for item in value:
                head, *rest = lines(item) if type(item) is dict else [_scalar(item)]
                yield f"{indent}- {head}"
                yield from (f"{indent}  {line}" for line in rest)
        elif type(value) is dict and value:
            yield f"{indent}{key}:"
            yield from lines(value, indent + "  ")
        else:
            yield f"{indent}{key}: {_scalar(value)}"


def _scalar(value: Any) -> str:
    if isinstance(value, Inline):
        return "{" + ", ".join(f"{key}: {item}" for key, item in value.items()) + "}"
    if isinstance(value, str) and re.search(r": |#|^[-'\"\[{]", value):
        return "'" + value.replace("'", "''") + "'"
    return str(value)


def serialized(objects: list[tuple[int, int, str, Fields]]) -> str:
    """A file of objects, each a class number, a fileID, the class's name and its fields."""
    text = ["%YAML 1.1", "%TAG !u! tag:unity3d.com,2011:"]
    for number, file_id, name, fields in objects:
        text += [f"--- !u!{number} &{file_id}", *lines({name: fields})]
    return "\n".join(text) + "\n"


def meta_of(path: Path) -> Path:
    return path.with_name(path.name + ".meta")


def guid(path: Path) -> str:
    """A file keeps the GUID that it has. A new one's comes from its path."""
    if meta_of(path).exists():
        return re.findall(r"^guid: (\w+)", meta_of(path).read_text(), re.MULTILINE)[0]
    return uuid.uuid5(uuid.NAMESPACE_URL, path.relative_to(PACKAGE.parent).as_posix()).hex


def meta(path: Path) -> str:
    importer, settings = IMPORTERS.get(path.suffix, ("DefaultImporter", {}))
    folder = {"folderAsset": "yes"} if path.is_dir() else {}
    fields = {"fileFormatVersion": 2, "guid": guid(path), **folder}
    return "\n".join(lines(fields | {importer: {"externalObjects": {}, **settings}})) + "\n"


def assets() -> list[Path]:
    """All that needs a .meta file. Unity skips hidden files, and a folder that ends in ~ has none."""
    paths = sorted(PACKAGE.rglob("*"))
    return [p for p in paths if not p.name.startswith(".") and not p.name.endswith((".meta", "~"))]
