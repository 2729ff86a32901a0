"""The objects that a migration reads, as plain JSON, and writes that fail if one has changed since."""

from typing import Any

from grove_api import GroveClient, NotFoundError
from grovectl.errors import CommandError
from grovectl.installation import read_pages
from grovectl.workloads import name_of

Json = dict[str, Any]

OLD_CRD = "clustertopologies.grove.io"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
GROVE = "/apis/grove.io/v1alpha1"
BINDINGS = f"{GROVE}/clustertopologybindings"
KAI_TOPOLOGIES = "/apis/kai.scheduler/v1alpha1/topologies"


def read_old_crd(client: GroveClient) -> Json | None:
    try:
        return client.request("GET", f"{CRDS}/{OLD_CRD}")
    except NotFoundError:
        return None


def old_path(crd: Json) -> str:
    for version in crd["spec"]["versions"]:
        if version["served"]:
            return f"/apis/grove.io/{version['name']}/clustertopologies"
    raise CommandError(f"the CRD {OLD_CRD} serves no version, so its objects cannot be read: serve one")


def read_bindings(client: GroveClient, old_crd: Json | None) -> dict[str, Json]:
    try:
        return {name_of(binding): binding for binding in read_pages(client, BINDINGS)}
    except NotFoundError:
        remedy = "install this release's CRDs first"
        # The API server does not serve a CRD while another of its group holds one of its names.
        if old_crd and "ct" in old_crd["spec"]["names"].get("shortNames", ()):
            remedy += (
                f", and free the short name ct for them: kubectl patch crd {OLD_CRD} --type=merge "
                """-p '{"spec":{"names":{"shortNames":null}}}'"""
            )
        raise CommandError(f"the cluster does not serve ClusterTopologyBindings: {remedy}") from None


def read_kai_topologies(client: GroveClient) -> list[Json]:
    try:
        return read_pages(client, KAI_TOPOLOGIES)
    except NotFoundError:
        return []


def patch_metadata(client: GroveClient, collection: str, found: Json, **fields: Any) -> Json:
    metadata = {"resourceVersion": found["metadata"]["resourceVersion"], **fields}
    return client.request("PATCH", f"{collection}/{name_of(found)}", body={"metadata": metadata})


def delete(client: GroveClient, collection: str, found: Json) -> None:
    preconditions = {key: found["metadata"][key] for key in ("uid", "resourceVersion")}
    client.request("DELETE", f"{collection}/{name_of(found)}", body={"preconditions": preconditions})
