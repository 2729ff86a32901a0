"""`grove why`, run in this process against a test's namespace."""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

from grovectl.main import main
from harness.waiting import eventually
from harness.workloads import Json, Workloads


class Outcome(NamedTuple):
    code: object
    out: str
    err: str


def why(user: Workloads, *args: str, kubeconfig: Path | None = None) -> Outcome:
    """With a `kubeconfig` from another folder, the command takes the sandbox for an ordinary cluster."""
    kubeconfig = kubeconfig or user.cluster.kubeconfig
    flags = ["-n", user.namespace, "--kubeconfig", str(kubeconfig)]
    with (
        patch.object(sys, "argv", ["grove", "why", *flags, *args]),
        patch.dict(os.environ, no_proxy="127.0.0.1", GROVE_SANDBOX_DIR=str(kubeconfig.parent)),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Outcome(ended.value.code, out.getvalue(), err.getvalue())


def answer(user: Workloads, name: str, kubeconfig: Path | None = None) -> Json:
    outcome = why(user, name, "-o", "json", kubeconfig=kubeconfig)
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)


def explains(user: Workloads, name: str, *reasons: str, saying: str, remedy: str) -> list[Json]:
    """Wait until exactly these causes are given, the first in these words, and return them."""
    __tracebackhide__ = True

    def check() -> list[Json]:
        causes = answer(user, name)["causes"]
        assert [cause["reason"] for cause in causes] == list(reasons), why(user, name).out
        assert saying in causes[0]["message"], causes[0]
        assert remedy in causes[0]["remedy"], causes[0]
        return causes

    causes = eventually(check)
    first, second, *_ = why(user, name).out.splitlines()
    assert first.startswith("Root cause: "), first
    assert saying in first, first
    assert second.startswith("Remedy: "), second
    assert remedy in second, second
    return causes


def relations(cause: Json) -> list[str]:
    return [link["relation"] for link in cause["chain"]]


def heals(user: Workloads, name: str = "app") -> None:
    __tracebackhide__ = True

    def check() -> None:
        assert answer(user, name)["healthy"], why(user, name).out

    eventually(check)
