import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

QUICK = ("lost_replies", "expired_watches", "expired_token", "orphaned_and_reapplied", "restored_from_backup")


@pytest.mark.timeout(600)
def test_a_short_run_of_chaos():
    path = os.pathsep.join(filter(None, (str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH"))))
    command = [sys.executable, "-m", "chaos", "--seeds=1", *(f"--fault={fault}" for fault in QUICK)]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("passed in") == len(QUICK)
