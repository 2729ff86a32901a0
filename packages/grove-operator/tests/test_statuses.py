"""The operator's status structs against the CRDs' schemas."""

import msgspec
import pytest
from msgspec import inspect

from grove_api import kinds
from grove_operator.model import statuses
from grove_operator.model.decoding import decoder
from grove_scheduler_api.crds import all_crds

STRUCTS = {
    "PodCliqueSet": statuses.SetStatus,
    "PodCliqueScalingGroup": statuses.GroupStatus,
    "PodClique": statuses.CliqueStatus,
    "PodGang": statuses.GangStatus,
    "ClusterTopologyBinding": statuses.BindingStatus,
}
NEVER_TOUCHED = {"PodCliqueSet": {"podGangStatuses"}, "PodGang": {"placementScore"}}
ONLY_IN_THE_BASE_CLASS = {
    "PodGang": {"lastErrors", "observedGeneration"},
    "ClusterTopologyBinding": {"lastErrors"},
}


def schema_paths(schema):
    inner = schema.get("items") or schema.get("additionalProperties")
    if isinstance(inner, dict):
        return schema_paths(inner)
    fields = schema.get("properties", {}).items()
    return {(name, *rest) for name, field in fields for rest in {(), *schema_paths(field)}}


def struct_paths(info):
    if isinstance(info, inspect.UnionType):
        return set().union(*map(struct_paths, info.types))
    if isinstance(info, inspect.VarTupleType):
        return struct_paths(info.item_type)
    if isinstance(info, inspect.DictType):
        return struct_paths(info.value_type)
    fields = info.fields if isinstance(info, inspect.StructType) else ()
    return {(field.encode_name, *rest) for field in fields for rest in {(), *struct_paths(field.type)}}


@pytest.mark.parametrize("kind", STRUCTS)
def test_a_status_struct_has_the_fields_of_its_crd(kind):
    """A field that the struct lacks would be lost from a list entry, and one that the CRD lacks would be pruned."""
    [crd] = (each for each in all_crds() if each["spec"]["names"]["kind"] == kind)
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]
    stored = {path for path in schema_paths(schema) if path[0] not in NEVER_TOUCHED.get(kind, ())}
    # The Go operator's own progress is read as plain JSON, only to be removed.
    stored = {path for path in stored if not any(name.endswith("SelectedToUpdate") for name in path[:-1])}
    typed = struct_paths(inspect.type_info(STRUCTS[kind]))
    assert {path for path in typed if path[0] not in ONLY_IN_THE_BASE_CLASS.get(kind, ())} == stored


def test_a_count_of_zero_is_written_only_once_it_has_been_set():
    status = statuses.CliqueStatus()
    assert (status.ready_replicas, msgspec.to_builtins(status)) == (0, {})
    status.ready_replicas = 0
    assert msgspec.to_builtins(status) == {"readyReplicas": 0}


@pytest.mark.parametrize(
    "stored", [{}, {"status": None}, {"status": {}}, {"status": {"fromANewerRelease": 1}}]
)
def test_an_object_without_a_status_that_we_know_has_an_empty_one(stored):
    manifest = {"metadata": {"name": "gang", "uid": "1", "resourceVersion": "1"}, **stored}
    assert decoder(kinds.GANG)(msgspec.json.encode(manifest)).status == statuses.GangStatus()
