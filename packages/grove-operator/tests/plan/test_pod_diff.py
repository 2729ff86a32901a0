import math

import pytest

from grove_operator.model.actions import BATCH
from grove_operator.model.records import Pod
from grove_operator.plan.policies.pod_diff import diff_pods

NOW = 10_000.0


def pod(index, name=None, **fields):
    name = name or f"p{index}"
    healthy = {
        "created": 0.0,
        "template_hash": "new",
        "attempt": 1,
        "phase": "Running",
        "scheduled": True,
        "ready": True,
    }
    rest = {
        "has_our_gate": False,
        "gated": False,
        "unhealthy": False,
        "problem": "",
        "mounts_old_token": False,
    }
    place = {"namespace": "ns", "owner": "c", "owner_name": "c", "gang": "g", "group_index": -1, "version": 1}
    rest |= {
        "grace_ends_at": math.inf,
        "clique": "c",
        "is_surge": False,
        "is_unschedulable": False,
        "ready_since": 0.0,
        "unready_since": 0.0,
        "has_started": True,
        "awaits": (),
    }
    rest |= {"scheduler_group": "", "claims": (), "user_of": None}
    rest |= {"has_foreign_gate": False, "expected_node": False, "scheduling": None, "restarts": ()}
    rest |= {"is_evicted": False, "is_uncounted": False, "deletion_cost": 0}
    return Pod(is_watched=True, name=name, uid=name, index=index, **place, **(healthy | rest | fields))


def outcome(pods, size, *, are_ranks=False):
    diff = diff_pods(pods, size, are_ranks=are_ranks, template_hash="new", now=NOW)
    return (
        sorted(pod.name for pod in diff.delete),
        [free[:2] for free in diff.create],
        diff.requeue_time,
    )


@pytest.mark.parametrize(
    "worse",
    [
        {"scheduled": False, "phase": "Pending", "ready": False},
        {"phase": "Pending", "ready": False},
        {"ready": False},
        {"deletion_cost": -1},
        {"template_hash": "old"},
        {"created": 5.0},
    ],
)
def test_scaling_in_a_standalone_clique_removes_the_least_useful_pod(worse):
    assert outcome([pod(0), pod(1, **worse), pod(2)], 2) == (["p1"], [], None)


def test_among_equals_the_highest_index_goes():
    assert outcome([pod(2), pod(0), pod(1)], 1) == (["p1", "p2"], [], None)


def test_a_terminating_pod_is_neither_surplus_nor_a_replica():
    assert outcome([pod(0), pod(1, terminating=True)], 1) == ([], [], None)
    assert outcome([pod(0), pod(1, terminating=True)], 2) == ([], [(1, 1)], None)


def test_new_pods_take_the_lowest_free_indices():
    assert outcome([pod(1), pod(3)], 5) == ([], [(0, 1), (2, 1), (4, 1)], None)


def test_ranks_are_removed_from_the_top_whatever_their_health():
    assert outcome([pod(0, ready=False), pod(1), pod(2)], 2, are_ranks=True) == (["p2"], [], None)


def test_a_rank_lost_during_a_scale_in_leaves_no_hole():
    assert outcome([pod(0), pod(2)], 2, are_ranks=True) == (["p2"], [(1, 1)], None)


def test_an_inherited_hole_restarts_nothing():
    assert outcome([pod(0, attempt=0), pod(2, attempt=0)], 2, are_ranks=True) == ([], [], None)


def test_of_two_pods_on_one_index_the_serving_one_stays():
    duplicates = [pod(0, "starting", ready=False), pod(0, "serving", created=9.0)]
    assert outcome(duplicates, 2) == (["starting"], [(1, 1)], None)


@pytest.mark.parametrize(
    ("ended", "expected"),
    [
        ({"attempt": 1, "created": NOW - 1}, (["p0"], [(0, 2)], None)),
        ({"attempt": 0, "created": NOW - 1}, (["p0"], [(0, 2)], None)),
        ({"attempt": 2, "created": NOW - 1}, ([], [], NOW + 3)),
        ({"attempt": 2, "created": NOW - 4}, (["p0"], [(0, 3)], None)),
        ({"attempt": 999, "created": NOW}, ([], [], NOW + 300)),
        ({"attempt": 9, "created": NOW - 3600}, (["p0"], [(0, 1)], None)),
        ({"attempt": 9, "created": NOW, "template_hash": "old"}, (["p0"], [(0, 1)], None)),
    ],
)
@pytest.mark.parametrize("phase", ["Failed", "Succeeded"])
def test_a_finished_pod_is_replaced_ever_more_slowly_until_one_lasts(phase, ended, expected):
    assert outcome([pod(0, phase=phase, ready=False, **ended)], 1) == expected


def test_a_finished_pod_whose_index_is_not_wanted_goes_at_once():
    assert outcome([pod(0), pod(1, phase="Failed", attempt=9, created=NOW)], 1) == (["p1"], [], None)


def test_an_absurd_size_costs_one_batch():
    assert len(outcome([], 2_000_000_000)[1]) == BATCH
