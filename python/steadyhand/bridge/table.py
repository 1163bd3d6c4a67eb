"""Recordings as CSV, one row per observation. docs/formats.md lists the columns."""

import re
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from steadyhand.bridge.cells import Cells
from steadyhand.bridge.recording import Recording, Rows, in_parts
from steadyhand.core.spec import GOAL, PILOT, Sensor, Spec
from steadyhand.errors import InputError
from steadyhand.files import write_atomically
from steadyhand.tables import SEPARATORS

# All that memory holds of a row. `actions` counts those that it has.
FACTS = np.dtype([("line", "u4"), ("episode", "i4"), ("step", "i4"), ("done", "?"), ("actions", "i2")])


@dataclass(frozen=True)
class Hints:
    """What a CSV does not say."""

    like: Spec | None = None
    behavior: str | None = None
    continuous: int | None = None
    branches: tuple[int, ...] | None = None


def _observation_columns(spec: Spec) -> list[str]:
    return [f"obs.{s.name or f'unnamed{k}'}.{i}" for k, s in enumerate(spec.sensors) for i in range(s.size)]


def _action_columns(spec: Spec) -> list[str]:
    return [f"action.{i}" for i in range(spec.action_size)]


def _mask_columns(spec: Spec) -> list[str]:
    return [f"mask.{i}" for i in range(sum(spec.branches))]


def write_csv(path: Path, *recordings: Rows) -> None:
    write_atomically(path, map(str.encode, _texts(recordings)))


def _texts(recordings: Sequence[Rows]) -> Iterator[str]:
    spec, masked = next(in_parts(recordings)).spec, not all(part.masks.all() for part in in_parts(recordings))
    actions, masks = _action_columns(spec), _mask_columns(spec) if masked else []
    names = [
        "episode",
        "step",
        *_observation_columns(spec),
        *actions,
        "reward",
        "terminated",
        "truncated",
        *masks,
    ]
    yield (
        ",".join('"' + n.replace('"', '""') + '"' if set(n) & {*SEPARATORS, '"'} else n for n in names) + "\n"
    )
    episode, step = -1, 0  # of the last row written
    for part in in_parts(recordings):
        episodes = part.episodes + episode + 1 - part.repeated
        steps = part.steps + step * (episodes == episode)
        flags = np.column_stack([part.terminated, part.truncated, part.masks[:, : len(masks)]]) * 1
        blocks = episodes, steps, part.observations, part.actions, part.rewards, flags
        table = pd.concat(map(pd.DataFrame, blocks), axis=1).set_axis(names, axis=1)[part.repeated :]
        table = table.astype(dict.fromkeys(actions[spec.continuous :], "Int64"))
        yield table.to_csv(index=False, header=False, lineterminator="\n")
        episode, step = episodes[-1], steps[-1]


class CsvRecording:
    """Checked as it is read. Its numbers wait in a temporary file, and memory holds only the rows' order."""

    def __init__(self, path: Path, hints: Hints) -> None:
        self.source, self.file = str(path), Cells(path)
        self.spec = spec = _spec(self.file, hints)
        self.widths = [spec.observation_size, spec.action_size, 1, 1, 1, sum(spec.branches)]
        self.has_steps = {"episode", "step"} <= set(self.file.names)
        self.episodes: dict[Any, int] = {}  # by label
        gathered = bytearray()
        try:
            with tempfile.NamedTemporaryFile(prefix="steadyhand-", delete=False) as spool:
                self.spool = Path(spool.name)
                weakref.finalize(self, self.spool.unlink, missing_ok=True)
                for chunk in self.file.chunks():
                    gathered += self._add(chunk, spool).tobytes()
        except OSError as error:
            raise InputError(
                f"{path} could not be copied to {tempfile.gettempdir()}: {error.strerror}. Make room there."
            ) from None
        if not gathered:
            raise InputError(f"{path} is empty: it has a header and no rows.")
        facts = np.frombuffer(gathered, FACTS)
        self.order = self._sorted(facts)
        self.last = np.append(np.diff(facts["episode"]) != 0, True) | facts["done"]
        if (lacking := (facts["actions"] < spec.action_size) & ~self.last).any():
            line = facts["line"][lacking.argmax()]
            raise InputError(f"{path} lacks an action on line {line}. Only an episode's last row may.")
        dropped = int((self.last & (facts["actions"] > 0)).sum())
        note = f"{path} has an action on the last row of {dropped} episodes. A .demo has no place for those."
        self.damage = [note] if dropped else []

    def __len__(self) -> int:
        return len(self.order)

    def rows(self, which: slice) -> Recording:
        spooled = np.memmap(self.spool, np.float32, "r", shape=(len(self), sum(self.widths)))
        columns = np.hsplit(np.asarray(spooled[self.order[which]]), np.cumsum(self.widths)[:-1])
        observations, actions, rewards, terminated, truncated, masks = columns
        last, terminated = self.last[which], terminated[:, 0] > 0
        cut = (truncated[:, 0] > 0) | (last & (np.arange(*which.indices(len(self))) < len(self) - 1))
        actions[last] = np.nan
        values = observations, actions, rewards[:, 0], terminated, cut & ~terminated, masks > 0
        return Recording(self.source, self.spec, *values, self.damage)

    def _add(self, chunk: pd.DataFrame, spool: IO[bytes]) -> np.ndarray:
        """Spools the rows' numbers, and gives what is needed to put them in order."""
        file, spec = self.file, self.spec
        observations = file.numbers(chunk, [name.lower() for name in _observation_columns(spec)])
        actions = file.numbers(chunk, names := _action_columns(spec), optional=True)
        fractions = np.nan_to_num(actions[:, spec.continuous :]) % 1 != 0
        file.refuse(chunk, names[spec.continuous :], fractions, "but a discrete action is a whole number")
        rewards = np.nan_to_num(file.numbers(chunk, ["reward"], optional=True))
        ends = file.flags(chunk, ["terminated", "truncated"], 0)
        masks = file.flags(chunk, _mask_columns(spec), 1)
        spool.write(np.hstack([observations, actions, rewards, ends, masks]).tobytes())
        facts = np.zeros(len(chunk), FACTS)
        facts["line"], facts["done"], facts["actions"] = chunk.index, ends.any(1), np.isfinite(actions).sum(1)
        if "episode" in chunk:
            facts["episode"] = self._numbered(chunk["episode"])
        if self.has_steps:
            facts["step"] = file.numbers(chunk, ["step"], dtype=np.float64)[:, 0]
        return facts

    def _numbered(self, labels: pd.Series) -> np.ndarray:
        """In the order in which they first appear, and −1 where the cell is empty."""
        codes, values = pd.factorize(labels)
        numeric = pd.to_numeric(values, errors="coerce")
        keys = (str(value).strip() if np.isnan(n) else n for value, n in zip(values, numeric, strict=True))
        numbers = [self.episodes.setdefault(key, len(self.episodes)) for key in keys]
        return np.array([*numbers, -1])[codes]

    def _sorted(self, facts: np.ndarray) -> np.ndarray:
        """Sorts the facts by episode and step, and gives the order."""
        episodes, order = facts["episode"], np.arange(len(facts), dtype=np.uint32)
        if episodes.min() < 0:  # a label holds until the next
            episodes[:] = episodes[np.maximum.accumulate(order * (episodes >= 0))]
        if not self.has_steps:
            return order
        if not any(isinstance(label, str) for label in self.episodes):
            ranks = np.array([*np.argsort(np.argsort(list(self.episodes))), -1], np.int32)
            episodes[:] = ranks[episodes]

        def breaks() -> np.ndarray:
            return (episodes[1:] == episodes[:-1]) & (np.diff(facts["step"]) != 1)

        if (episodes[1:] < episodes[:-1]).any() or breaks().any():
            order[:] = np.lexsort((facts["step"], episodes))
            for name in FACTS.names or ():
                facts[name] = facts[name][order]
        if (broken := breaks()).any():
            step, line = (facts[name][broken.argmax() + 1] for name in ("step", "line"))
            raise InputError(
                f"{self.source} has {step} in step on line {line}, but an episode's steps must count "
                "up by one."
            )
        return order


def read_csv(path: Path, hints: Hints) -> Recording:
    return CsvRecording(path, hints).rows(slice(None))


def _spec(file: Cells, hints: Hints) -> Spec:
    sizes: dict[str, int] = {}
    for column in file.table.header:
        if match := re.fullmatch(r"obs\.(.+)\.\d+", column, re.IGNORECASE):
            sizes[match[1]] = sizes.get(match[1], 0) + 1
    actions = [column for column in file.names if re.fullmatch(r"action\.\d+", column)]
    if not sizes or not actions:
        raise InputError(f"{file.path} needs columns named obs.<sensor>.<i> and action.<i>, counted from 0.")
    sensors = tuple(_sensor(name, sizes[name]) for name in sorted(sizes, key=str.casefold))  # Unity's order
    like, branches = hints.like, hints.branches or (hints.like.branches if hints.like else ())
    continuous = len(actions) - len(branches)
    if missing := [f"action.{i}" for i in range(len(actions)) if f"action.{i}" not in actions]:
        raise InputError(f"{file.path} lacks the column {missing[0]}.")
    if not (like or branches or hints.continuous is not None or file.are_continuous(actions)):
        raise InputError(
            f"{file.path} has actions that may be discrete, and a CSV does not hold branch sizes. "
            "Add --branches (such as 2,3), --continuous N, or --like with a recording from the scene."
        )
    if continuous < 0 or hints.continuous not in (None, continuous):
        raise InputError(
            f"{file.path} has {len(actions)} action columns, which the given actions do not add up to."
        )
    spec = Spec(hints.behavior or (like.behavior if like else file.path.stem), sensors, continuous, branches)
    if not like:
        return spec
    spec.require_match(str(file.path), like, "the --like recording")
    named = [
        replace(theirs, name=mine.name and theirs.name)
        for mine, theirs in zip(sensors, like.without_pilot().sensors, strict=False)
    ]
    return Spec(spec.behavior, (*named, *sensors[len(named) :]), continuous, branches)


def _sensor(written: str, size: int) -> Sensor:
    """Names that mean something get their usual letter case back."""
    usual = {name.lower(): name for name in (GOAL, PILOT, f"VectorSensor_size{size}")}
    name = "" if re.fullmatch(r"unnamed\d+", written.lower()) else usual.get(written.lower(), written)
    return Sensor(name, (size,), name == GOAL)
