"""Sets up the log of a server process: one stream on standard error, for our lines and those of libraries.

This module needs the extra `grove-api[logs]`.
"""

import logging
import sys

import structlog
from structlog.typing import Processor


def configure_logs(*, level: str, text: bool) -> None:
    """Log at `level`, such as `info`, and above. Each line is a JSON object unless `text` is set."""
    threshold = logging.getLevelNamesMapping()[level.upper()]
    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="ts"),
    ]
    if text:
        # The default traceback would show local variables, and with them the user's env values.
        processors.append(
            structlog.dev.ConsoleRenderer(
                colors=False, timestamp_key="ts", exception_formatter=structlog.dev.plain_traceback
            )
        )
    else:
        processors += [
            structlog.processors.format_exc_info,
            structlog.processors.EventRenamer("msg"),
            structlog.processors.JSONRenderer(default=str),
        ]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )

    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *processors],
        )
    )
    # At debug level the authentication libraries log tokens.
    logging.basicConfig(handlers=[handler], level=max(threshold, logging.INFO), force=True)
    logging.captureWarnings(True)
