"""Writing `spec.suspend`, and waiting for what follows. `wait` is a timeout, or None to return at once."""

from grove_api import ForbiddenError, GroveClient, kinds, labels
from grove_api.kube.resource import APIResource
from grovectl import following, managers, output, workloads
from grovectl.errors import CommandError
from grovectl.selection import Found, Query
from grovectl.wait.waiting import wait_for


def suspend(client: GroveClient, namespace: str, name: str, *, dry_run: bool, wait: float | None) -> None:
    found = _read(client, namespace, name, "Suspending")
    if workloads.is_suspended(found.body):
        output.result(f"{found.title} is already suspended")
    else:
        pods = _parts(client, found, kinds.POD)
        _write(client, found, True, dry_run)
        effect = (
            "its pods" if pods is None else output.count(sum(workloads.active(p.body) for p in pods), "pod")
        )
        output.result(f"{found.title} suspended, which removes {effect}{' (dry run)' if dry_run else ''}")
    if wait is not None and not dry_run:
        _until_empty(client, found, wait)


def resume(client: GroveClient, namespace: str, name: str, *, dry_run: bool, wait: float | None) -> None:
    found = _read(client, namespace, name, "Resuming")
    if workloads.is_suspended(found.body):
        cliques = _parts(client, found, kinds.CLIQUE)
        # The field is removed, so that we own nothing which a manifest could conflict with.
        _write(client, found, None, dry_run)
        size = sum(clique.body["spec"].get("replicas", 0) for clique in cliques or ())
        effect = output.count(size, "pod") if cliques else "its pods"
        output.result(f"{found.title} resumed, which creates {effect}{' (dry run)' if dry_run else ''}")
    else:
        output.result(f"{found.title} is not suspended")
        if workloads.is_paused(found.body):
            output.note(f"Its updates are paused, which `grove rollout resume {name}` ends.")
    if wait is not None and not dry_run:
        wait_for(client, [Query(kinds.SET, namespace, name)], "available", wait)


def _read(client: GroveClient, namespace: str, name: str, doing: str) -> Found:
    query = Query(kinds.SET, namespace, name)
    output.note(f"{doing} on {client.server}{query.where}")
    (found,) = query.read(client)
    if workloads.terminating(found.body):
        raise CommandError(f"{found.title} is being deleted: apply it again once it has gone")
    return found


def _parts(client: GroveClient, found: Found, resource: APIResource) -> list[Found] | None:
    """None for a user who may edit the set, but not list these."""
    try:
        return Query(resource, found.namespace, selector=labels.selector(found.name)).read(
            client, cached=True
        )
    except ForbiddenError:
        return None


def _write(client: GroveClient, found: Found, value: bool | None, dry_run: bool) -> None:
    # Strict, or a CRD without the field would drop it in silence. The UID refuses a set that was replaced.
    params = {
        "fieldManager": "grove-suspend",
        "fieldValidation": "Strict",
        "dryRun": "All" if dry_run else None,
    }
    body = {"metadata": {"uid": found.body["metadata"]["uid"]}, "spec": {"suspend": value}}
    client.request("PATCH", found.path, params=params, body=body)
    managers.warn_of_revert(found.title, found.body)


def _until_empty(client: GroveClient, found: Found, timeout: float) -> None:
    sets = Query(kinds.SET, found.namespace, found.name)
    pods = Query(kinds.POD, found.namespace, selector=labels.selector(found.name))
    mirror, why = following.Mirror(client, [sets, pods]), ""
    for _ in mirror.changes(timeout):
        if not mirror[sets]:
            raise CommandError(f"{found.title} was deleted")
        pcs = mirror[sets][-1].body
        if not workloads.is_suspended(pcs):
            raise CommandError(
                f"{found.title} was resumed meanwhile, by {managers.manager_of(pcs) or 'someone else'}"
            )
        if workloads.condition(pcs, "Suspended").get("status") != "True":
            why = "the operator has not reported it as suspended; check that it is running"
        elif left := mirror[pods]:
            why = f"it has {output.count(len(left), 'pod')} left; see `grove why -n {found.namespace} {found.name}`"
        else:
            output.result(f"{found.title} has no pods")
            return
    raise CommandError(f"PodCliqueSet {found.namespace}/{found.name} is not empty after {timeout:g}s: {why}")
