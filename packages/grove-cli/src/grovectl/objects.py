"""Reading the fields that every Kubernetes object has.

The CLI keeps objects as plain JSON, because a set can have thousands of pods and models would be too slow.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from grovectl import output

Object = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

# Each tool is recognised by the prefix of a label, an annotation or a field manager.
_DEPLOYMENT_TOOLS = {
    "Argo CD": ("argocd.argoproj.io/", "argocd-"),
    "Flux": (
        "kustomize.toolkit.fluxcd.io/",
        "helm.toolkit.fluxcd.io/",
        "kustomize-controller",
        "helm-controller",
    ),
    "Helm": ("meta.helm.sh/release-name",),
}


def name_of(obj: Object) -> str:
    return str(obj["metadata"]["name"])


def namespace_of(obj: Object) -> str:
    """Return the namespace, or "" for a cluster-scoped object."""
    return str(obj["metadata"].get("namespace", ""))


def uid_of(obj: Object) -> str:
    return str(obj["metadata"]["uid"])


def namespaced_name(obj: Object) -> str:
    """Return `namespace/name`, or just the name of a cluster-scoped object."""
    return "/".join(filter(None, (namespace_of(obj), name_of(obj))))


def title(obj: Object) -> str:
    """Name an object as kubectl prints it, such as `podcliqueset.grove.io/llm`."""
    group = obj["apiVersion"].rpartition("/")[0]
    return f"{obj['kind'].lower()}{'.' if group else ''}{group}/{name_of(obj)}"


def label(obj: Object, key: str) -> str:
    """Return the value of a label, or "" if the object lacks it."""
    return str(obj["metadata"].get("labels", {}).get(key, ""))


def by_label(objects: Iterable[Object], key: str) -> defaultdict[str, list[Object]]:
    """Group objects by the value of a label. Those without the label are under ""."""
    groups = defaultdict(list)
    for obj in objects:
        groups[label(obj, key)].append(obj)
    return groups


def condition(obj: Object, kind: str) -> Object:
    """Return the status condition of that type, or {} if the object has none."""
    return next((c for c in obj.get("status", {}).get("conditions") or [] if c["type"] == kind), {})


def errors(obj: Object) -> list[str]:
    """Return the descriptions in `status.lastErrors`."""
    return [error.get("description", "") for error in obj.get("status", {}).get("lastErrors") or []]


def terminating(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def active(pod: Object) -> bool:
    """Say whether a pod is neither terminating nor finished."""
    return not terminating(pod) and pod.get("status", {}).get("phase") not in ("Failed", "Succeeded")


def is_reported(obj: Object) -> bool:
    """Say whether the status describes the current generation of the spec."""
    return bool(obj.get("status", {}).get("observedGeneration") == obj["metadata"]["generation"])


def current_condition(obj: Object, kind: str) -> Object:
    """Return a condition, or nothing if the rest of the status has moved on without it.

    After a move back to the Go operator, the conditions that it does not write stay as they were.
    """
    found, generation = condition(obj, kind), obj["metadata"]["generation"]
    return {} if is_reported(obj) and found.get("observedGeneration", generation) != generation else found


def owner_references(obj: Object) -> list[Object]:
    return list(obj["metadata"].get("ownerReferences") or ())


def owned_by(owner: Object, objects: Iterable[Object]) -> list[Object]:
    """Select the objects that name `owner` by UID. Labels would also match those of an earlier owner."""
    return [obj for obj in objects if any(each["uid"] == uid_of(owner) for each in owner_references(obj))]


def controller_of(obj: Object) -> Object:
    """Return the reference to the object's controller, or {} if it has none."""
    return next((owner for owner in owner_references(obj) if owner.get("controller")), {})


def manager_of(obj: Object) -> str | None:
    """Name the controller or deployment tool that would revert a change to the object, if there is one."""
    if owner := controller_of(obj):
        return f"the {owner['kind']} {owner['name']}"
    metadata = obj["metadata"]
    keys = [*metadata.get("labels", ()), *metadata.get("annotations", ())]
    keys += [entry.get("manager", "") for entry in metadata.get("managedFields", ())]
    for tool, prefixes in _DEPLOYMENT_TOOLS.items():
        if any(key.startswith(prefixes) for key in keys):
            return tool
    return None


def warn_of_revert(obj: Object) -> None:
    """Warn if something other than Grove manages the object, and may undo the user's change."""
    # A set's parts inherit its labels and annotations, but are in nobody's repository.
    if "grove.io/" not in controller_of(obj).get("apiVersion", "") and (manager := manager_of(obj)):
        output.warning(f"{title(obj)} is managed by {manager}, which may revert this: change its source too")
