"""Track files, folders and data frames, each as cells with a column for each role."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.cells import text_of
from steadyhand.paths.clocks import time_of_day
from steadyhand.paths.columns import EXAMPLE, Cells, clock_of, find_columns, plain, words
from steadyhand.paths.dates import DAY, OFFSET, offset_seconds
from steadyhand.paths.markup import READERS, read_points
from steadyhand.tables import RAGGED, SAMPLE_ROWS, WORKBOOKS, NoTable, Table, find_tables
from steadyhand.text import kind_of

MOST_ROWS = 20_000_000
TEXT = ("id", "trip", "group", "date", "visible", "ns", "ew")
USUAL_KINDS, OTHER_KINDS = (".csv", ".tsv", ".gpx"), (".txt", *WORKBOOKS, *READERS)

Rows = Callable[[list[int]], Iterable[pd.DataFrame]]  # numbered columns, of which those given stay text

log = logging.getLogger(__name__)


class Sheet:
    """`name` stands in where the rows have no id."""

    def __init__(
        self, source: str, header: list[str], rows: Rows, cells: Cells, named: Mapping[str, str]
    ) -> None:
        self.source, self.name, self.header, self.rows, self.named = source, source, header, rows, {*named}
        self.columns = find_columns(header, named, cells)
        if not self.columns:
            raise NoTable(f"{source} has no position and time among {header}. Use {EXAMPLE}.")
        if {"date", "time"} <= self.columns.keys() and not {"date", "time"} <= self.named:
            self._pair_clocks(cells)
        self.ahead = 0  # of UTC, in seconds, where only the header says so
        for column in self.columns.get("time", [])[: "utc" not in self.columns]:
            zone = re.search(f"(?=UTC|GMT){OFFSET}", header[column].upper())
            if zone and all(re.search(r":\d\d[\d.]*( ?[AP]M)?$", cell) for cell in cells(column)):
                self.ahead = offset_seconds(*zone.groups())

    def heading(self, role: str) -> str:
        """The header of a role's column, if we chose that column and not the user."""
        return self.header[self.columns[role][0]] if self.columns.get(role) and role not in self.named else ""

    def recast(self, roles: Mapping[str, str | None]) -> None:
        """Gives a role's column to another role or, for None, gives the role its next best column."""
        for role, other in roles.items():
            if other and role in self.columns:
                self.columns[other] = self.columns.pop(role)
                self.named.add(other)
            elif self.heading(role) and (role != "trip" or plain(self.heading(role)) == "track"):
                self.columns[role].pop(0)

    def chunks(self) -> Iterator[pd.DataFrame]:
        """A few rows at a time, so that their text is never held all at once."""
        roles = {role: columns[0] for role, columns in self.columns.items() if columns}
        letters = {}  # of a hemisphere, as in "Longitude (°W)"
        for role, axis, plus, minus in (("ew", "lon", "east", "west"), ("ns", "lat", "north", "south")):
            said = set(words(self.header[roles[axis]])) if axis in roles and role not in roles else set()
            if said & {minus, minus[0]} and not said & {plus, plus[0]}:
                letters[role] = minus
        for chunk in self.rows([column for role, column in roles.items() if role in TEXT]):
            ragged = {RAGGED: chunk[RAGGED]} if RAGGED in chunk else {}
            yield pd.DataFrame({role: chunk[column] for role, column in roles.items()} | letters | ragged)

    def _pair_clocks(self, cells: Cells) -> None:
        """Of a local and a GMT time, the date goes with the one whose midnight it keeps."""
        (date,), times = self.columns["date"], self.columns["time"]
        clocks = [clock_of(self.header[column]) for column in (date, times[0], times[-1])]
        if {*clocks[:2]} == {"local", "utc"} and not re.search(r"\d{4}", "".join(cells(times[0])[:1])):
            raise InputError(
                f"{self.source} has its date in {self.header[date]!r} and its time in "
                f"{self.header[times[0]]!r}, which are on different clocks. Export both on one clock."
            )
        if clocks[1:] == ["local", "utc"]:
            misses = Counter[int]()
            for chunk in self.rows([date]):
                changes = (dates := text_of(chunk[date])) != dates.shift(fill_value=dates.iloc[0])
                for time in times:
                    midnights = time_of_day(text_of(chunk[time]), self.source).diff().abs() > DAY / 2
                    misses[time] += (changes != midnights).sum()
            on_utc = 2 * misses[times[-1]] < misses[times[0]]
            self.columns |= {"time": times[-1:]} if on_utc else {"time": times[:1], "utc": times[-1:]}


def sheets_of(sources: list[str | os.PathLike[str] | pd.DataFrame], named: Mapping[str, str]) -> list[Sheet]:
    files: dict[Path, list[Sheet]] = {}
    for path in (Path(source) for source in sources if not isinstance(source, pd.DataFrame)):
        files |= _folder(path, named) if path.is_dir() else {path: _file(path, named)}
    sheets = [sheet for inside in files.values() for sheet in inside]
    if len({sheet.name for sheet in sheets}) < len(sheets):
        for sheet in sheets:
            sheet.name = sheet.source
    frames = (source for source in sources if isinstance(source, pd.DataFrame))
    for number, frame in enumerate(frames, 1):
        frame = frame.reset_index() if any(frame.index.names) and frame.index.names[0] not in frame else frame
        sheets.append(_frame(frame.set_axis(pd.RangeIndex(len(frame), name="row")), "The data frame", named))
        sheets[-1].name = f"frame {number}"
    return sheets


def _stem(path: Path) -> str:
    return path.name.rsplit(".", 1 + (path.suffix.lower() == ".gz"))[0]


def _folder(folder: Path, named: Mapping[str, str]) -> dict[Path, list[Sheet]]:
    """A file of a less usual kind may be notes, or a copy of the file beside it with the same name."""
    inside = sorted(file for file in folder.rglob("[!.~]*") if file.is_file())
    found = {file: _file(file, named) for file in inside if kind_of(file) in USUAL_KINDS}
    read, skipped = {file.with_name(_stem(file)) for file in found}, []
    for file in (file for file in inside if kind_of(file) in OTHER_KINDS and file not in found):
        try:
            if file.with_name(_stem(file)) in read:
                raise NoTable(f"{file} is taken for a copy of the file with the same name.")
            found[file] = _file(file, named)
            read.add(file.with_name(_stem(file)))
        except NoTable as error:
            skipped.append(str(error))
    if not found:
        kinds = ", ".join(dict.fromkeys(USUAL_KINDS + OTHER_KINDS))
        raise InputError("\n".join(skipped) or f"{folder} holds no track file ({kinds}). Check the path.")
    for line in skipped:
        log.warning("Skipped: %s", line)
    return found


def _file(path: Path, named: Mapping[str, str]) -> list[Sheet]:
    if kind_of(path) in READERS:
        sheets = [_frame(read_points(path), str(path), {})]
    else:
        wanted = "".join(f" and {name!r}" for name in named.values() if name)
        wanted = f"a position and a time{wanted}. Name the columns, as in {EXAMPLE}."
        tables = find_tables(path, lambda header: find_columns(header, named), wanted, MOST_ROWS)
        sheets = [_table(table, named) for table in tables]
    alike = [sheet for sheet in sheets if sheet.columns == sheets[0].columns]
    for sheet in (sheet for sheet in sheets if sheet not in alike):
        log.warning(
            "Skipped: %s has other columns than the first. Save it as a file of its own.", sheet.source
        )
    if len(alike) == 1:
        alike[0].name = _stem(path)
    return alike


def _table(table: Table, named: Mapping[str, str]) -> Sheet:
    columns = find_columns(table.header, named)
    if re.match(r"[-+−]?[.,]?\d", table.header[(columns.get("lon") or columns["x"])[0]]):
        table.above -= 1  # the columns were named by number, and this is the first row
    sample = table.sample()

    def cells(column: int) -> list[str]:
        return [row[column] for row in sample if column < len(row) and row[column]]

    sheet = Sheet(table.source, table.header, table.chunks, cells, named)
    sheet.name = table.sheet
    return sheet


def _frame(frame: pd.DataFrame, source: str, named: Mapping[str, str]) -> Sheet:
    def cells(column: int) -> list[str]:
        return [str(cell) for cell in frame.iloc[:SAMPLE_ROWS, column].dropna()]

    header = [str(name).strip() for name in frame]
    return Sheet(source, header, lambda _: [frame.set_axis(range(len(header)), axis=1)], cells, named)
