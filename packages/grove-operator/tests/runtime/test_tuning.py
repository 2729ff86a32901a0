"""The settings apply to a whole process, so each test starts one."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has SCHED_BATCH")

REFUSE = "def refuse(*arguments): raise PermissionError\nos.sched_setscheduler = refuse"


def policy_after_tuning(preparation=""):
    script = f"""
import os
from grove_operator.runtime.tuning import tune_process
{preparation}
tune_process()
print(os.sched_getscheduler(0))
"""
    return int(subprocess.check_output([sys.executable, "-c", script]))


def test_the_process_gets_batch_scheduling():
    assert policy_after_tuning() == os.SCHED_BATCH


def test_a_kernel_that_refuses_does_not_stop_the_process():
    assert policy_after_tuning(REFUSE) == os.sched_getscheduler(0)
