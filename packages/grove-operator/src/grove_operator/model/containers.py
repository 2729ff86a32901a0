"""Reads a pod spec's containers and init containers, and makes copies of it with something changed in them."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from grove_api.quantities import parse_quantity
from grove_operator.runtime.json_types import Json

_LISTS = ("containers", "initContainers")


def containers_of(pod_spec: Json) -> Iterator[Json]:
    for key in _LISTS:
        yield from pod_spec.get(key) or ()


def rewritten(pod_spec: Json, change: Callable[[Json], Json]) -> Json:
    """Returns a copy of the pod spec in which `change` has replaced each container and init container."""
    return pod_spec | {key: list(map(change, pod_spec[key])) for key in _LISTS if pod_spec.get(key)}


def is_gpu(resource: str) -> bool:
    """Says whether a resource counts whole GPUs, as `nvidia.com/gpu` and `amd.com/gpu` do."""
    return resource.endswith("/gpu") or resource in ("gpu.intel.com/i915", "gpu.intel.com/xe")


def uses_accelerator(container: Json) -> bool:
    """Says whether a container asks for GPUs or parts of them. A resource claim is taken to be for a GPU."""
    resources = container.get("resources") or {}
    requested = (resources.get("requests") or {}) | (resources.get("limits") or {})
    gpus = (
        amount
        for name, amount in requested.items()
        if "gpu" in name.lower() or name.startswith("nvidia.com/mig-")
    )
    return bool(resources.get("claims")) or any(str(amount) != "0" for amount in gpus)


def has_nvidia_gpu(container: Json) -> bool:
    for side in ("limits", "requests"):
        with suppress(ValueError):
            if parse_quantity(((container.get("resources") or {}).get(side) or {}).get("nvidia.com/gpu", 0)):
                return True
    return False


def with_claims(pod_spec: Json, claims: list[Json], where: Callable[[Json], bool] | None = None) -> Json:
    """Returns a copy of the pod spec with `claims` after the user's own.

    The claims are added to the pod, and to each container for which `where` holds.
    """

    def appended(own: list[Json] | None, more: list[Json]) -> list[Json]:
        taken = {entry.get("name") for entry in own or ()}
        return [*(own or ()), *(entry for entry in more if entry["name"] not in taken)]

    def change(container: Json) -> Json:
        if where and not where(container):
            return container
        resources = container.get("resources") or {}
        uses = appended(resources.get("claims"), [{"name": claim["name"]} for claim in claims])
        return container | {"resources": resources | {"claims": uses}}

    return rewritten(pod_spec, change) | {"resourceClaims": appended(pod_spec.get("resourceClaims"), claims)}


def claim_templates_of(pod_spec: Json) -> tuple[str, ...]:
    return tuple(
        name
        for claim in pod_spec.get("resourceClaims") or ()
        if (name := claim.get("resourceClaimTemplateName"))
    )
