"""The cells of a recording's CSV, as numbers or as an error that names the line."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from steadyhand.bridge.recording import MAX_BYTES
from steadyhand.errors import InputError
from steadyhand.tables import RAGGED, find_tables, in_ascii

WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


class Cells:
    """The cells under the header, with lower-case column names and each row's line number as its index."""

    def __init__(self, path: Path) -> None:
        if path.is_file() and path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the {MAX_BYTES >> 30} GB limit. Split it.")
        tables = find_tables(path, _is_header, "the columns obs.<sensor>.<i> and action.<i>. Add one.")
        if len(tables) > 1:
            raise InputError(f"{path} has {len(tables)} sheets with recordings. Save each as a CSV file.")
        self.path, self.table = path, tables[0]
        self.names = pd.Index([name.lower() for name in self.table.header])
        if len(twice := self.names[self.names.duplicated() & (self.names != "")]):
            raise InputError(f"{path} has the column {twice[0]} twice.")
        if not {"episode", "terminated", "truncated"} & set(self.names):
            raise InputError(f"{path} does not say where episodes end. Add an episode column.")
        sample = " ".join(cell for row in self.table.sample() for cell in row)
        may_be_decimal = self.table.separator != "," or re.search(r"\b0,\d|\d,(?!\d{3}\b)", sample)
        self.decimal_comma = may_be_decimal and not re.search(r"\d\.\d", sample)

    def chunks(self) -> Iterator[pd.DataFrame]:
        for chunk in self.table.chunks():
            if (ragged := chunk.pop(RAGGED)).any():
                raise InputError(
                    f"{self.path} has more cells on line {ragged.idxmax()} than in its header. "
                    "Check the separator."
                )
            wordy = chunk[chunk.select_dtypes("number").isna().all(axis=1)]
            notes = wordy.index[
                ~wordy.astype(str).sum(axis=1).astype(str).str.contains(r"\d")
            ]  # such as units
            if len(notes) < len(chunk):
                yield chunk.drop(notes).set_axis(self.names, axis=1)

    def refuse(self, chunk: pd.DataFrame, columns: list[str], wrong: np.ndarray, why: str) -> None:
        """The first cell that is `wrong`, [rows, columns], if any is."""
        for row, i in np.argwhere(wrong)[:1]:
            cell = chunk[columns[i]].iloc[row]
            found = "nothing" if pd.isna(cell) else repr(str(cell))
            raise InputError(f"{self.path} has {found} in {columns[i]} on line {chunk.index[row]}, {why}.")

    def numbers(
        self, chunk: pd.DataFrame, columns: list[str], optional: bool = False, dtype: type = np.float32
    ) -> np.ndarray:
        """[rows, columns]. If they are `optional`, cells and whole columns may be missing, as NaN."""
        values: np.ndarray = np.full((len(columns), len(chunk)), np.nan, dtype)
        wrong = np.zeros(values.shape, bool)
        for i, column in enumerate(columns):
            if column not in chunk:
                if optional:
                    continue
                raise InputError(f"{self.path} lacks the column {column}.")
            cells = written = chunk[column]
            if cells.dtype == object:
                text = in_ascii(cells.astype(str).str.strip().str.lower()).replace(WORDS)
                cells = pd.to_numeric(
                    text.str.replace(",", ".") if self.decimal_comma else text, errors="coerce"
                )
            with np.errstate(over="ignore"):
                values[i] = cells
            wrong[i] = ~np.isfinite(values[i]) & (written.notna() if optional else True)
        self.refuse(chunk, columns, wrong.T, "where a plain number such as 0.25 belongs")
        return values.T

    def flags(self, chunk: pd.DataFrame, columns: list[str], default: int) -> np.ndarray:
        values = np.nan_to_num(self.numbers(chunk, columns, optional=True), nan=default)
        self.refuse(chunk, columns, (values != 0) & (values != 1), "where 0 or 1 belongs")
        return values

    def are_continuous(self, columns: list[str]) -> bool:
        """Whether each has a value that no discrete action could. This reads no further than it must."""
        seen = np.zeros(len(columns), bool)
        for chunk in self.chunks():
            values = self.numbers(chunk, columns, optional=True)
            if (seen := seen | ((values < 0) | (values % 1 > 0)).any(0)).all():
                return True
        return False


def _is_header(cells: list[str]) -> bool:
    return all(any(cell.lower().startswith(start) for cell in cells) for start in ("obs.", "action."))
