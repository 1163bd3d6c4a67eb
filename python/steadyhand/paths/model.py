"""A fitted path model, and its file."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from steadyhand.errors import InputError
from steadyhand.files import write_atomically
from steadyhand.paths.clocks import DAILY, DATED, OWN
from steadyhand.paths.dates import DAY
from steadyhand.paths.features import feature_maps
from steadyhand.paths.grid import MOST_CELLS, Grid, Plane
from steadyhand.paths.heading import NO_HEADING_MODEL, HeadingModel, table_shapes
from steadyhand.paths.moves import STAY
from steadyhand.paths.solver import Field
from steadyhand.paths.timed import Timed

FORMAT_VERSION = 1
PERIODS = 8  # of the day
MOST_BYTES = 64 << 20


@dataclass(frozen=True)
class Calendar:
    """Numbers the phases: each period of the day, for each group and for none."""

    clock: str
    step: float
    groups: tuple[str, ...] = ()
    departure: float = 0.0  # the usual time of day at which a leg begins

    @property
    def periods(self) -> int:
        return PERIODS if self.clock in (DATED, DAILY) and self.step <= DAY / PERIODS else 1

    @property
    def unit(self) -> float:
        """What a duration of 1 is: an hour, where the tracks have a clock."""
        return 1.0 if self.clock == OWN else 3600.0

    def phases(self, moments: np.ndarray, group: str) -> np.ndarray:
        """Of moves that begin at these moments."""
        number = self.groups.index(group) + 1 if group in self.groups else 0
        return (moments % DAY * self.periods // DAY + number * self.periods).astype(np.int16)

    def contexts(self) -> np.ndarray:
        """[phases, C]: what always holds, then each period's share, then each group's."""
        group, period = np.divmod(np.arange(self.periods * (1 + len(self.groups))), self.periods)
        periods = np.eye(self.periods)[period, : self.periods * (self.periods > 1)]
        return np.hstack([np.ones((len(group), 1)), periods, np.eye(1 + len(self.groups))[group, 1:]])


@dataclass
class PathModel:
    grid: Grid
    calendar: Calendar
    land: np.ndarray  # [rows, columns]
    stays: bool  # whether staying in place is a move
    y_down: bool = False  # as in a picture
    weights: dict[str, np.ndarray] = field(default_factory=dict)  # by model
    heading_model: HeadingModel = NO_HEADING_MODEL  # of `full`
    facts: dict[str, Any] = field(default_factory=dict)  # of the fit, with `heldout_nll`

    @cached_property
    def features(self) -> np.ndarray:
        return feature_maps(self.land)

    @property
    def allowed(self) -> np.ndarray:
        return (np.arange(9) != STAY) | self.stays

    def timed(self, name: str) -> Timed:
        contexts = self.calendar.contexts() if name == "full" else np.ones((1, 1))
        return Timed(self.features, self.allowed, contexts, per_move=name == "full")

    def planner(self, name: str | None) -> tuple[Field, HeadingModel]:
        """Of `timed` or `full`; by default, of the one that did better on held-out tracks."""
        names, scores = [n for n in ("full", "timed") if n in self.weights], self.facts["heldout_nll"]
        name = name.lower() if name else min(names, key=lambda n: scores.get(n, 0), default="timed")
        if name not in names:
            raise InputError(
                f"The model cannot predict with {name}. It needs timed or full, and has "
                f"{', '.join(self.weights)}."
            )
        return self.timed(name).field(
            self.weights[name]
        ), self.heading_model if name == "full" else NO_HEADING_MODEL

    def save(self, path: str | os.PathLike[str], force: bool = False) -> None:
        if Path(path).exists() and not force:
            raise InputError(f"{path} already exists. Choose another name, or pass force=True to replace it.")
        header: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "stays": self.stays,
            "y_down": self.y_down,
        }
        header |= {"grid": asdict(self.grid), "calendar": asdict(self.calendar), "facts": self.facts}
        arrays = {f"weights.{name}": weights for name, weights in self.weights.items()}
        arrays |= {f"habit.{name}": table for name, table in self.heading_model._asdict().items()}
        file = io.BytesIO()
        np.savez_compressed(file, header=json.dumps(header), land=self.land, **arrays)
        write_atomically(Path(path), file.getvalue())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "PathModel":
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                    raise ValueError
            with np.load(path, allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].item())
                if (version := header["format_version"]) > FORMAT_VERSION:
                    raise InputError(f"{path} has format version {version}. Upgrade Steadyhand to open it.")
                return cls._restored(header, dict(arrays))
        except OSError as error:
            raise InputError(f"{path} could not be read: {error.strerror}. Check the path.") from None
        except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, MemoryError):
            raise InputError(f"{path} is damaged, or no path model. Make one with `paths fit`.") from None

    @classmethod
    def _restored(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> "PathModel":
        """Every shape is checked, since the compiled loops check none."""
        grid, calendar = header["grid"], header["calendar"]
        model = cls(
            Grid(Plane(**grid["plane"]), grid["origin"], grid["cell"], tuple(grid["shape"])),
            Calendar(**calendar | {"groups": tuple(calendar["groups"])}),
            arrays["land"].astype(bool),
            header["stays"],
            header["y_down"],
            {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith("weights.")},
            HeadingModel._make(
                np.ascontiguousarray(arrays[f"habit.{name}"], float) for name in HeadingModel._fields
            ),
            header["facts"],
        )
        if model.land.shape != model.grid.shape or not 0 < model.land.size <= MOST_CELLS:
            raise ValueError
        for name, weights in model.weights.items():
            timed = model.timed(name)
            if weights.shape != (timed.contexts.shape[1] * timed.width,) or not np.isfinite(weights).all():
                raise ValueError
            if name == "full" and [table.shape for table in model.heading_model] != table_shapes(
                len(timed.contexts)
            ):
                raise ValueError
        return model
