"""Progress of long work: the phase in plain words, a bar, the time left, and the figure that matters now.

On a terminal it is one live line for each piece of work. Elsewhere it is a plain line now and then. It shows
nothing unless the `steadyhand` logger shows INFO, so a program that imports the library stays quiet.
"""

import logging
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sized
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

from rich import progress as rich
from rich.console import Console
from rich.table import Column

PLAIN_EVERY, SAMPLE_EVERY = 15.0, 0.25  # seconds
SAMPLES = 120  # from which the pace is taken

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class Phase:
    """What a learner is doing. Its run reads this from its `phase` attribute."""

    name: str
    note: str = ""  # said once, as the phase begins: what to expect, such as why the reward is about to fall
    figure: str | None = None  # the one figure that matters; by default the recent episodes' mean reward
    done: float | None = None  # from 0 to 1, for a phase that max_steps does not measure


class Progress:
    """One piece of work. Use it as a context manager, or `close` it."""

    def __init__(self, name: str, total: float = 1.0) -> None:
        self.name, self.total, self.done, self.figure = name, total, 0.0, ""
        self._samples: deque[tuple[float, float]] = deque(maxlen=SAMPLES)  # the time, and `done`
        self._said_at = time.monotonic()
        self._task = _terminal.add(name)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._task is not None:
            _terminal.remove(self._task)
            self._task = None

    @property
    def due(self) -> bool:
        """Whether an update would be shown now. Ask first if its figure is costly."""
        return not self._samples or time.monotonic() >= self._samples[-1][0] + SAMPLE_EVERY

    def begin(self, name: str, note: str = "") -> None:
        """Announce a new phase of the same work. Its pace is measured afresh."""
        self.name, self.figure, self._said_at = name, "", time.monotonic()
        self._samples.clear()
        log.info("%s", f"{name}. {note}".rstrip())

    def advance(self, amount: float = 1, figure: str | None = None) -> None:
        self.update(self.done + amount, figure)

    def update(self, done: float, figure: str | None = None) -> None:
        """`done` is in the units of `total`. With no `figure`, the last one stays."""
        if done < self.done:
            self._samples.clear()
        self.done, self.figure = done, self.figure if figure is None else figure
        if not self.due:
            return
        now = time.monotonic()
        self._samples.append((now, done))
        share = min(1.0, done / self.total) if self.total else 0.0
        details = ", ".join(filter(None, (self._time_left(), self.figure)))
        if self._task is not None:
            _terminal.bars.update(self._task, description=self.name, completed=share, details=details)
        elif now >= self._said_at + PLAIN_EVERY:
            self._said_at = now
            log.info("%s: %d%%%s.", self.name, 100 * share, details and f", {details}")

    def _time_left(self) -> str:
        (start, first), (now, last) = self._samples[0], self._samples[-1]
        if now < start + 1 or not first < last < self.total:
            return ""
        return f"{duration((self.total - last) * (now - start) / (last - first))} left"


def track(items: Iterable[T], name: str, total: int | None = None) -> Iterator[T]:
    """`for item in track(items, "Fitting the belief")`. Give `total` if `items` has no length."""
    with Progress(name, total or (len(items) if isinstance(items, Sized) else 0)) as progress:
        for item in items:
            yield item
            progress.advance()


def duration(seconds: float) -> str:
    """As exact as an estimate deserves."""
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


class _Terminal:
    """The live lines, which all work shares. While they are up, log lines are printed above them."""

    def __init__(self) -> None:
        self.bars, self.shown = rich.Progress(disable=True), ExitStack()

    def add(self, name: str) -> rich.TaskID | None:
        if not self.bars.tasks:
            console = Console(stderr=True, soft_wrap=True)
            if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty() and console.is_interactive):
                return None
            self._show(console)
        return self.bars.add_task(name, total=1.0, details="")

    def remove(self, task: rich.TaskID) -> None:
        self.bars.remove_task(task)
        if not self.bars.tasks:
            self.shown.close()

    def _show(self, console: Console) -> None:
        self.bars = rich.Progress(
            rich.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True)),
            rich.BarColumn(bar_width=12),
            rich.TaskProgressColumn(table_column=Column(no_wrap=True, min_width=4)),
            rich.TextColumn("{task.fields[details]}", markup=False, table_column=Column(no_wrap=False)),
            console=console,
            transient=True,
            refresh_per_second=1 / SAMPLE_EVERY,
            redirect_stdout=sys.stdout.isatty(),
        )
        screens = [stream for stream in (sys.stdout, sys.stderr) if stream.isatty()]
        self.shown.enter_context(self.bars)
        for logger in (logging.root, *logging.root.manager.loggerDict.values()):
            for handler in getattr(logger, "handlers", ()):
                if isinstance(handler, logging.StreamHandler) and handler.stream in screens:
                    self.shown.callback(handler.setStream, handler.setStream(sys.stderr))
                    handler.addFilter(_is_not_a_summary)
                    self.shown.callback(handler.removeFilter, _is_not_a_summary)


def _is_not_a_summary(record: logging.LogRecord) -> bool:
    """The live line takes the place of ML-Agents' `Step: … Mean Reward: …`."""
    return not (record.name == "mlagents.trainers.stats" and record.funcName == "write_stats")


_terminal = _Terminal()
