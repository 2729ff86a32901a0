"""Operators that the judge must catch: that of an earlier commit, or today's with a fault planted in a copy."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
OPERATOR = ROOT / "packages/grove-operator/src/grove_operator"


class Planted(NamedTuple):
    file: str
    right: str
    wrong: str
    rule: str
    """The rule that must fail."""
    events: tuple
    """The events that bring the fault out."""


PLANTED = {
    "wide-update": Planted(
        "plan/disruption/update_budget.py",
        "return max(0, self._most + sum(",
        "return max(0, self._most + 1 + sum(",
        "wrong delete",
        ("rolling_update",),
    ),
    "early-termination": Planted(
        "plan/policies/gang_termination.py",
        "parse_time(since) + replica.template.termination_delay",
        "parse_time(since) + 1",
        "wrong delete",
        ("readiness_blip", "crash_loop"),
    ),
    "no-termination": Planted(
        "plan/policies/gang_termination.py",
        "return due is not None and now >= due",
        "return False",
        "idle GPUs",
        ("crash_loop",),
    ),
    "no-nomination": Planted(
        "plan/disruption/placeholders.py",
        '"nominatedNodeName": node or None',
        '"nominatedNodeName": None',
        "lost room",
        ("rolling_update", "lost_pod"),
    ),
    "stale-count": Planted(
        "plan/status/podclique.py",
        "status.ready_replicas = min(health.ready, most)",
        "status.ready_replicas = max(status.ready_replicas, min(health.ready, most))",
        "untrue status",
        ("crash_loop", "scale_to_zero"),
    ),
    "kept-role": Planted(
        "plan/reconcile.py",
        "plan_removed_roles(plan, replica, revision, now)",
        "pass",
        "no convergence",
        ("added_role",),
    ),
}


@contextmanager
def operator_source(commit, planted):
    """Yields the environment variables under which the operator runs that source."""
    with tempfile.TemporaryDirectory() as name:
        folder, paths = Path(name), []
        if commit:
            archive = subprocess.run(
                ["git", "archive", commit, "packages"], cwd=ROOT, stdout=subprocess.PIPE, check=True
            )
            subprocess.run(["tar", "--extract"], cwd=folder, input=archive.stdout, check=True)
            paths = list(folder.glob("packages/*/src"))
        elif planted:
            file = shutil.copytree(OPERATOR, folder / OPERATOR.name) / planted.file
            file.write_text(file.read_text().replace(planted.right, planted.wrong))
            paths = [folder]
        yield {"PYTHONPATH": os.pathsep.join(map(str, paths))}
