"""Logging is set up once for a process, so each case has its own."""

import json
import subprocess
import sys
from datetime import datetime

PROGRAM = """
import logging, sys, structlog
from grove_api.kube.logs import configure_logs

configure_logs(level=sys.argv[1], text=sys.argv[2] == "text")
log = structlog.get_logger()
log.debug("detail")
log.info("ours", pod="a")
logging.getLogger("library").debug("a token")
logging.getLogger("library").warning("%s", "theirs")
log.error("failed", exc_info=ValueError("the cause"))
"""


def logged(level, form):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, level, form], capture_output=True, text=True, check=True
    )
    assert done.stdout == ""
    return done.stderr.splitlines()


def test_our_lines_and_those_of_libraries_are_json():
    detail, ours, theirs, failed = lines = [json.loads(line) for line in logged("debug", "json")]
    assert all(datetime.fromisoformat(line["ts"]).tzinfo for line in lines)
    assert (detail["level"], ours["msg"], ours["pod"]) == ("debug", "ours", "a")
    assert (theirs["level"], theirs["msg"], theirs["logger"]) == ("warning", "theirs", "library")
    assert "ValueError: the cause" in failed["exception"]


def test_level_and_text_format_are_honoured():
    line, cause = logged("error", "text")
    assert datetime.fromisoformat(line.split()[0])
    assert line.rstrip().endswith("] failed")
    assert cause == "ValueError: the cause"
