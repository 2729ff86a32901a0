"""What `grove topology` makes of given objects. tests/gangs runs it on a cluster."""

import pytest

from grovectl.commands.topology import choose_binding
from grovectl.commands.topology.drawing import draw, show
from grovectl.commands.topology.usage import as_data, measure
from grovectl.errors import CommandError

GPU = "nvidia.com/gpu"
HOSTNAME = "kubernetes.io/hostname"
LEVELS = {"block": "x/block", "rack": "x/rack", "host": HOSTNAME}
BINDING = {
    "metadata": {"name": "site"},
    "spec": {"levels": [{"domain": domain, "key": key} for domain, key in LEVELS.items()]},
}
GATED = {"schedulingGates": [{"name": "grove.io/podgang-pending-creation"}]}
RESERVED = {"annotations": {"grove.io/reserved-node": "n"}}
REFUSED = {"type": "PodScheduled", "status": "False", "message": "0/1"}


def node(name, path="b/r", gpus=8, ready="True", **spec):
    labels = {key: value for key, value in zip(("x/block", "x/rack"), path.split("/"), strict=True) if value}
    status = {"allocatable": {GPU: str(gpus), "cpu": "4"}, "conditions": [{"type": "Ready", "status": ready}]}
    return {"metadata": {"name": name, "labels": labels | {HOSTNAME: name}}, "spec": spec, "status": status}


def asking(gpus):
    return [{"name": "main", "resources": {"limits": {GPU: str(gpus), "cpu": "500m"}}}]


def pod(on="", gpus=2, gang="", metadata=None, status=None, **spec):
    labels = {"grove.io/podclique": f"{gang}-a", "grove.io/podgang": gang} if gang else {}
    identity = {"namespace": "ns", "name": f"{gang}-{on}", "uid": f"{gang}-{on}", "resourceVersion": "1"}
    return {
        "metadata": {**identity, "labels": labels, **(metadata or {})},
        "spec": {"nodeName": on, "containers": asking(gpus), **spec},
        "status": status or {},
    }


def gang(name="g", **scheduled):
    status = {"conditions": [{"type": "Scheduled", **scheduled}]} if scheduled else {}
    spec = {"podgroups": [{"minReplicas": 1}]}
    return {"metadata": {"namespace": "ns", "name": name}, "spec": spec, "status": status}


def usage(nodes, pods=(), gangs=(), binding=BINDING, resource=GPU):
    return measure(binding, resource, nodes=nodes, pods=list(pods), gangs=list(gangs))


def lines(measured, expand=False):
    return [line.plain for line in draw(measured, expand=expand)]


@pytest.mark.parametrize(
    ("host", "tenant", "used_free_unavailable"),
    [
        (node("n"), pod("n"), (2, 6, 0)),
        (node("n"), pod("n", initContainers=asking(5)), (5, 3, 0)),
        (node("n"), pod("n", status={"phase": "Succeeded"}), (0, 8, 0)),
        (node("n"), pod("n", metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"}), (2, 6, 0)),
        (node("n"), pod("gone", gang="g"), (0, 8, 0)),
        (node("n"), pod(status={"nominatedNodeName": "n"}), (2, 6, 0)),
        (node("n"), pod(gang="g", metadata=RESERVED), (2, 6, 0)),
        (node("n"), pod(gang="g", metadata=RESERVED, **GATED), (0, 8, 0)),
        (node("n"), pod(metadata=RESERVED), (0, 8, 0)),
        (node("n", gpus=1), pod("n"), (2, 0, 0)),
        (node("n", unschedulable=True), pod("n"), (2, 0, 6)),
        (node("n", ready="Unknown"), pod("n"), (2, 0, 6)),
        (node("n", taints=[{"key": GPU, "effect": "NoSchedule"}]), pod("n"), (2, 6, 0)),
    ],
)
def test_what_counts_as_used_and_free(host, tenant, used_free_unavailable):
    found = as_data(usage([host], [tenant]))
    assert (found["used"], found["free"], found["unavailable"]) == used_free_unavailable


@pytest.mark.parametrize(
    ("owner", "member", "why"),
    [
        (gang(status="False", message="no room"), pod(gang="g", **GATED), "no room"),
        (gang(status="True"), pod(gang="g", **GATED), "its unbound pods are gated"),
        (gang(), pod(gang="g", status={"conditions": [REFUSED]}), "0/1"),
        (gang(), pod(gang="g"), "the scheduler has not placed its pods"),
        (gang(), pod("n"), "some of its pods do not exist"),
        (gang(), pod("n", gang="g"), None),
    ],
)
def test_why_a_gang_waits_with_or_without_a_condition(owner, member, why):
    assert [each["waiting"] for each in as_data(usage([node("n")], [member], [owner]))["gangs"]] == [why]


@pytest.mark.parametrize(
    ("names", "asked", "error"),
    [
        ("ba", None, "there are 2 ClusterTopologyBindings: name one of a, b"),
        ("a", "c", "no ClusterTopologyBinding c: name one of a"),
        ("", "c", "no ClusterTopologyBinding c: there is none"),
    ],
)
def test_an_unclear_binding_is_refused(names, asked, error):
    with pytest.raises(CommandError, match=error):
        choose_binding([{"metadata": {"name": name}} for name in names], asked)


def test_the_tree():
    nodes = [
        *(node(f"n{index}", "b1/r") for index in (10, 9, 2, 1, 11)),
        node("n3", "b1/r", unschedulable=True),
        node("n4", "b2/r", ready="False"),
        node("n5", "b2/"),
        node("n6", "/r", gpus=0),
    ]
    assert lines(usage(nodes, [pod("n1", 8, "g"), pod("n2", 1, "g")])) == [
        "nvidia.com/gpu by block > rack > host (binding site)",
        "                                           USED  FREE  TOTAL",
        "cluster 9 nodes                  █xx░░░░░     9    39     64",
        "├── block b1                     █x░░░░░░     9    31     48",
        "│   └── rack r                   █x░░░░░░     9    31     48",
        "│       ├── host n1              ████████     8     0      8  ns/g (1 pod)",
        "│       ├── host n2              █░░░░░░░     1     7      8  ns/g (1 pod)",
        "│       ├── host n3              xxxxxxxx     0     0      8  cordoned",
        "│       └── host n9 and 2 alike  ░░░░░░░░     0    24     24  3 idle nodes",
        "├── block b2                     xxxx░░░░     0     8     16",
        "│   ├── rack r                   xxxxxxxx     0     0      8",
        "│   │   └── host n4              xxxxxxxx     0     0      8  NotReady",
        "│   └── no x/rack label          ░░░░░░░░     0     8      8",
        "│       └── node n5              ░░░░░░░░     0     8      8",
        "└── no x/block label                          0     0      0",
        "    └── node n6                               0     0      0",
        "",
        "Gangs",
        "  ns/g  9 nvidia.com/gpu  on 2 nodes in rack b1/r",
    ]


def test_without_a_binding_nodes_are_listed_flat():
    drawn = lines(usage([node("a"), node("b")], [pod("a")], binding=None, resource="cpu"))
    assert drawn[0] == "cpu by node (there is no ClusterTopologyBinding)"
    assert [line.split()[2:] for line in drawn[3:]] == [
        ["a", "█░░░░░░░", "500m", "3500m", "4"],
        ["b", "░░░░░░░░", "0", "4", "4"],
    ]
    assert lines(usage([], binding=None))[-1].split() == ["cluster", "0", "nodes", "0", "0", "0"]


def test_5000_nodes_fit_a_screen_and_the_odd_ones_still_show():
    nodes = [node(f"n{i}", f"b{i // 200}/r{i // 20 % 10}", unschedulable=i == 777) for i in range(5000)]
    measured = usage(nodes, [pod("n4321", gang="g")], [gang(f"w{index}") for index in range(30)])
    drawn = lines(measured)
    assert len(drawn) < 40
    assert any("host n777" in line and "cordoned" in line for line in drawn)
    assert any("host n4321" in line and "ns/g" in line for line in drawn)
    assert drawn[-1] == "  and 20 more: pass --all"
    everything = lines(measured, expand=True)
    assert sum("── host " in line for line in everything) == 5000
    assert "ns/w29" in everything[-1]


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_escapes_come_only_from_our_colours(monkeypatch, capsys, no_color, coloured):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": no_color}.items():
        monkeypatch.setenv(name, value)
    show(usage([node("n")], gangs=[gang(status="False", message="\x1b[2J[red]")]), expand=False)
    out = capsys.readouterr().out
    assert "\\x1b[2J[red]" in out
    assert ("\x1b" in out) == coloured
