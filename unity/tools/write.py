"""Write the samples' scenes and materials, and a .meta file for whatever lacks one.

Run it after adding a file or changing a scene: uv run python unity/tools/write.py
"""

from pathlib import Path

import lander
from assets import assets, meta, meta_of

SAMPLES = (lander,)


def generated() -> dict[Path, str]:
    return {path: text for sample in SAMPLES for path, text in sample.build().files().items()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, newline="\n")
    for path in assets():
        if not meta_of(path).exists():
            meta_of(path).write_text(meta(path), newline="\n")
