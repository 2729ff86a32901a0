"""`grove scale` writes a new size through `/scale`, and warns of whatever will undo it."""

from typing import Annotated

import typer

from grove_api import ConflictError, kinds, labels
from grovectl import names, output
from grovectl.cluster import Cluster, Query, connect, path_of
from grovectl.errors import CommandError
from grovectl.objects import (
    Object,
    controller_of,
    label,
    name_of,
    namespace_of,
    terminating,
    title,
    warn_of_revert,
)
from grovectl.options import Context, DryRun, Kubeconfig, Namespace

_ATTEMPTS = 20


def scale(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[KIND/]NAME", help="A set, or pcsg/NAME or pclq/NAME. Also `KIND NAME`."),
    ],
    replicas: Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="The new size.")],
    current_replicas: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Scale only if this is the size now.")
    ] = None,
    dry_run: DryRun = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Set the replicas of a set, a scaling group or a clique."""
    from grove_api.configuration import Limits

    reference = names.one(words)
    cluster = connect(kubeconfig, context)
    (query,) = cluster.queries([reference], namespace=namespace)
    if query.resource not in (kinds.SET, kinds.GROUP, kinds.CLIQUE):
        raise CommandError(f"a {query.resource.kind} has no replicas: scale a pcs, pcsg or pclq")
    output.note(f"Scaling on {cluster.server}{query.where}")
    obj = _write_replicas(cluster, query, replicas, expected=current_replicas, dry_run=dry_run)
    before = obj["spec"].get("replicas", 0)
    output.result(f"{title(obj)} scaled from {before} to {replicas}{' (dry run)' if dry_run else ''}")

    if 0 < replicas < (minimum := obj["spec"].get("minAvailable", 0)):
        output.warning(f"{replicas} is below the minAvailable of {query.name}, which is {minimum}")
    if replicas < before and query.resource is kinds.CLIQUE and (group := label(obj, labels.GROUP)):
        output.warning(
            f"{query.name} is part of one group replica, which loses pods: for fewer replicas, scale pcsg/{group}"
        )
    if replicas > (most := Limits().pods_per_set):
        output.warning(
            f"the operator keeps the old size unless limits.podsPerSet is above its default, {most}"
        )
    _warn_of_autoscalers(cluster, obj, replicas)
    warn_of_revert(obj)


def _write_replicas(
    cluster: Cluster, query: Query, replicas: int, *, expected: int | None, dry_run: bool
) -> Object:
    """Write the size, and return the object as it was before. A conflict is retried, since statuses change often."""
    params = {"fieldManager": "grove-scale", "dryRun": "All" if dry_run else None}
    for _ in range(_ATTEMPTS):
        (obj,) = cluster.read(query)
        if terminating(obj):
            raise CommandError(f"{title(obj)} is being deleted, so there is nothing to scale")
        if expected not in (None, now := obj["spec"].get("replicas", 0)):
            raise CommandError(f"{title(obj)} has {now} replicas, not {expected}: nothing was changed")
        version = obj["metadata"]["resourceVersion"]
        body = {"metadata": {"resourceVersion": version}, "spec": {"replicas": replicas}}
        try:
            cluster.client.request("PATCH", f"{path_of(obj)}/scale", params=params, body=body)
        except ConflictError:
            continue
        return obj
    raise CommandError(f"{query.resource.kind} {query.name} keeps changing: try again")


def _warn_of_autoscalers(cluster: Cluster, obj: Object, replicas: int) -> None:
    autoscalers, name = cluster.list_if_allowed(kinds.HPA, namespace_of(obj)), name_of(obj)
    if autoscalers is None:
        output.note("You may not list autoscalers, so whether one will undo this is unknown.")
        return
    for autoscaler in autoscalers:
        spec = autoscaler["spec"]
        if (spec["scaleTargetRef"]["kind"], spec["scaleTargetRef"]["name"]) != (obj["kind"], name):
            continue
        owner = controller_of(autoscaler)
        low, high = spec.get("minReplicas", 1), spec["maxReplicas"]
        source = f"the {owner['kind']} {owner['name']}" if owner else "it"
        # KEDA scales up from 0 by itself. A plain autoscaler leaves alone what is at 0.
        if replicas == 0 and low > 0 and owner.get("kind") != "ScaledObject":
            output.note(f"The autoscaler {name_of(autoscaler)} does nothing until you scale {name} up again.")
        else:
            output.warning(
                f"the autoscaler {name_of(autoscaler)} keeps {name} between {low} and {high} replicas, and "
                f"{'may' if low <= replicas <= high else 'will'} undo this: change the bounds in {source}"
            )
