import io
import logging
import sys
from types import SimpleNamespace

import pytest

from steadyhand import progress
from steadyhand.logs import show_logs
from steadyhand.progress import Progress, track


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    logger = logging.getLogger("steadyhand")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(logger, name, getattr(logger, name))
    yield clock
    logging.root.manager._clear_cache()


def test_a_log_gets_a_plain_line_now_and_then(clock, capsys):
    show_logs()
    with Progress("Kart", total=1000) as work:
        work.begin("Learning to help", "The reward falls here.")
        for clock.now in range(31):
            work.update(2 * clock.now, f"mean reward {clock.now}")
    assert capsys.readouterr().err.splitlines() == [
        "[INFO] Learning to help. The reward falls here.",
        "[INFO] Learning to help: 3%, 8 min left, mean reward 15.",
        "[INFO] Learning to help: 6%, 8 min left, mean reward 30.",
    ]


def test_brief_work_says_nothing_in_a_log(clock, capsys):
    show_logs()
    assert list(track(range(3), "Counting")) == [0, 1, 2]
    assert not capsys.readouterr().err


def test_a_terminal_gets_a_live_line_with_log_lines_above_it(clock, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    show_logs()
    with Progress("Fitting [bold]", total=100) as work:
        for clock.now in (0, 10):
            work.update(4 * clock.now, "loss 2")
        progress._terminal.bars.refresh()
        logging.getLogger("steadyhand").info("Saved.")
    before, after = screen.getvalue().split("[INFO] Saved.\n")
    assert before.endswith("\x1b[2K"), "the live line is erased first"
    assert all(text in after for text in ("Fitting [bold]", "40%", "15 s left, loss 2"))
    assert sys.stderr is screen and logging.getLogger("steadyhand").handlers[0].stream is screen
