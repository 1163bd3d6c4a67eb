"""Tables in CSV files and workbooks, as people save them: with a title, any separator, empty rows."""

import csv
import io
import math
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import IO

import pandas as pd

from steadyhand.errors import InputError
from steadyhand.text import TextFile, kind_of, open_bytes

SEPARATORS = ";\t|,"
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MOST_WORKBOOK_BYTES = 200 << 20
HEAD_LINES, LONGEST_LINE = 300, 1 << 20  # in which the header is looked for
SAMPLE_ROWS = 50
CHUNK_ROWS, CHUNK_CELLS = 20_000, 2_000_000
SPARE = 4  # cells past the header's, which may be there if they are empty
RAGGED = "ragged"  # true where a row has more cells than the header

Opener = Callable[[], AbstractContextManager[IO[str]]]


class NoTable(InputError):
    """The file does not hold the kind of table that was looked for."""


@dataclass
class Table:
    source: str
    sheet: str  # its name, in a workbook
    open: Opener
    separator: str
    header: list[str]
    above: int  # lines before the first row

    def sample(self) -> list[list[str]]:
        """The first rows."""
        return [
            _cells(line, self.separator) for line in _head(self.open, self.above + SAMPLE_ROWS)[self.above :]
        ]

    def chunks(self, text_columns: Iterable[int] = ()) -> Iterator[pd.DataFrame]:
        """The rows that are not empty, by line number, with numbered columns and `RAGGED`."""
        width, line = len(self.header), self.above + 1
        with self.open() as file:
            for _ in range(self.above):
                file.readline()
            reader = partial(
                pd.read_csv,
                file,
                sep=r"\s+" if self.separator == " " else self.separator,
                names=range(width + SPARE),
                dtype=dict.fromkeys(text_columns, str),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                on_bad_lines="warn",
                low_memory=False,
                chunksize=min(CHUNK_ROWS, 1 + CHUNK_CELLS // width),
            )
            for chunk, left_out in self._parsed(reader):
                lines = pd.RangeIndex(line, line := line + len(chunk) + len(left_out), name="line")
                chunk.index = lines.difference(left_out)[: len(chunk)]
                chunk = chunk.reindex(lines) if left_out else chunk
                filled = chunk.notna().to_numpy()
                ragged = filled[:, width:].any(1) | lines.isin(left_out)
                if (kept := ragged | filled.any(1)).any():
                    yield chunk.iloc[:, :width].assign(**{RAGGED: ragged})[kept]

    def _parsed(
        self, reader: Callable[[], Iterator[pd.DataFrame]]
    ) -> Iterator[tuple[pd.DataFrame, list[int]]]:
        """Each chunk, with the lines that pandas left out of it for being wider still."""
        try:
            chunks = reader()
            while True:
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always", pd.errors.ParserWarning)
                    if (chunk := next(chunks, None)) is None:
                        return
                skipped = re.findall(r"Skipping line (\d+)", " ".join(str(w.message) for w in caught))
                yield chunk, [self.above + int(line) for line in skipped]
        except pd.errors.ParserError as error:
            raise InputError(
                f"{self.source} is not a regular table ({error}). Save it as CSV UTF-8."
            ) from None


def find_tables(
    path: Path, is_header: Callable[[list[str]], object], wanted: str, most_rows: float = math.inf
) -> list[Table]:
    """The file's table, or one for each sheet that has one. `wanted` describes the header, and the fix."""
    sheets = _sheets(path) if kind_of(path) in WORKBOOKS else {"": TextFile(path, most_rows).open}
    tables, seen = [], []
    for sheet, opener in sheets.items():
        lines = _head(opener, HEAD_LINES)
        seen += [line for line in lines if line.strip()]
        # Spaces come last, or a title's words would pass for a header.
        for separators in (SEPARATORS, " "):
            layouts = product(enumerate(lines, 1), separators)
            if found := next(((n, s) for (n, line), s in layouts if is_header(_cells(line, s))), None):
                (above, separator), source = found, f"{path}, sheet {sheet}" if sheet else str(path)
                header = _cells(lines[above - 1], separator)
                tables.append(Table(source, sheet, opener, separator, header, above))
                break
    if tables:
        return tables
    if not seen:
        raise NoTable(f"{path} is empty. Export it again.")
    if "\0" in "".join(seen):
        raise NoTable(f"{path} is not text. Save it as CSV UTF-8.")
    raise NoTable(f"{path} begins {seen[0][:100]!r}, and has no header that names {wanted}")


def in_ascii(numbers: pd.Series) -> pd.Series:
    """With plain digits, and a leading minus for −5, (5) and 5-."""
    plain = numbers.str.normalize("NFKC").str.replace("−", "-")
    return plain.str.replace(r"^\((.*)\)$|^(.*)-$", r"-\1\2", regex=True)


def _head(opener: Opener, count: int) -> list[str]:
    with opener() as file:
        lines = islice(iter(partial(file.readline, LONGEST_LINE), ""), count)
        return [line.rstrip("\n") for line in lines]


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        if separator in line:
            text = line.strip() if separator == " " else line
            return [c.strip() for c in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
    return []


def _sheets(path: Path) -> dict[str, Opener]:
    """Each as CSV."""
    from python_calamine import CalamineError, CalamineWorkbook

    with open_bytes(path) as file:
        if len(data := file.read(MOST_WORKBOOK_BYTES)) == MOST_WORKBOOK_BYTES:
            raise InputError(f"{path} is over the {MOST_WORKBOOK_BYTES >> 20} MB limit. Save it as CSV.")
    sheets: dict[str, Opener] = {}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_typed, row) for row in rows)
            sheets[name] = partial(io.StringIO, text.getvalue())
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it as CSV UTF-8.") from None
    return sheets


def _typed(cell: object) -> str:
    """As it was typed, and on one line: a workbook keeps the id 7 as 7.0."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).replace("\n", " ")
