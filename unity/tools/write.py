"""Write the samples' scenes and materials, and a .meta file for whatever lacks one.

Run it after adding a file or changing a scene: uv run python unity/tools/write.py
"""

import json
from importlib import import_module
from pathlib import Path

from assets import PACKAGE, assets, meta, meta_of


def generated() -> dict[Path, str]:
    """Each sample in package.json is built by the module of its name."""
    samples = json.loads((PACKAGE / "package.json").read_text())["samples"]
    scenes = (import_module(sample["displayName"].lower()).build() for sample in samples)
    return {path: text for scene in scenes for path, text in scene.files().items()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, newline="\n")
    for path in assets():
        if not meta_of(path).exists():
            meta_of(path).write_text(meta(path), newline="\n")
