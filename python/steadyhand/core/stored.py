"""Observations whose images stay on disk until their rows are asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

MOST_BYTES_IN_MEMORY = 256 << 20

# Records' extents in one file [N, 2] -> their observations [N, D], of which only the images need be filled.
ImageReader = Callable[[np.ndarray], np.ndarray]
Index = slice | int | Sequence[int] | np.ndarray


@dataclass(frozen=True)
class StoredRows:
    """Stands in for an array [N, D]. Index it by rows, or by rows and then columns, to get a real one."""

    held: np.ndarray  # [N, H], the values that are not images
    places: np.ndarray  # [N, 3]: which of `readers` has each row, and the row's first and last byte there
    readers: tuple[ImageReader, ...]
    columns: np.ndarray  # [D]: below H a column of `held`, and from H on a column of what a reader gives

    @classmethod
    def of(
        cls, held: np.ndarray, is_image: np.ndarray, extents: np.ndarray, reader: ImageReader
    ) -> "StoredRows":
        """The rows of one file. `is_image` [D] marks the columns that `held` leaves out."""
        columns = np.where(is_image, held.shape[1] + np.arange(len(is_image)), np.cumsum(~is_image) - 1)
        return cls(held, np.column_stack([np.zeros(len(held), int), extents]), (reader,), columns)

    def __len__(self) -> int:
        return len(self.held)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def only(self, rows: np.ndarray) -> "StoredRows":
        """These rows, still on disk."""
        return replace(self, held=self.held[rows], places=self.places[rows])

    def __array__(self, dtype: DTypeLike = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, index: Index | tuple[Index, Index]) -> np.ndarray:
        rows, chosen = index if isinstance(index, tuple) else (index, slice(None))
        rows, columns = rows if isinstance(rows, slice) else np.asarray(rows), self.columns[chosen]
        held, width = self.held[rows], self.held.shape[1]
        if np.all(columns < width):
            return held[..., columns]
        places, wanted = self.places[rows].reshape(-1, 3), np.ravel(columns)
        values = np.empty((len(places), len(wanted)), np.float32)
        for reader in np.unique(places[:, 0]).tolist():
            mine = places[:, 0] == reader
            values[mine] = self.readers[reader](places[mine, 1:]).take(wanted - width, 1, mode="clip")
        values[:, wanted < width] = held.reshape(len(places), width)[:, wanted[wanted < width]]
        return values.reshape(*held.shape[:-1], *np.shape(columns))


def take(
    observations: np.ndarray | StoredRows, rows: np.ndarray, columns: Sequence[int]
) -> np.ndarray | StoredRows:
    """`observations[rows][:, columns]`, which stays on disk if it is there and is too large for memory."""
    if isinstance(observations, np.ndarray):
        return observations[rows][:, columns]
    part = replace(observations.only(rows), columns=observations.columns[list(columns)])
    return part[:] if 4 * len(part) * len(columns) <= MOST_BYTES_IN_MEMORY else part


def widened(observations: np.ndarray | StoredRows, more: np.ndarray) -> np.ndarray | StoredRows:
    """With the columns of `more` on the right."""
    if isinstance(observations, np.ndarray):
        return np.hstack([observations, more])
    width, columns = observations.held.shape[1], observations.columns
    columns = np.append(columns + more.shape[1] * (columns >= width), width + np.arange(more.shape[1]))
    return replace(observations, held=np.hstack([observations.held, more]), columns=columns)


def concatenated(parts: Sequence[np.ndarray | StoredRows]) -> np.ndarray | StoredRows:
    """Rows of the same sensors, one part after another."""
    stored = [part for part in parts if isinstance(part, StoredRows)]
    if len(stored) < len(parts):
        return np.concatenate([part[:] for part in parts])
    firsts = np.cumsum([0, *(len(part.readers) for part in stored)])
    return StoredRows(
        np.concatenate([part.held for part in stored]),
        np.concatenate(
            [np.add(part.places, [first, 0, 0]) for part, first in zip(stored, firsts, strict=False)]
        ),
        tuple(reader for part in stored for reader in part.readers),
        stored[0].columns,
    )
