"""Progress and warnings go to standard error, which leaves standard output to results."""

import logging
import sys


def show_logs() -> None:
    logger = logging.getLogger("steadyhand")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("[%(levelname)s] %(message)s"))
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
