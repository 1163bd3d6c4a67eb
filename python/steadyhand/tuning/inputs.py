"""The files that a config names, packed to travel to any worker."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from steadyhand.bridge.demo import demo_files
from steadyhand.bridge.demonstrations import demo_location
from steadyhand.errors import InputError
from steadyhand.people.spelling import is_recording
from steadyhand.training.job import BELIEF
from steadyhand.training.pilots import belief_checkpoint

MOST_BYTES = 2 << 30
SECTIONS = ("hyperparameters", "behavioral_cloning", "reward_signals", "gail")
WITH_PATHS = (*SECTIONS, "demo_path", "pilot", "belief", "init_path")


class Inputs:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # a path as the user gave it -> where it lies once unpacked
        self.files: dict[str, bytes] = {}

    def pack(self, behavior: str, settings: dict[str, Any], person: str | None) -> None:
        given = settings.get("hyperparameters") or {}
        pilots = given["pilot"] if isinstance(given.get("pilot"), list) else [given.get("pilot")]
        people = [name for name in (*pilots, person) if name and is_recording(name)]
        gail = (settings.get("reward_signals") or {}).get("gail")
        sections = (section or {} for section in (given, settings.get("behavioral_cloning"), gail))
        for text in filter(None, (*(section.get("demo_path") for section in sections), *people)):
            self._add(str(text), demo_files)
        if text := settings.get("init_path"):
            self._add(text, lambda path: [path])
        if text := given.get("belief"):
            self._add(text, lambda path: [file := belief_checkpoint(path, behavior), file.with_name(BELIEF)])

    def _add(self, text: str, contents: Callable[[Path], list[Path]]) -> None:
        if text in self.names:
            return
        path, place = demo_location(text), str(len(self.names))
        try:
            files = contents(path)
            if sum(file.stat().st_size for file in files) + sum(map(len, self.files.values())) > MOST_BYTES:
                raise InputError(f"With {text}, the sweep's files are over {MOST_BYTES >> 30} GB. Use fewer.")
            self.files |= {f"{place}/{file.name}": file.read_bytes() for file in files}
        except OSError as error:
            raise InputError(
                f"{error.filename} could not be read: {error.strerror}. Check the path."
            ) from None
        self.names[text] = place if path.is_dir() else f"{place}/{files[0].name}"

    def unpack(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    def moved(self, value: Any, folder: Path) -> Any:
        """A behavior's settings, or one of them, with each path leading into `folder`."""
        if isinstance(value, dict):
            return {
                key: self.moved(part, folder) if key in WITH_PATHS else part for key, part in value.items()
            }
        if isinstance(value, list):
            return [self.moved(part, folder) for part in value]
        return str(folder / self.names[str(value)]) if str(value) in self.names else value

    def restored(self, message: str, folder: Path) -> str:
        """With the user's own paths."""
        for text, name in reversed(self.names.items()):
            message = message.replace(str(folder / name), text)
        return message
