"""Writing a new size, and saying who will undo it."""

from grove_api import ConflictError, ForbiddenError, GroveClient, kinds, labels
from grove_api.configuration import Limits
from grovectl import managers, output
from grovectl.errors import CommandError
from grovectl.selection import Found, Query
from grovectl.workloads import label, terminating

_ATTEMPTS = 20


def resize(client: GroveClient, query: Query, replicas: int, *, expected: int | None, dry_run: bool) -> None:
    if query.resource not in (kinds.SET, kinds.GROUP, kinds.CLIQUE):
        raise CommandError(f"a {query.resource.kind} has no replicas: scale a pcs, pcsg or pclq")
    output.note(f"Scaling on {client.server}{query.where}")
    found = _write(client, query, replicas, expected, dry_run)
    before = found.body["spec"].get("replicas", 0)
    output.result(f"{found.title} scaled from {before} to {replicas}{' (dry run)' if dry_run else ''}")
    if 0 < replicas < (minimum := found.body["spec"].get("minAvailable", 0)):
        output.warning(f"{replicas} is below the minAvailable of {found.name}, which is {minimum}")
    if replicas < before and found.resource is kinds.CLIQUE and (group := label(found.body, labels.GROUP)):
        output.warning(
            f"{found.name} is part of one instance, which loses ranks: for fewer instances, scale pcsg/{group}"
        )
    if replicas > (most := Limits().pods_per_set):
        output.warning(
            f"the operator keeps the old size unless limits.podsPerSet is above its default, {most}"
        )
    _warn_of_autoscalers(client, found, replicas)
    managers.warn_of_revert(found.title, found.body)


def _write(client: GroveClient, query: Query, replicas: int, expected: int | None, dry_run: bool) -> Found:
    """The object as it was. Its status changes often, so a conflict is a reason to look again."""
    params = {"fieldManager": "grove-scale", "dryRun": "All" if dry_run else None}
    for _ in range(_ATTEMPTS):
        (found,) = query.read(client)
        if terminating(found.body):
            raise CommandError(f"{found.title} is being deleted, so there is nothing to scale")
        if expected not in (None, now := found.body["spec"].get("replicas", 0)):
            raise CommandError(f"{found.title} has {now} replicas, not {expected}: nothing was changed")
        version = found.body["metadata"]["resourceVersion"]
        body = {"metadata": {"resourceVersion": version}, "spec": {"replicas": replicas}}
        try:
            client.request("PATCH", f"{found.path}/scale", params=params, body=body)
        except ConflictError:
            continue
        return found
    raise CommandError(f"{query.resource.kind} {query.name} keeps changing: try again")


def _warn_of_autoscalers(client: GroveClient, found: Found, replicas: int) -> None:
    try:
        autoscalers = Query(kinds.HPA, found.namespace).read(client)
    except ForbiddenError:
        output.note("You may not list autoscalers, so whether one will undo this is unknown.")
        return
    for autoscaler in autoscalers:
        spec = autoscaler.body["spec"]
        if (spec["scaleTargetRef"]["kind"], spec["scaleTargetRef"]["name"]) != (
            found.resource.kind,
            found.name,
        ):
            continue
        owner = managers.controller_of(autoscaler.body)
        low, high = spec.get("minReplicas", 1), spec["maxReplicas"]
        source = f"the {owner['kind']} {owner['name']}" if owner else "it"
        # KEDA scales up from 0 by itself. A plain autoscaler leaves alone what is at 0.
        if replicas == 0 and low > 0 and owner.get("kind") != "ScaledObject":
            output.note(f"The autoscaler {autoscaler.name} rests until you scale {found.name} up again.")
        else:
            output.warning(
                f"the autoscaler {autoscaler.name} keeps {found.name} between {low} and {high} replicas, and "
                f"{'may' if low <= replicas <= high else 'will'} undo this: change the bounds in {source}"
            )
