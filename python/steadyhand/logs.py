"""Progress and warnings go to standard error, which leaves standard output to results."""

import logging
import os
import re
import sys
import threading
import warnings

FAILED = "FAILED"  # a line that begins with this is red on a terminal


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__()
        self.colored = sys.stderr.isatty() and not os.environ.get("NO_COLOR")

    def format(self, record: logging.LogRecord) -> str:
        text = f"[{record.levelname}] {super().format(record)}"
        if not self.colored:
            return text
        return re.sub(rf"(?m)^ *{FAILED} .*", "\033[31m\\g<0>\033[0m", text)


def show_logs() -> None:
    warnings.filterwarnings(
        "ignore", "pkg_resources is deprecated"
    )  # ML-Agents' import; nothing for users to do
    threading.excepthook = _thread_failed
    logger = logging.getLogger("steadyhand")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(Formatter())
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    """TensorBoard's writer hands a full disk to the main thread too, where the run names it."""
    if not (
        isinstance(failure.exc_value, OSError) and type(failure.thread).__module__.startswith("tensorboard")
    ):
        threading.__excepthook__(failure)
