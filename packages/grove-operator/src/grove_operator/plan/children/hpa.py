"""A HorizontalPodAutoscaler for each standalone clique and each group that has a scaling config."""

from collections.abc import Iterator
from typing import Any

from grove_api import kinds, labels
from grove_api.canonical import equivalent
from grove_api.kube.resource import APIResource
from grove_operator.model import digests
from grove_operator.model.actions import Action, Cause, Delete
from grove_operator.model.records import Object
from grove_operator.plan.children.converge import DesiredObject, converge
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json

_BEHAVIOR = "grove.io/behavior-digest"
"""The annotation with a digest of the `behavior` that we set. Without it the field is the user's, and is left alone."""

# The API server stores these for an HPA without metrics.
_DEFAULT_METRICS = [
    {
        "type": "Resource",
        "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}},
    }
]


def plan_autoscalers(replica: Replica) -> Iterator[Action | None]:
    """Converges the replica's HPAs, and deletes those whose scaling config has been removed."""
    snapshot, pcs = replica.snapshot, replica.pcs
    cause, targets = Cause(pcs, "ERR_SYNC_HPA"), _targets(replica)
    for name, (resource, config) in targets.items():
        live = snapshot.cache[kinds.HPA].child(pcs, name)
        yield converge(snapshot, _autoscaler(pcs.name, name, resource, config, live), cause)
    for live in snapshot.cache[kinds.HPA].children(pcs, replica.index):
        if live.name not in targets:
            yield Delete(resource=kinds.HPA, cause=cause, record=live)


def autoscalers_exist(replica: Replica) -> bool:
    return all(replica.cache[kinds.HPA].child(replica.pcs, name) for name in _targets(replica))


def _targets(replica: Replica) -> dict[str, tuple[APIResource, Json]]:
    """Returns the kind and scaling config of each autoscaled role, by name.

    A role that takes the name of a removed one of the other kind takes its autoscaler too.
    """
    return {
        each.name: (kinds.GROUP if each.role.is_group else kinds.CLIQUE, config)
        for each in sorted(replica.components(), key=lambda each: not each.is_removed)
        if (config := each.template.autoscaling)
    }


def _autoscaler(
    set_name: str, name: str, target: APIResource, config: Json, live: Object | None
) -> DesiredObject:
    spec: Json = {
        "scaleTargetRef": {"apiVersion": target.api_version, "kind": target.kind, "name": name},
        "minReplicas": config["minReplicas"],
        "maxReplicas": config["maxReplicas"],
    }
    stored = live.spec if live else {}
    metrics = config.get("metrics") or _DEFAULT_METRICS
    if not equivalent(stored.get("metrics"), metrics):
        spec["metrics"] = metrics

    # The API server fills a behavior with defaults, so only the digest can tell that a field was taken out.
    behavior = config.get("behavior") or None
    digest = digests.digest(behavior) if behavior else None
    applied = live.annotations.get(_BEHAVIOR) if live else None
    if digest != applied or (behavior and not _includes(stored.get("behavior"), behavior)):
        spec["behavior"] = behavior
    return DesiredObject(
        resource=kinds.HPA,
        name=name,
        labels=identity(set_name, labels.Component.AUTOSCALER, name),
        annotations={_BEHAVIOR: digest} if digest else {},
        spec=spec,
        strips_annotation=lambda key: key == _BEHAVIOR,
    )


def _includes(stored: Any, desired: Any) -> bool:
    if isinstance(desired, dict) and isinstance(stored, dict):
        # The API server respells a tolerance, or drops it where that feature is off.
        return all(_includes(stored.get(key), value) for key, value in desired.items() if key != "tolerance")
    return bool(stored == desired)
