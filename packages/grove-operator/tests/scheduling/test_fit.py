import pytest

from grove_operator.scheduling.fit import Placement, place
from grove_operator.scheduling.fit_errors import FitErrorKind
from grove_operator.scheduling.nodes import Taint
from grove_operator.scheduling.requests import Level, Request, shape
from harness.fitting import BLOCK, HOST, RACK, anti_affinity, cluster_of, node, pods


def nodes_for(cluster, request, **options):
    result = place(cluster, request, **options)
    assert isinstance(result, Placement), result
    return [assumed.node for assumed in result.pods]


RACKS = {"b1/r1/a": 8, "b1/r1/b": 8, "b1/r2/c": 4, "b2/r1/d": 6, "b2/r2/e": 2}
A, B, C, D, E = RACKS
IN_A_RACK_LATER = Request(later=pods(1, 2), required=RACK)

CHOICES = {
    "nothing to place": (Request(later=pods(99, 8), required=RACK), []),
    "tightest nodes first": (Request(pods(3, 2)), [E, C, C]),
    "tightest rack": (Request(pods(3, 2), required=RACK), [D, D, D]),
    "tightest block": (Request(pods(4, 2), required=BLOCK), [E, D, D, D]),
    "preferred and met": (Request(pods(2, 2), preferred=RACK), [C, C]),
    "preferred falls back a level": (Request(pods(5, 4), preferred=RACK), [C, A, A, B, B]),
    "preferred falls back to the cluster": (Request(pods(6, 4), preferred=HOST), [C, D, A, A, B, B]),
    "the block that meets the preference": (Request(pods(4, 2), required=BLOCK, preferred=RACK), [A] * 4),
    "tightest for what comes later": (Request(pods(1, 2), pods(2, 2), required=RACK), [D]),
    "roomiest if that fits nowhere": (Request(pods(1, 2), pods(99, 2), required=RACK), [A]),
    "later parts keep their own levels": (
        Request(pods(1, 1), parts=(Request(later=pods(7, 1), required=RACK),), required=BLOCK),
        [A],
    ),
    "thousands of later parts": (Request(pods(1, 2), parts=(IN_A_RACK_LATER,) * 5000, required=BLOCK), [C]),
    "parts leave each other's later room": (
        Request(parts=tuple(Request(pods(1, 1), pods(3, 1), required=RACK) for _ in range(2))),
        [C, D],
    ),
    "where most already are": (Request(pods(1, 1), required=RACK, placed=(C, A, B)), [A]),
    "then where the others are": (Request(pods(1, 6), required=RACK, placed=(C, C, A)), [A]),
    "the parts' nodes anchor the whole": (
        Request(pods(1, 1), parts=(Request(placed=(A,)),), required=RACK),
        [A],
    ),
    "unknown nodes anchor nothing": (Request(pods(1, 1), required=RACK, placed=("gone",)), [E]),
    "preferred beside the others": (Request(pods(1, 1), preferred=RACK, placed=(B,)), [A]),
    "or else in their block": (Request(pods(1, 6), preferred=RACK, placed=(C,)), [A]),
}


@pytest.mark.parametrize(("wanted", "expected"), CHOICES.values(), ids=CHOICES)
def test_choice_of_nodes(wanted, expected):
    assert nodes_for(cluster_of(gpus=RACKS), wanted) == expected


@pytest.mark.parametrize(
    ("wanted", "avoid", "expected"),
    [
        (Request(pods(1, 2)), [E], [C]),
        (Request(pods(1, 2), required=BLOCK), [E], [C]),
        (Request(pods(2, 8)), [A], [B, A]),
        (Request(pods(2, 4), preferred=HOST), [A, B], [C, D]),
    ],
)
def test_avoided_nodes_and_their_domains_come_last(wanted, avoid, expected):
    assert nodes_for(cluster_of(gpus=RACKS), wanted, avoid=avoid) == expected


def test_a_fit_that_no_greedy_order_finds():
    wanted = Request((*pods(2, 3), *pods(4, 2)))
    assert sorted(nodes_for(cluster_of(gpus={"a": 7, "b": 7}), wanted)) == ["a"] * 3 + ["b"] * 3


def test_choosy_pods_go_first_when_too_many_to_try_every_way():
    cluster = cluster_of(gpus={f"b{1 + n // 20}/n{n}": 8 for n in range(40)})
    assert len(nodes_for(cluster, Request((*pods(20, 8), *pods(40, 4, nodeSelector={"block": "b1"}))))) == 60


def test_a_preference_of_a_part_never_costs_the_fit():
    cluster = cluster_of(gpus={f"b1/r1/n{n}": 8 for n in range(2)} | {f"b1/r{n}/m": 1 for n in range(2, 42)})
    parts = (Request(pods(10, 1), preferred=RACK), Request((*pods(2, 8), *pods(30, 1))))
    assert len(nodes_for(cluster, Request(parts=parts))) == 42


def test_pods_without_gpus_leave_what_gpu_pods_need():
    cluster = cluster_of(node("idle", cpu=16), node("plain", gpus=0, cpu=8), node("half", cpu=32))
    cluster.add_pod("gpu pod", "half", pods(1, 4, cpu=4)[0])
    assert nodes_for(cluster, Request(pods(3, cpu=6))) == ["plain", "half", "half"]


def test_pods_without_gpus_are_not_packed():
    assert nodes_for(cluster_of(node("a", gpus=0), node("b", gpus=0)), Request(pods(2, cpu=1))) == ["a", "b"]


def test_each_pod_names_the_domains_that_its_branch_requires():
    parts = (Request(pods(1, 8), required=RACK), Request(pods(1, 4), preferred=RACK))
    found = place(cluster_of(gpus=RACKS), Request(parts=parts, required=BLOCK)).pods
    assert [each.required for each in found] == [{"block": "b1", "rack": "r1"}, {"block": "b1"}]


def test_a_preferred_node_and_its_domain_come_first_and_no_other_pod_takes_it():
    cluster = cluster_of(gpus={"b1/r1/a": 1, "b1/r1/b": 1, "b1/r2/c": 1, "b1/r2/d": 1, "b1/r2/e": 1})
    request = Request(pods(2, 1), required=RACK)
    assert nodes_for(cluster, request, prefer={"pod-1": "b1/r2/c"}) == ["b1/r2/d", "b1/r2/c"]
    assert nodes_for(cluster, request, prefer={"pod-1": "b1/r2/c"}, avoid=["b1/r2/c"]) == [
        "b1/r1/a",
        "b1/r1/b",
    ]


def test_paths_of_two_bindings_are_refused():
    with pytest.raises(ValueError, match="one binding"):
        place(cluster_of(gpus=RACKS), Request(pods(1), required=RACK, preferred=(Level("row", "row"),)))


ROOM, NO_DOMAIN, NO_NODE = FitErrorKind
SHORTFALLS = [
    (Request(pods(4, 8)), ROOM, "needs 32 nvidia.com/gpu; the cluster has 28 free"),
    (
        Request(pods(3, 8), required=RACK),
        ROOM,
        "needs 24 nvidia.com/gpu in one rack; the best, b1/r1, has 16 free",
    ),
    (
        Request(parts=(Request(pods(3, 6), required=RACK), Request(pods(1, 1))), required=BLOCK),
        ROOM,
        "needs 18 nvidia.com/gpu in one rack; the best, b1/r1, has 16 free",
    ),
    (
        Request(parts=(Request(pods(2, 8), required=RACK), Request(pods(1, 6))), required=BLOCK),
        ROOM,
        "needs 22 nvidia.com/gpu in one block; the best, b1, has 20 free",
    ),
    (
        Request(pods(3, 7)),
        ROOM,
        "needs 3 pods of 7 nvidia.com/gpu; the cluster has 28 free, but its nodes have room for 2 such pods",
    ),
    (
        Request(pods(1, 8), required=RACK, placed=(C,)),
        ROOM,
        "needs 8 nvidia.com/gpu in one rack; b1/r2, where its other pods are, has 4 free",
    ),
    (
        Request(parts=tuple(Request(pods(7, 1), required=RACK) for _ in range(3))),
        ROOM,
        "needs 3 times 7 nvidia.com/gpu in one rack; the cluster has room for 2",
    ),
    (
        Request((*pods(2, 7), *pods(2, 5))),
        ROOM,
        "needs 24 nvidia.com/gpu for 4 pods; the cluster has 28 free, but no way was found to fit them all at once",
    ),
    (
        Request(pods(1, cpu="64.5"), required=HOST),
        ROOM,
        "needs 64500m cpu in one host; the best, b1/r1/a, has 64 free",
    ),
    (Request(pods(6, memory="60Gi")), ROOM, "needs 360Gi memory; the cluster has 320Gi free"),
    (Request(pods(51)), ROOM, "needs 51 pod slots; the cluster has 50 free"),
    (Request(pods(6, port=80)), ROOM, "needs 6 nodes, one for each pod; the cluster has 5 with room"),
    (
        Request(pods(3, app="x", affinity=anti_affinity("x")), required=RACK),
        ROOM,
        "needs 3 nodes in one rack, one for each pod; the best, b1/r1, has 2 with room",
    ),
    (
        Request(pods(9, 1, nodeSelector={"block": "b2"})),
        ROOM,
        "needs 9 nvidia.com/gpu; the cluster has 8 free (not counting 3 nodes outside the node selector or affinity)",
    ),
    (
        Request(pods(1), required=(*BLOCK, Level("row", "x/row"))),
        NO_DOMAIN,
        "needs one row; no node has the label x/row",
    ),
]


@pytest.mark.parametrize(("wanted", "kind", "message"), SHORTFALLS)
def test_shortfall_in_numbers(wanted, kind, message):
    result = place(cluster_of(gpus=RACKS), wanted)
    assert (result.kind, result.message) == (kind, message)


def test_no_nodes():
    result = place(cluster_of(), Request(pods(1)))
    assert (result.kind, result.message, result.remedy) == (NO_NODE, "the cluster has no nodes", "add nodes")


def test_barred_nodes_are_counted_and_only_occupants_make_it_a_matter_of_room():
    cluster = cluster_of(node("a", ready=False), node("b", cordoned=True), node("c", taints=(Taint("gpu"),)))
    wanted = Request(pods(1, port=80, app="x"))
    lasting = (
        "needs a node that accepts its pods; the cluster has 1 node not ready, 1 node cordoned, "
        "1 node with an untolerated taint"
    )
    result = place(cluster, wanted)
    assert (result.kind, result.message, result.remedy) == (
        NO_NODE,
        lasting,
        "add a toleration, or remove the taint",
    )

    for name, (occupant,) in {"d": pods(1, port=80), "e": pods(1, affinity=anti_affinity("x"))}.items():
        cluster.set_node(node(name))
        cluster.add_pod(name, name, occupant)
    result = place(cluster, wanted)
    assert result.kind == ROOM
    assert result.message == f"{lasting}, 1 node with a host port in use, 1 node barred by pod anti-affinity"


def test_labels_change_the_shape_only_when_anti_affinity_selects_them():
    cluster, one, other = (
        cluster_of(node("a")),
        Request(pods(2, 1, app="x")),
        Request(pods(3, 1, app="y")[1:]),
    )
    assert len({shape(one, cluster), shape(other, cluster)}) == 1
    cluster.add_pod("guard", "a", pods(1, affinity=anti_affinity("x"))[0])
    assert shape(one, cluster) != shape(other, cluster)


def test_all_that_can_change_the_answer_changes_the_shape():
    one = pods(1, 1)
    requests = [
        *(Request(one), Request(pods(2, 1)), Request(pods(1, 2)), Request(one, one)),
        *(Request(one, required=RACK), Request(one, preferred=RACK), Request(one, placed=(A,))),
        *(Request(one, parts=(IN_A_RACK_LATER,) * times) for times in (1, 2)),
    ]
    assert len({shape(each, cluster_of()) for each in requests}) == len(requests)
