"""A pytest plugin that shares the tests among pytest-xdist's workers. It does nothing in a serial run."""

import os
import subprocess
from collections import defaultdict

import pytest

# Every worker that needs one of these sandboxes starts its own, at 10 s of CPU or more. So the tests of each
# stay together. Those of the root's `cluster` are too many for one worker.
_TOGETHER = ("control_plane", "integrations")
_SWEEPER = pytest.StashKey[subprocess.Popen[bytes]]()


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        # Linux shares the CPU equally among sessions, and each process of a sandbox has its own. In one
        # session, all the workers and the programs that they start would starve on a single share.
        os.setsid()
        # Ctrl-C no longer reaches this group, and xdist ends a busy worker without its teardown. The kernel
        # closes the pipe however the worker ends, and the shell then ends what is left of the group.
        ended, _held = os.pipe()
        config.stash[_SWEEPER] = subprocess.Popen(["sh", "-c", "read _; kill -s KILL 0"], stdin=ended)
        os.close(ended)


# Before xdist reads the marks.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not hasattr(config, "workerinput"):
        return
    groups = defaultdict(list)
    for item in items:
        group = _group(item)
        item.add_marker(pytest.mark.xdist_group(group))
        groups[group].append(item)
    # Long work goes first, so that the workers end together. A file with many tests is a table of quick ones.
    order = sorted(groups, key=lambda group: (group not in _TOGETHER, len(groups[group])))
    items[:] = [item for group in order for item in groups[group]]


def _group(item: pytest.Item) -> str:
    fixtures = getattr(item, "fixturenames", ())
    if "cluster" in fixtures:
        if item.path.parent.name == "integrations":
            return "integrations"
    elif "control_plane" in fixtures:
        return "control_plane"
    return item.nodeid.partition("::")[0]
