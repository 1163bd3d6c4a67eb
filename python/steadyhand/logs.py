"""Progress and warnings go to standard error, which leaves standard output to results."""

import logging
import sys
import threading
import warnings


def show_logs() -> None:
    warnings.filterwarnings(
        "ignore", "pkg_resources is deprecated"
    )  # ML-Agents' import; nothing for users to do
    threading.excepthook = _thread_failed
    logger = logging.getLogger("steadyhand")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("[%(levelname)s] %(message)s"))
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    """TensorBoard's writer hands a full disk to the main thread too, where the run names it."""
    if not (
        isinstance(failure.exc_value, OSError) and type(failure.thread).__module__.startswith("tensorboard")
    ):
        threading.__excepthook__(failure)
