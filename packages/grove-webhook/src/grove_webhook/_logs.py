"""Structured logs on standard error, the HTTP server's own among them."""

import logging
import sys

import structlog
from structlog.typing import Processor


def configure(*, level: str, form: str) -> None:
    """`level` and `form` are the configuration's `logLevel` and `logFormat`."""
    threshold = logging.getLevelNamesMapping()[level.upper()]
    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="ts"),
    ]
    if form == "json":
        processors += [
            structlog.processors.format_exc_info,
            structlog.processors.EventRenamer("msg"),
            structlog.processors.JSONRenderer(),
        ]
    else:
        # The default traceback would show local variables, and with them the user's env values.
        plain = structlog.dev.plain_traceback
        processors.append(
            structlog.dev.ConsoleRenderer(colors=False, timestamp_key="ts", exception_formatter=plain)
        )
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *processors]
        )
    )
    # Below warnings, uvicorn only narrates its start and stop, which we report ourselves.
    logging.basicConfig(handlers=[handler], level=max(threshold, logging.WARNING), force=True)
