"""Recordings as CSV, one row per observation. docs/formats.md lists the columns."""

import io
import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from steadyhand.bridge.recording import MAX_BYTES, Recording
from steadyhand.core.spec import GOAL, PILOT, Sensor, Spec
from steadyhand.errors import InputError
from steadyhand.files import write_atomically

BLOCK_ROWS = 16_384
SEPARATORS = ",;\t|"
WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


@dataclass(frozen=True)
class Hints:
    """What a CSV does not say."""

    like: Spec | None = None
    behavior: str | None = None
    continuous: int | None = None
    branches: tuple[int, ...] | None = None


def _observation_columns(spec: Spec) -> list[str]:
    return [f"obs.{s.name or f'unnamed{k}'}.{i}" for k, s in enumerate(spec.sensors) for i in range(s.size)]


def write_csv(path: Path, recording: Recording) -> None:
    spec = recording.spec
    columns = {"episode": recording.episodes, "step": recording.steps}
    columns |= dict(zip(_observation_columns(spec), recording.observations.T, strict=True))
    columns |= {f"action.{i}": values for i, values in enumerate(recording.actions.T)}
    columns |= {
        "reward": recording.rewards,
        "terminated": recording.terminated * 1,
        "truncated": recording.truncated * 1,
    }
    if not recording.masks.all():
        columns |= {f"mask.{i}": values * 1 for i, values in enumerate(recording.masks.T)}
    table = pd.DataFrame(columns).astype(
        {f"action.{i}": "Int64" for i in range(spec.continuous, spec.action_size)}
    )
    header = ",".join('"' + n.replace('"', '""') + '"' if set(n) & {*SEPARATORS, '"'} else n for n in columns)
    blocks = (table[start : start + BLOCK_ROWS] for start in range(0, len(table), BLOCK_ROWS))
    texts = (block.to_csv(index=False, header=False, lineterminator="\n") for block in blocks)
    write_atomically(path, map(str.encode, chain([header, "\n"], texts)))


def read_csv(path: Path, hints: Hints) -> Recording:
    table = _Table(path)
    spec = _spec(table, hints)
    table.order()
    episodes = table.frame["episode"].to_numpy()
    terminated, truncated = table.flags(["terminated", "truncated"], 0).T
    last = np.append(episodes[1:] != episodes[:-1], True) | terminated | truncated
    truncated = (truncated | np.append(last[:-1], False)) & ~terminated
    observations = table.numbers([name.lower() for name in _observation_columns(spec)])
    actions = table.numbers([f"action.{i}" for i in range(spec.action_size)], optional=last)
    notes = []
    if dropped := int((last & ~np.isnan(actions).all(1)).sum()):
        notes.append(
            f"{path} has an action on the last row of {dropped} episodes. A .demo has no place for those."
        )
    actions[last] = np.nan
    if (fraction := np.nan_to_num(actions[:, spec.continuous :]) % 1 != 0).any():
        row, branch = np.argwhere(fraction)[0]
        raise table.error(
            row, f"action.{spec.continuous + branch}", "but a discrete action is a whole number"
        )
    rewards = np.nan_to_num(table.numbers(["reward"], optional=np.ones_like(last))[:, 0])
    masks = table.flags([f"mask.{i}" for i in range(sum(spec.branches))], 1)
    return Recording(str(path), spec, observations, actions, rewards, terminated, truncated, masks, notes)


class _Table:
    """The cells under the header, with lower-case column names and each row's line number as its index."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path} is over the {MAX_BYTES >> 30} GB limit. Split it.")
            text = path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise InputError(f"{path} could not be read: {error.strerror}. Check the path.") from error
        except UnicodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
        above = next((i for i, line in enumerate(io.StringIO(text)) if _is_header(line)), None)
        if above is None:
            raise InputError(
                f"{path} has no header with the columns obs.<sensor>.<i> and action.<i>. Add one."
            )
        body = text.split("\n", above)[-1]
        header = body.partition("\n")[0]
        separator = max(SEPARATORS, key=re.sub(r'"[^"]*"', "", header).count)
        try:
            names = pd.read_csv(
                io.StringIO(header), sep=separator, header=None, dtype=str, skipinitialspace=True
            )
            self.written = [name.strip() for name in names.iloc[0].fillna("")]
            frame = pd.read_csv(
                io.StringIO("\n" * above + body),
                sep=separator,
                skiprows=above + 1,
                names=range(len(self.written) + 1),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                float_precision="round_trip",
            )
        except pd.errors.ParserError as error:
            raise InputError(f"{path} is not a regular table: {str(error).strip()}") from None
        frame.index += above + 2
        self.frame = frame.dropna(how="all")
        if self.frame.iloc[:, -1].notna().any():
            line = self.frame.iloc[:, -1].first_valid_index()
            raise InputError(f"{path} has more cells on line {line} than in its header. Check the separator.")
        self.frame.columns = [name.lower() for name in self.written] + [""]
        self.frame = self.frame.loc[:, self.frame.columns != ""]
        if self.frame.columns.has_duplicates:
            raise InputError(
                f"{path} has the column {self.frame.columns[self.frame.columns.duplicated()][0]} twice."
            )
        if self.frame.empty:
            raise InputError(f"{path} is empty: it has a header and no rows.")
        if not {"episode", "terminated", "truncated"} & set(self.frame):
            raise InputError(f"{path} does not say where episodes end. Add an episode column.")
        self.decimal_comma = separator != "," and not re.search(r"\d\.\d", body[len(header) :])

    def error(self, row: int, column: str, why: str) -> InputError:
        cell = self.frame[column].iloc[row]
        found = "nothing" if pd.isna(cell) else repr(str(cell))
        return InputError(f"{self.path} has {found} in {column} on line {self.frame.index[row]}, {why}.")

    def numbers(self, columns: list[str], optional: np.ndarray | bool = False) -> np.ndarray:
        """[rows, columns]. Cells may be empty, as NaN, in the `optional` rows."""
        values = np.full((len(self.frame), len(columns)), np.nan, np.float32)
        for i, column in enumerate(columns):
            if column not in self.frame:
                if np.all(optional):
                    continue
                raise InputError(f"{self.path} lacks the column {column}.")
            cells = self.frame[column]
            if cells.dtype == object:
                text = cells.astype(str).str.strip().str.lower().str.replace("−", "-").replace(WORDS)
                cells = pd.to_numeric(
                    text.str.replace(",", ".") if self.decimal_comma else text, errors="coerce"
                )
            with np.errstate(over="ignore"):
                values[:, i] = cells
            if (
                wrong := ~np.isfinite(values[:, i]) & ~(optional & self.frame[column].isna().to_numpy())
            ).any():
                raise self.error(int(wrong.argmax()), column, "where a plain number such as 0.25 belongs")
        return values

    def flags(self, columns: list[str], default: int) -> np.ndarray:
        values = np.nan_to_num(self.numbers(columns, optional=True), nan=default)
        if (wrong := (values != 0) & (values != 1)).any():
            row, i = np.argwhere(wrong)[0]
            raise self.error(row, columns[i], "where 0 or 1 belongs")
        return values > 0

    def order(self) -> None:
        """Number the episodes, and sort the rows by episode and step."""
        labels = self.frame["episode"].ffill() if "episode" in self.frame else pd.Series(0, self.frame.index)
        episodes = pd.factorize(labels, sort=labels.dtype != object)[0]
        if "episode" in self.frame and "step" in self.frame:
            steps = self.numbers(["step"])[:, 0]
            order = np.lexsort((steps, episodes))
            self.frame, episodes = self.frame.iloc[order], episodes[order]
            if (broken := (np.diff(episodes) == 0) & (np.diff(steps[order]) != 1)).any():
                raise self.error(
                    int(broken.argmax()) + 1, "step", "but an episode's steps must count up by one"
                )
        self.frame = self.frame.assign(episode=episodes)


def _is_header(line: str) -> bool:
    return "obs." in line.lower() and "action." in line.lower()


def _spec(table: _Table, hints: Hints) -> Spec:
    sizes: dict[str, int] = {}
    for column in table.written:
        if match := re.fullmatch(r"obs\.(.+)\.\d+", column, re.IGNORECASE):
            sizes[match[1]] = sizes.get(match[1], 0) + 1
    actions = [column for column in table.frame if re.fullmatch(r"action\.\d+", column)]
    if not sizes or not actions:
        raise InputError(f"{table.path} needs columns named obs.<sensor>.<i> and action.<i>, counted from 0.")
    sensors = tuple(_sensor(name, sizes[name]) for name in sorted(sizes, key=str.casefold))  # Unity's order
    like, branches = hints.like, hints.branches or (hints.like.branches if hints.like else ())
    continuous = len(actions) - len(branches)
    if not (like or branches or hints.continuous is not None):
        values = table.numbers(actions, optional=True)
        if not ((values < 0) | (values % 1 > 0)).any(0).all():
            raise InputError(
                f"{table.path} has actions that may be discrete, and a CSV does not hold branch sizes. "
                "Add --branches (such as 2,3), --continuous N, or --like with a recording from the scene."
            )
    if continuous < 0 or hints.continuous not in (None, continuous):
        raise InputError(
            f"{table.path} has {len(actions)} action columns, which the given actions do not add up to."
        )
    spec = Spec(hints.behavior or (like.behavior if like else table.path.stem), sensors, continuous, branches)
    if not like:
        return spec
    spec.require_match(str(table.path), like, "the --like recording")
    named = [
        Sensor(mine.name and theirs.name, theirs.shape, theirs.goal_signal)
        for mine, theirs in zip(sensors, like.without_pilot().sensors, strict=False)
    ]
    return Spec(spec.behavior, (*named, *sensors[len(named) :]), continuous, branches)


def _sensor(written: str, size: int) -> Sensor:
    """Names that mean something get their usual letter case back."""
    usual = {name.lower(): name for name in (GOAL, PILOT, f"VectorSensor_size{size}")}
    name = "" if re.fullmatch(r"unnamed\d+", written.lower()) else usual.get(written.lower(), written)
    return Sensor(name, (size,), name == GOAL)
