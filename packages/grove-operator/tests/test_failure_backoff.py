from types import SimpleNamespace

from grove_api import OperatorConfiguration, kinds
from grove_operator.controller.backoff import FailureBackoff
from grove_operator.model.actions import Blocked, Cause
from grove_operator.model.reconciler_state import Failure
from grove_operator.model.snapshot import Snapshot


def test_a_plan_that_is_blocked_twice_in_one_scope_comes_to_rest():
    cause = Cause(SimpleNamespace(uid="clique"), "ERR_CREATE_POD")
    plan = [
        Blocked(resource=kinds.POD, cause=cause, name="router", description=description)
        for description in ("the minimum exceeds the quota", "one more pod exceeds the quota")
    ]
    backoff = FailureBackoff(Snapshot(OperatorConfiguration(), "waiter"))
    for _ in range(2):
        due, _ = backoff.due("key", plan, 0)
        for action in due:
            backoff.failed("key", action, Failure(action.description, 0))
    assert backoff.due("key", plan, 0) == ([], [])
