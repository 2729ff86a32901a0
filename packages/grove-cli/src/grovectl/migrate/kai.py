"""KAI's Topology objects, which the garbage collector would delete along with the ClusterTopology that owns them."""

from grovectl import output
from grovectl.errors import CommandError
from grovectl.migrate.cluster import KAI_TOPOLOGIES, Json, patch_metadata
from grovectl.migrate.run import Run
from grovectl.workloads import name_of

_HOST = "kubernetes.io/hostname"


def is_owned_by(topology: Json, old: Json) -> bool:
    return any(owner["uid"] == old["metadata"]["uid"] for owner in _owners(topology))


def hand_over(run: Run, topology: Json, old: Json, binding: Json) -> None:
    """One write swaps the owners, so the Topology is never without one that exists."""
    owners = [owner for owner in _owners(topology) if owner["uid"] != old["metadata"]["uid"]]
    if _is_kept_by(topology, binding):
        _check_levels(topology, binding)
        owner = {"apiVersion": binding["apiVersion"], "kind": binding["kind"], "name": name_of(binding)}
        uid = binding["metadata"].get("uid")
        owners.append(owner | {"uid": uid, "controller": True, "blockOwnerDeletion": True})
        change = f"hand over to the ClusterTopologyBinding {name_of(binding)}"
    else:
        change = f"detach from the ClusterTopology {name_of(old)}, so that it stays"
    if run.apply:
        patch_metadata(run.client, KAI_TOPOLOGIES, topology, ownerReferences=owners)
    run.report(title(topology), change)


def title(topology: Json) -> str:
    return f"topology.kai.scheduler/{name_of(topology)}"


def _owners(topology: Json) -> list[Json]:
    return list(topology["metadata"].get("ownerReferences") or ())


def _is_kept_by(topology: Json, binding: Json) -> bool:
    external = (entry["schedulerName"] for entry in binding["spec"].get("schedulerTopologyBindings", ()))
    return name_of(topology) == name_of(binding) and "kai-scheduler" not in external


def _check_levels(topology: Json, binding: Json) -> None:
    """The operator deletes and recreates a Topology of its own whose levels are not the binding's."""
    theirs = [str(level.get("nodeLabel")) for level in topology.get("spec", {}).get("levels") or ()]
    ours = [level["key"] for level in binding["spec"]["levels"]]
    if theirs == ours:
        return
    if _HOST in ours[:-1] and theirs == ours[: ours.index(_HOST) + 1]:
        output.warning(
            f"{title(topology)}: KAI takes no level below {_HOST}, so Grove will keep it as it is and report "
            f"drift: remove those levels from the ClusterTopologyBinding {name_of(binding)} after --prune"
        )
        return
    raise CommandError(
        f"has the levels {', '.join(theirs)}, not {', '.join(ours)}, so Grove would recreate it under running "
        f"workloads: to keep it, name it in spec.schedulerTopologyBindings of the ClusterTopologyBinding "
        f"{name_of(binding)}; or delete it at a quiet time"
    )
