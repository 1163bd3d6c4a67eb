"""Where a behavior's run writes, so that it spoils no other run's work."""

import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from steadyhand.errors import InputError
from steadyhand.files import remove_partials, write_atomically
from steadyhand.training import checkpoints
from steadyhand.training.job import BELIEF, REPORT, SUMMARY

PASS_THROUGH = ".pass-through"  # marks a folder whose model only hands on the person's input


def model_beside(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.onnx")


class Folder:
    """results/<run-id>/<Behavior>, or <Behavior>.pending while an earlier run's results are there."""

    def __init__(self, home: Path, resume: bool, inference: bool) -> None:
        self.home, self.pending = home, home.with_name(f"{home.name}.pending")
        self.lock = FileLock(home.with_name(f".{home.name}.lock"), thread_local=False)
        self.is_ours = resume  # whether the files at `path` are this run's
        earlier = (
            [self.pending / checkpoints.LATEST] if resume else [home / checkpoints.LATEST, model_beside(home)]
        )
        self.path = self.pending if any(file.exists() for file in earlier) and not inference else home

    @property
    def is_pending(self) -> bool:
        return self.path == self.pending

    @property
    def is_untouched(self) -> bool:
        """Whether all that is there is an earlier run's."""
        return self.is_pending and not self.is_ours

    @property
    def model(self) -> Path:
        return model_beside(self.path)

    def claim(self) -> None:
        """The system frees the lock when the process ends, however it does."""
        try:
            self.lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is training in {self.home}. Wait for it, stop it, or choose another --run-id."
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.home.parent} cannot be written to: {error.strerror}. Choose another --results-dir."
            ) from None
        if self.is_ours:
            remove_partials(self.path)
            remove_partials(self.path.parent)

    def release(self) -> None:
        self.lock.release(force=True)

    def write(self, checkpoint: bytes, step: int | None, keep: int, model: bytes | None) -> None:
        """What another run left is removed last, once this one's files are safe."""
        stale = [] if self.is_ours else checkpoints.numbered(self.path)
        checkpoints.write(self.path, checkpoint, step, keep if self.is_ours else 0)
        if model:
            write_atomically(self.model, model)
        if not self.is_ours:
            others = (self.path / name for name in (BELIEF, SUMMARY, REPORT, PASS_THROUGH))
            for file in {*stale, *others} - {checkpoints.named(self.path, step)}:
                file.unlink(missing_ok=True)
        self.is_ours = True

    def publish(self, files: dict[str, bytes], helps: bool) -> None:
        (self.path / PASS_THROUGH).unlink(missing_ok=True)
        for name, content in (files if helps else files | {PASS_THROUGH: b""}).items():
            write_atomically(self.path / name, content)

    def move_home(self, helps: bool) -> None:
        """A finished run does, unless its pass-through would replace results that may be worth more."""
        if self.is_pending and (helps or (self.home / PASS_THROUGH).exists()):
            checkpoint, model = (self.path / checkpoints.LATEST).read_bytes(), self.model.read_bytes()
            self.path, self.is_ours = self.home, False
            self.write(checkpoint, None, 0, model)
            for step, file in checkpoints.steps(self.pending).items():
                file.replace(checkpoints.named(self.home, step))
            shutil.rmtree(self.pending)
            model_beside(self.pending).unlink()
