"""Whether the pods of a gang are within the topology domains that it requires."""

from collections.abc import Iterator
from functools import cache

from grove_api import kinds, labels
from grove_api.configuration import DEFAULT_SCHEDULER
from grovectl import output
from grovectl.commands.why.causes import Cause, Findings, Reason
from grovectl.commands.why.context import CheckContext, spec_of, status_of
from grovectl.names import resource_of
from grovectl.objects import Object, active, label, name_of


def check_domains(ctx: CheckContext, gang: Object) -> Findings:
    """Report running pods that are in several domains of a level of which their gang requires one."""
    if resource_of(gang) is not kinds.GANG or not _heeds_constraints(gang):
        return
    pairs = gang["metadata"].get("annotations", {}).get(labels.TOPOLOGY_LEVELS, "").split(",")
    levels = [pair.partition("=")[2] for pair in pairs]
    pods = {name_of(share.clique): share.pods for share in ctx.shares[name_of(gang)]}
    for name, key, cliques in _required(gang):
        # Two blocks may each have a rack of the same name.
        keys = levels[: levels.index(key) + 1] if key in levels else [key]
        nodes = (pod["spec"].get("nodeName") for each in cliques for pod in pods.get(each, ()) if active(pod))
        known = _node_labels(ctx)
        domains = {"/".join(known[node].get(k, "<none>") for k in keys) for node in nodes if node in known}
        if len(domains) > 1:
            message = f"the pods of {name} must share one {key}, but run in {output.some(sorted(domains))}"
            remedy = (
                "choose the domain to keep, and delete all the pods outside it at the same time; "
                "Grove recreates them in that domain"
            )
            yield Cause(Reason.SCATTERED, message, remedy)


def _heeds_constraints(gang: Object) -> bool:
    """Say whether anything enforces the gang's constraints. Without gang scheduling, kube-scheduler does not."""
    is_placed_by_grove = "placement" in status_of(gang) or labels.FIRST_PLACEMENT in gang["metadata"].get(
        "annotations", {}
    )
    return is_placed_by_grove or label(gang, labels.SCHEDULER_NAME) not in ("", DEFAULT_SCHEDULER)


def _required(gang: Object) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the name, the node label key and the cliques of each of the gang's required constraints."""
    spec = spec_of(gang)
    groups, configs = spec.get("podgroups") or (), spec.get("topologyConstraintGroupConfigs") or ()
    for name, holder, cliques in (
        (name_of(gang), spec, [group["name"] for group in groups]),
        *((config["name"], config, config["podGroupNames"]) for config in configs),
        *((group["name"], group, [group["name"]]) for group in groups),
    ):
        if key := ((holder.get("topologyConstraint") or {}).get("packConstraint") or {}).get("required"):
            yield name, key, cliques


@cache
def _node_labels(ctx: CheckContext) -> dict[str, dict[str, str]]:
    with ctx.checking("the pods' topology domains"):
        return {name_of(node): node["metadata"].get("labels", {}) for node in ctx.fetch(kinds.NODE) or ()}
    return {}
