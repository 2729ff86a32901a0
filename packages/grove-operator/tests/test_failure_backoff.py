from types import SimpleNamespace

from grove_api import OperatorConfiguration, kinds
from grove_operator.controller.backoff import FailureBackoff
from grove_operator.model.actions import Blocked, Cause, Create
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


def test_a_retry_that_waits_for_another_in_its_chain_sets_no_timer_in_the_past():
    def create(name, then=()):
        return Create(resource=kinds.GANG, cause=cause, body={"metadata": {"name": name}}, then=then)

    cause = Cause(SimpleNamespace(uid="set", generation=1), "ERR_CREATE")
    second = create("second")
    first = create("first", then=(second,))
    backoff = FailureBackoff(Snapshot(OperatorConfiguration(), "waiter"))
    backoff.failed("key", second, Failure("lost", 0))
    backoff.failed("key", first, Failure("lost", 10))
    assert backoff.due("key", [first], 10) == ([], [])
    due_at = backoff.next_retry("key", 10)
    assert due_at > 10
    assert backoff.due("key", [first], due_at) == ([first], [])
