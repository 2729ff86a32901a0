"""Whether a group replica waits for another replica of its group."""

from types import SimpleNamespace

import pytest

from grove_operator.plan.layout.units import _is_in_group


@pytest.mark.parametrize(
    ("awaited", "is_another_replica"),
    [
        ("llm-0-model-1-leader", True),
        ("llm-0-model-0-leader", False),
        ("llm-0-model-router", False),
        ("llm-0-model-b-0-leader", False),
    ],
)
def test_a_role_whose_name_begins_with_the_groups_is_no_replica_of_it(awaited, is_another_replica):
    group, members = SimpleNamespace(name="llm-0-model"), [SimpleNamespace(name="llm-0-model-0-leader")]
    assert _is_in_group(group, awaited, members) == is_another_replica
