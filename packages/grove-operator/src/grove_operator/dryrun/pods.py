"""One pod of each of a set's cliques, for a user to send to the API server in a dry run."""

from grove_api import labels
from grove_api.names import WAITER
from grove_operator.dryrun.fake_cluster import apply_patch, unlimited_configuration
from grove_operator.dryrun.render import create_set
from grove_operator.model.actions import Plan
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.policies.replacement import replacement_of
from grove_operator.runtime.json_types import Json

_ONE = {"replicas": 1, "minAvailable": 1}


def trial_pods(manifest: Json) -> dict[str, Json]:
    """Returns a pod for each clique of a defaulted set, by the clique's name, even for one that is scaled to 0."""
    template = manifest["spec"]["template"]
    smallest = {
        "cliques": [apply_patch(each, {"spec": _ONE}) for each in template["cliques"]],
        "podCliqueScalingGroups": [each | _ONE for each in template.get("podCliqueScalingGroups") or ()],
    }
    one_of_each = apply_patch(manifest, {"spec": {"replicas": 1, "suspend": None, "template": smallest}})
    cluster = create_set(unlimited_configuration(), one_of_each, ())
    owner = cluster.live_set(manifest["metadata"]["namespace"], manifest["metadata"]["name"])
    # The pods are built as for the operator's own dry runs, since some are created only once a queue admits them.
    replacements = {
        clique.template.name: replacement_of(Plan(), replica, clique, is_recreated=False, keeps_revision=True)
        for replica in (DesiredReplicas(cluster.snapshot, owner, owner.template) if owner.template else ())
        for clique in replica.cliques()
    }
    return {name: _as_a_users(each.pod) for name, each in replacements.items() if each.pod}


def _as_a_users(pod: Json) -> Json:
    """Removes what only the operator can send: the pod's owner, and the label that Grove's authorizer guards."""
    pod = apply_patch(
        pod, {"metadata": {"name": None, "ownerReferences": None, "labels": {labels.MANAGED_BY: None}}}
    )
    # Only the operator knows the waiter's image. The pod's own stands in, so that no registry policy refuses it.
    image = pod["spec"]["containers"][0].get("image") or WAITER
    init_containers = [
        each | {"image": image} if each["name"] == WAITER else each
        for each in pod["spec"].get("initContainers") or ()
    ]
    return apply_patch(pod, {"spec": {"initContainers": init_containers or None}})
