"""Reads the configuration file, and runs the checks that span fields. One run reports every problem."""

import copy
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from grove_api._problems import describe, field_path
from grove_api.configuration._model import (
    DEFAULT_SCHEDULER,
    KUEUE,
    SCHEDULERS,
    Brakes,
    LeaderElection,
    OperatorConfiguration,
    Scheduler,
)
from grove_api.durations import parse_duration
from grove_api.errors import ConfigurationError

# A leader waits up to this many retry periods between attempts to renew.
_RETRY_JITTER = 1.2


def load_configuration(path: str | Path) -> OperatorConfiguration:
    """Read a YAML or JSON file and fill in every default. Raises ConfigurationError."""
    try:
        with Path(path).open("rb") as file:
            document = yaml.safe_load(file)
    except OSError as error:
        raise ConfigurationError(f"cannot read the configuration {path}: {error.strerror}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise ConfigurationError(f"the configuration {path} is not one YAML document: {cause}") from error
    return parse_configuration({} if document is None else document, source=f"the configuration {path}")


def parse_configuration(document: Any, *, source: str = "the configuration") -> OperatorConfiguration:
    """Like `load_configuration`, for a document that is already decoded. Errors call it `source`."""
    if not isinstance(document, Mapping):
        raise ConfigurationError(f"{source} must be a mapping of settings, such as `logLevel: info`")
    problems: dict[str, str] = {}
    try:
        config = OperatorConfiguration.from_manifest(document)
    except ValidationError as error:
        # Carry on without the malformed values, so that one run reports everything.
        document = copy.deepcopy(document)
        for detail in error.errors():
            problems[field_path(detail["loc"])] = describe(detail)
            _unset(document, detail["loc"])
        config = OperatorConfiguration.from_manifest(document)
    malformed = tuple(problems)
    checks = (
        _check_election(config.leader_election),
        _check_scheduler(config.scheduler),
        _check_brakes(config.brakes),
    )
    for path, problem in chain(*checks):
        if not path.startswith(malformed):
            problems.setdefault(path, problem)
    if problems:
        lines = "".join(f"\n  {path}: {problem}" for path, problem in problems.items())
        raise ConfigurationError(f"{source} is invalid:{lines}")
    return config


def _unset(document: Any, location: tuple[int | str, ...]) -> None:
    # A YAML alias can put one value at two locations, and then the second is already gone.
    with suppress(LookupError, TypeError):
        for step in location[:-1]:
            document = document[step]
        if isinstance(document, dict):
            del document[location[-1]]
        else:
            # A stand-in keeps the indices of the later entries.
            document[location[-1]] = {} if location[-2] == "profiles" else ""


def _check_election(election: LeaderElection) -> Iterator[tuple[str, str]]:
    if not election.enabled:
        return
    lease, renew, retry = election.lease_duration, election.renew_deadline, election.retry_period
    for key, period in (("leaseDuration", lease), ("renewDeadline", renew), ("retryPeriod", retry)):
        if parse_duration(period) <= 0:
            yield f"leaderElection.{key}", f"must be above 0, not {period}"
    if parse_duration(lease) <= parse_duration(renew):
        yield "leaderElection.leaseDuration", f"must be longer than renewDeadline ({renew}), not {lease}"
    if parse_duration(renew) <= _RETRY_JITTER * parse_duration(retry):
        yield (
            "leaderElection.renewDeadline",
            f"must be longer than {_RETRY_JITTER} times retryPeriod ({retry}), not {renew}",
        )
    if election.resource_lock != "leases":
        yield "leaderElection.resourceLock", f"must be 'leases', not {reprlib.repr(election.resource_lock)}"


def _check_brakes(brakes: Brakes) -> Iterator[tuple[str, str]]:
    if brakes.period_seconds <= 0:
        yield "brakes.period", f"must be above 0, not {brakes.period}"


def _check_scheduler(scheduler: Scheduler) -> Iterator[tuple[str, str]]:
    names = [profile.name for profile in scheduler.profiles]
    for index, name in enumerate(names):
        path = f"scheduler.profiles[{index}].name"
        if name not in SCHEDULERS:
            yield path, f"must be one of {', '.join(SCHEDULERS)}, not {reprlib.repr(name)}"
        elif name in names[:index]:
            yield path, f"{name} is listed twice: remove one"
        elif name == DEFAULT_SCHEDULER:
            for key, problem in _check_gang_scheduling(scheduler.profiles[index].config):
                yield f"scheduler.profiles[{index}].config.{key}", problem
        elif name == KUEUE and (problem := _check_underlying(scheduler.profiles[index].config)):
            yield f"scheduler.profiles[{index}].config.underlyingSchedulerName", problem
    if scheduler.default_profile_name not in names:
        yield (
            "scheduler.defaultProfileName",
            f"{reprlib.repr(scheduler.default_profile_name)} is not enabled: add it to scheduler.profiles",
        )


def _check_underlying(config: Any) -> str:
    name = config.get("underlyingSchedulerName") if isinstance(config, dict) else None
    if name == KUEUE:
        return f"Kueue places no pods: name a scheduler that does, such as {DEFAULT_SCHEDULER}"
    return "" if isinstance(name, str | None) else f"must be a scheduler's name, not {reprlib.repr(name)}"


def _check_gang_scheduling(config: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(config, dict):
        return
    enabled, timeout = config.get("gangScheduling"), config.get("bindTimeout")
    if not isinstance(enabled, bool | None):
        yield "gangScheduling", f"must be true or false, not {reprlib.repr(enabled)}"
    if isinstance(timeout, str):
        try:
            if parse_duration(timeout) <= 0:
                yield "bindTimeout", f"must be above 0, not {timeout}"
        except ValueError as error:
            yield "bindTimeout", str(error)
    elif timeout is not None:
        yield "bindTimeout", f"must be a duration such as 30s, not {reprlib.repr(timeout)}"
