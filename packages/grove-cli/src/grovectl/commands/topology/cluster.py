"""Reading the binding, the nodes, the pods and the gangs."""

from grove_api import ForbiddenError, GroveClient, kinds
from grove_api.kube.resource import APIResource
from grovectl import installation
from grovectl.commands.topology.usage import Usage, measure
from grovectl.errors import CommandError
from grovectl.workloads import Object, name_of

_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


def read(client: GroveClient, binding: str | None, resource: str) -> Usage:
    return measure(
        choose(_list(client, kinds.TOPOLOGY_BINDING), binding),
        resource,
        nodes=_list(client, kinds.NODE),
        pods=_list(client, kinds.POD, _UNFINISHED),
        gangs=_list(client, kinds.GANG),
    )


def choose(bindings: list[Object], name: str | None) -> Object | None:
    by_name = {name_of(binding): binding for binding in bindings}
    choices = ", ".join(sorted(by_name))
    if name is None:
        if len(bindings) > 1:
            raise CommandError(f"there are {len(bindings)} ClusterTopologyBindings: name one of {choices}")
        return next(iter(bindings), None)
    if name not in by_name:
        remedy = f"name one of {choices}" if choices else "there is none, so leave the name out to list nodes"
        raise CommandError(f"no ClusterTopologyBinding {name}: {remedy}")
    return by_name[name]


def _list(client: GroveClient, kind: APIResource, fields: str = "") -> list[Object]:
    try:
        return installation.list_all(client, kind, fields=fields) or []
    except ForbiddenError as error:
        # With part of the picture, GPUs that are taken would look free.
        raise CommandError(
            f"{error}: ask for a ClusterRole that may list nodes, pods, podgangs and clustertopologybindings"
        ) from error
