"""The pytest fixtures `grove_sandbox` and `grove_sandbox_session`.

pytest loads this module in every run on a machine that has `grovectl`. So it imports the rest of the package,
and changes the environment, only in a run that uses one of the fixtures.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from grovectl.testing import GroveSandbox


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("grove_sandbox_nodes", "How many nodes Grove's sandbox has.", default="16")
    parser.addini("grove_sandbox_gpus_per_node", "How many GPUs each of those nodes has.", default="8")


def pytest_collection_finish(session: pytest.Session) -> None:
    """Hide the user's clusters from the whole run if any selected test uses the sandbox.

    Doing it in the fixture would leave them in reach of other fixtures that start earlier or end later.
    """
    if any("grove_sandbox_session" in getattr(item, "fixturenames", ()) for item in session.items):
        _isolate(session.config)


@pytest.fixture(scope="session")
def grove_sandbox_session(pytestconfig: pytest.Config) -> Iterator[GroveSandbox]:
    """The sandbox of this pytest process, in its namespace `default`. What is created here outlasts a test."""
    from grovectl.errors import CommandError
    from grovectl.testing import running

    nodes, gpus = _count(pytestconfig, "nodes", 5000), _count(pytestconfig, "gpus_per_node", 1024)
    with ExitStack() as stack:
        try:
            sandbox = stack.enter_context(running(_isolate(pytestconfig), nodes=nodes, gpus_per_node=gpus))
        except CommandError as error:
            raise pytest.fail.Exception(f"cannot start Grove's sandbox: {error}", pytrace=False) from None
        yield sandbox


@pytest.fixture
def grove_sandbox(grove_sandbox_session: GroveSandbox) -> Iterator[GroveSandbox]:
    """A new namespace in a local cluster that runs Grove. It is the default of kubectl, grove and Python clients."""
    from grovectl.testing import in_new_namespace

    with in_new_namespace(grove_sandbox_session) as sandbox:
        yield sandbox


@cache
def _isolate(config: pytest.Config) -> Path:
    """Point this process at a sandbox folder of its own until pytest ends, and return the folder."""
    from grovectl.testing import isolated

    stack = ExitStack()
    config.add_cleanup(stack.close)
    return stack.enter_context(isolated())


def _count(config: pytest.Config, name: str, most: int) -> int:
    text = str(config.getini(f"grove_sandbox_{name}")).strip()
    if not text.isdecimal() or int(text) > most:
        message = f"grove_sandbox_{name} must be a whole number from 0 to {most}, not {text!r}"
        pytest.fail(f"{message}: correct it in pytest's configuration", pytrace=False)
    return int(text)
