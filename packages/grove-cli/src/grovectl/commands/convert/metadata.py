"""Decides which of an object's metadata a new object can have."""

from grovectl.commands.convert import labels
from grovectl.commands.convert.fields import Field, Json

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SET_BY_THE_CLUSTER = (
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "managedFields",
    "selfLink",
)
_RENAMED_ANNOTATIONS = {"scheduling.volcano.sh/queue-name": "scheduling.grove.io/volcano-queue"}


def remove_cluster_state(root: Field) -> list[str]:
    """Remove what `kubectl get` prints of a stored object and a manifest does not have, and return its names."""
    metadata = root["metadata"]
    places = [
        (root, "status"),
        *((metadata, key) for key in _SET_BY_THE_CLUSTER),
        (metadata["annotations"], _LAST_APPLIED),
    ]
    return [key for owner, key in places if owner.mapping.pop(key, None)]


def carried(metadata: Field, *keys: str) -> Json:
    """Return the fields `keys` of some metadata, and warn of each other one."""
    for key in metadata.mapping:
        if key not in keys and metadata[key]:
            metadata[key].warn("has no equivalent in Grove: it is left out")
    return {key: metadata[key].value for key in keys if metadata[key]}


def annotations(written: Field, *converted: str) -> dict[str, str]:
    """Return the annotations without those that only work on a LeaderWorkerSet.

    The keys in `converted` have an equivalent in Grove.
    """
    kept = {}
    for key, value in written.mapping.items():
        if key in converted:
            continue
        if key.startswith(labels.PREFIX):
            written[key].warn("has no equivalent in Grove: it is left out")
        elif key.startswith(f"{labels.KUEUE_PREFIX}podset-"):
            written[key].warn(
                "is left out: to pack the pods, give their clique or group a topologyConstraint"
            )
        else:
            kept[_RENAMED_ANNOTATIONS.get(key, key)] = value
    return kept
