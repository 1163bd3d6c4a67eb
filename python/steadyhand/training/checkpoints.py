"""Checkpoints hold tensors and plain values only, so opening one runs no code."""

import io
import pickle
import re
from pathlib import Path
from typing import Any

import torch

from steadyhand.errors import InputError
from steadyhand.files import write_atomically

FORMAT_VERSION = 2
RENAMED = {"brain": "network", "mind": "policy", "cast": "prior"}  # since version 1, in any part of a key
LATEST = "checkpoint.pt"  # the name that --initialize-from looks for


def packed(identity: dict[str, Any], state: dict[str, Any]) -> bytes:
    """`identity` is whatever another run must share to make sense of `state`."""
    file = io.BytesIO()
    torch.save({"steadyhand_format_version": FORMAT_VERSION, "identity": identity, "state": state}, file)
    return file.getvalue()


def write(folder: Path, checkpoint: bytes, step: int | None, keep: int) -> None:
    """As the latest and, given a step, also as a numbered one."""
    for path in dict.fromkeys([folder / LATEST, named(folder, step)]):
        write_atomically(path, checkpoint)
    if keep > 0:
        for old in numbered(folder)[:-keep]:
            old.unlink()


def named(folder: Path, step: int | None) -> Path:
    return folder / (LATEST if step is None else f"{folder.name}-{step}.pt")


def steps(folder: Path) -> dict[int, Path]:
    pattern = re.compile(re.escape(folder.name) + r"-(\d+)\.pt")
    return {int(match[1]): path for path in folder.glob("*.pt") if (match := pattern.fullmatch(path.name))}


def numbered(folder: Path) -> list[Path]:
    """Oldest first."""
    return [path for _, path in sorted(steps(folder).items())]


def load(path: Path, identity: dict[str, Any]) -> dict[str, Any]:
    return read(path, identity)[1]


def read(path: Path, identity: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its whole identity, which must agree with this one, and its state."""
    if not path.is_file():
        raise InputError(f"There is no checkpoint at {path}. Check the run id, or start afresh with --force.")
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        version = saved["steadyhand_format_version"]
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, TypeError, ValueError):
        raise InputError(
            f"{path} is damaged, or is not a Steadyhand checkpoint. Copy a numbered checkpoint over it, or "
            "start from another run."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, from a newer Steadyhand. Upgrade to open it.")
    for key, value in identity.items():
        if saved["identity"].get(key) != value:
            raise InputError(
                f"{path} was trained with {key} = {saved['identity'].get(key)}, but this run has {value}. "
                "Change it back, or train afresh."
            )
    return saved["identity"], saved["state"] if version > 1 else _renamed(saved["state"])


def _renamed(state: dict[str, Any]) -> dict[str, Any]:
    def name(key: str) -> str:
        return ".".join(RENAMED.get(part, part) for part in key.split(".")) if isinstance(key, str) else key

    return {name(key): _renamed(value) if isinstance(value, dict) else value for key, value in state.items()}
