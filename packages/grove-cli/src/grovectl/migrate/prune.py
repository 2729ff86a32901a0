"""Removing the old objects and their CRD, which cannot be undone."""

from grovectl import output
from grovectl.errors import CommandError
from grovectl.installation import read_pages
from grovectl.managers import manager_of
from grovectl.migrate import cluster, kai
from grovectl.migrate.bindings import check_equal
from grovectl.migrate.cluster import Json
from grovectl.migrate.run import Run
from grovectl.workloads import name_of


def prune(run: Run, crd: Json) -> None:
    """Everything is read again and checked before anything is deleted."""
    client, path = run.client, cluster.old_path(crd)
    olds = read_pages(client, path)
    bindings, topologies = cluster.read_bindings(client, crd), cluster.read_kai_topologies(client)
    for old in olds:
        with run.attempt(f"clustertopology/{name_of(old)}"):
            _check(old, bindings.get(name_of(old)), topologies)
    if run.failures:
        return
    for old in olds:
        with run.attempt(f"clustertopology/{name_of(old)}"):
            _delete(run, path, old)
    if run.failures:
        return
    subject = f"customresourcedefinition/{cluster.OLD_CRD}"
    with run.attempt(subject):
        if left := read_pages(client, path):
            names = ", ".join(map(name_of, left))
            raise CommandError(f"has objects again ({names}): stop whatever writes them, and run this again")
        cluster.delete(client, cluster.CRDS, crd)
        run.report(subject, "delete")


def _check(old: Json, binding: Json | None, topologies: list[Json]) -> None:
    if binding is None:
        raise CommandError("has no ClusterTopologyBinding: run this again")
    check_equal(old, binding)
    for topology in topologies:
        if kai.is_owned_by(topology, old):
            raise CommandError(f"still owns {kai.title(topology)}: stop the old operator, and run this again")
    if others := [name for name in old["metadata"].get("finalizers", ()) if not _is_groves(name)]:
        raise CommandError(
            f"has finalizers that are not Grove's ({', '.join(others)}): remove them if their controller is gone"
        )


def _is_groves(finalizer: str) -> bool:
    return f".{finalizer.partition('/')[0]}".endswith(".grove.io")


def _delete(run: Run, path: str, old: Json) -> None:
    subject = f"clustertopology/{name_of(old)}"
    if manager := manager_of(old):
        output.warning(f"{subject} is managed by {manager}: replace it with the binding in its source too")
    is_terminating = "deletionTimestamp" in old["metadata"]
    if old["metadata"].get("finalizers"):
        # The operator that would have removed them is gone.
        old = cluster.patch_metadata(run.client, path, old, finalizers=None)
    if not is_terminating:
        cluster.delete(run.client, path, old)
    run.report(subject, "delete")
