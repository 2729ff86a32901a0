"""Decodes Kueue's Workloads. Of those that are not for a group of pods, such as every Job's, little is kept."""

from itertools import chain, repeat

import msgspec
from msgspec import Raw

from grove_api import kinds, labels
from grove_operator.backends import kueue
from grove_operator.model.decoding.metadata import Metadata, Wire, number
from grove_operator.model.decoding.objects import common_fields
from grove_operator.model.records import PodSetQuota, Workload
from grove_operator.model.times import parse_time
from grove_operator.runtime.json_types import Json


class _PodSet(Wire):
    name: str
    count: int = 1
    topology_request: Json | None = None


class _Spec(Wire):
    pod_sets: tuple[_PodSet, ...] = ()
    priority_class_ref: Json | None = None
    active: bool = True


_split = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_metadata = msgspec.json.Decoder(Metadata).decode
_decode_spec = msgspec.json.Decoder(_Spec).decode


def decode_workload(data: bytes | Raw) -> Workload:
    parts = _split(data)
    common, metadata = common_fields(kinds.KUEUE_WORKLOAD, parts), _decode_metadata(parts["metadata"])
    if kueue.IS_GROUP not in metadata.annotations:
        common, parts = common | {"labels": {}, "annotations": {}}, {}
    if pcs := next((each for each in metadata.owner_references if each.kind == kinds.SET.kind), None):
        index = number(metadata.name.removeprefix(f"{pcs.name}-").partition("-")[0])
        common |= {"owner": pcs.uid, "owner_name": pcs.name, "owner_kind": pcs.kind, "index": index}
    spec, status = (
        _decode_spec(parts.get("spec", b"{}")),
        msgspec.json.decode(parts.get("status", b"{}")) or {},
    )
    conditions = {each["type"]: each for each in status.get("conditions") or ()}
    true = {name for name, each in conditions.items() if each["status"] == "True"}
    is_evicted = not spec.active or common["terminating"] or not true.isdisjoint(("Evicted", "Finished"))
    return Workload(
        **common,
        fields={"spec": msgspec.to_builtins(spec), "status": status},
        pod_sets=_pod_sets(spec, status, metadata.annotations.get(labels.POD_SET_DIGESTS, "")),
        is_admitted="Admitted" in true and not is_evicted,
        is_evicted=is_evicted,
        is_active=spec.active and "Finished" not in true,
        admitted_at=parse_time(conditions["Admitted"]["lastTransitionTime"]) if "Admitted" in true else 0.0,
        has_been_ready="PodsReady" in true,
        message=_message(conditions, true, status),
    )


def _pod_sets(spec: _Spec, status: Json, digests: str) -> dict[str, PodSetQuota]:
    assignments = (status.get("admission") or {}).get("podSetAssignments") or ()
    admitted = {each["name"]: each["count"] for each in assignments if "count" in each}
    reclaimed = {each["name"]: each["count"] for each in status.get("reclaimablePods") or ()}
    found = {}
    for each, entry in zip(spec.pod_sets, chain(digests.split(","), repeat("")), strict=False):
        digest, _, clique = entry.partition("/")
        size = min(admitted.get(each.name, each.count), each.count - reclaimed.get(each.name, 0))
        found[each.name] = PodSetQuota(clique or each.name, size, digest)
    return found


def _message(conditions: Json, true: set[str], status: Json) -> str:
    if ended := next((name for name in ("Finished", "Evicted") if name in true), None):
        return str(conditions[ended].get("message", ""))
    if "QuotaReserved" not in true:
        return str(conditions.get("QuotaReserved", {}).get("message", ""))
    checks = (each for each in status.get("admissionChecks") or () if each["state"] != "Ready")
    return "; ".join(f"the admission check {each['name']} is {each['state']}" for each in checks)
