"""Progress and warnings go to standard error, which leaves standard output to results."""

import logging
import sys
import warnings


def show_logs() -> None:
    warnings.filterwarnings(
        "ignore", "pkg_resources is deprecated"
    )  # ML-Agents' import; nothing for users to do
    logger = logging.getLogger("steadyhand")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("[%(levelname)s] %(message)s"))
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
