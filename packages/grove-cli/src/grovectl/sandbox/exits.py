"""Decides how long a deleted pod takes to end."""

import logging
import math
from datetime import datetime
from typing import NamedTuple

from grove_api.durations import parse_duration
from grovectl.sandbox.conditions import Json

EXIT_DELAY = "sandbox.grove.io/exit-delay"

_log = logging.getLogger("kubelets")


class Exit(NamedTuple):
    at: float
    """A Unix time."""
    killed: bool
    """Whether the containers outlast the grace period."""


def exit_of(pod: Json, *, noticed: float, default_delay: float) -> Exit:
    """Return when and how a pod's containers end. The kubelet first saw the pod's deletion at `noticed`."""
    metadata = pod["metadata"]
    grace = metadata["deletionGracePeriodSeconds"]
    # The stored time has only whole seconds, but unlike `noticed` it outlasts a restart of the kubelet.
    deleted = min(noticed, datetime.fromisoformat(metadata["deletionTimestamp"]).timestamp() - grace + 1)
    delay = _delay(metadata, default_delay)
    return Exit(deleted + min(delay, grace), killed=delay > grace)


def _delay(metadata: Json, default: float) -> float:
    if (text := metadata.get("annotations", {}).get(EXIT_DELAY)) is None:
        return default
    try:
        delay = parse_duration(text)
    except ValueError:
        delay = math.nan
    if delay >= 0:
        return delay
    _log.warning(
        "pod %s/%s: ignoring the annotation %s: %r is not a duration such as 500ms, 30s or 5m",
        *(metadata["namespace"], metadata["name"], EXIT_DELAY, text),
    )
    return default
