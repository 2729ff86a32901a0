"""What a table says about each kind."""

from collections.abc import Callable
from typing import Any, NamedTuple

from grove_api import kinds, labels
from grovectl import pods
from grovectl.workloads import Object, condition, is_suspended, label, terminating


class Column(NamedTuple):
    head: str
    cell: Callable[[Object], Any]
    wide: bool = False


def _status(field: str) -> Callable[[Object], Any]:
    return lambda thing: thing.get("status", {}).get(field, 0)


def _of_replicas(field: str) -> Callable[[Object], str]:
    return lambda thing: f"{_status(field)(thing)}/{thing['spec'].get('replicas', 0)}"


def _availability(pcs: Object) -> str:
    return "Suspended" if is_suspended(pcs) else _of_replicas("availableReplicas")(pcs)


def _label(key: str) -> Callable[[Object], str]:
    return lambda thing: label(thing, key)


def _templates(pcs: Object) -> list[Object]:
    return list(pcs["spec"]["template"]["cliques"])


def _images(*specs: Object) -> str:
    return ",".join(dict.fromkeys(each.get("image", "") for spec in specs for each in spec["containers"]))


def _phase(gang: Object) -> Any:
    return "Terminating" if terminating(gang) else gang.get("status", {}).get("phase")


def _entries(gang_map: Object) -> list[Object]:
    return list(gang_map["spec"].get("entries") or ())


def _restarts(pod: Object) -> int:
    return sum(each.get("restartCount", 0) for each in pod.get("status", {}).get("containerStatuses", ()))


_MINIMUM = Column("MIN-AVAILABLE", lambda thing: thing["spec"].get("minAvailable"))
_SCHEDULED = Column("SCHEDULED", _status("scheduledReplicas"))
_UPDATED = Column("UPDATED", _status("updatedReplicas"))
_BREACHED = Column("BREACHED", lambda thing: condition(thing, "MinAvailableBreached").get("status"), True)
_SET = Column("SET", _label(labels.PART_OF), True)
_GANG = Column("GANG", _label(labels.POD_GANG), True)

COLUMNS = {
    kinds.SET: (
        Column("AVAILABLE", _availability),
        _UPDATED,
        Column("CLIQUES", lambda pcs: ",".join(each["name"] for each in _templates(pcs)), True),
        Column("IMAGES", lambda pcs: _images(*(each["spec"]["podSpec"] for each in _templates(pcs))), True),
    ),
    kinds.GROUP: (
        Column("AVAILABLE", _of_replicas("availableReplicas")),
        _MINIMUM,
        _SCHEDULED,
        _UPDATED,
        _BREACHED,
        _SET,
        Column("CLIQUES", lambda group: ",".join(group["spec"].get("cliqueNames", ())), True),
    ),
    kinds.CLIQUE: (
        Column("READY", _of_replicas("readyReplicas")),
        _MINIMUM,
        _SCHEDULED,
        _UPDATED,
        Column("GATED", _status("scheduleGatedReplicas"), True),
        _BREACHED,
        _GANG,
        Column("IMAGES", lambda clique: _images(clique["spec"]["podSpec"]), True),
    ),
    kinds.GANG: (
        Column("PHASE", _phase),
        Column("CLIQUES", lambda gang: len(gang["spec"].get("podgroups") or ())),
        Column(
            "MIN-PODS", lambda gang: sum(g.get("minReplicas", 0) for g in gang["spec"].get("podgroups") or ())
        ),
        _SET,
        Column("ROLE", _label(labels.GANG_ROLE), True),
        Column("REVISION", _label(labels.GENERATION_HASH), True),
    ),
    kinds.GANG_MAP: (
        Column("REPLICA", lambda gang_map: gang_map["spec"].get("podCliqueSetReplicaIndex")),
        Column("ENTRIES", lambda gang_map: len(_entries(gang_map))),
        Column("ANCHORS", lambda gang_map: sum(each["role"] == "Anchor" for each in _entries(gang_map))),
        _SET,
    ),
    kinds.POD: (
        Column("STATE", pods.state),
        Column("RESTARTS", _restarts),
        Column("IP", lambda pod: pod.get("status", {}).get("podIP"), True),
        Column("NODE", lambda pod: pod["spec"].get("nodeName"), True),
        Column("HOSTNAME", lambda pod: pod["spec"].get("hostname"), True),
        _GANG,
    ),
    kinds.TOPOLOGY_BINDING: (
        Column("DOMAINS", lambda binding: ",".join(level["domain"] for level in binding["spec"]["levels"])),
        Column("KEYS", lambda binding: ",".join(level["key"] for level in binding["spec"]["levels"]), True),
    ),
}
