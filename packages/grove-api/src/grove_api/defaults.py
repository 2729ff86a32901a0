"""The defaults of a PodCliqueSet, as the admission webhook applies them."""

from contextlib import suppress
from functools import cache
from typing import Any

from grove_api._json import entries, mapping, name_of
from grove_api._ownership import cliques_that_set, has_managers
from grove_api._schema import QUANTITY, Schema, kubernetes_types, model_schema
from grove_api.models import PodCliqueSet
from grove_api.models._base import KUBERNETES_TYPE
from grove_api.quantities import canonical_quantity

__all__ = ["default_pod_clique_set", "default_warnings"]

_Json = dict[str, Any]

_ZERO_VALUES = {"string": str, "integer": int, "boolean": bool, "object": dict}


def default_pod_clique_set(
    manifest: dict[str, Any], *, version: str = "v1alpha1", stored: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Return a copy of `manifest` with every default filled in.

    `version` is the API version that the user wrote: it decides `minAvailable` and `minReplicas`.
    `stored` is the object being updated: a `replicas` that the update leaves out keeps its stored value.
    Whatever is malformed is left for validation to report.
    """
    result: _Json = _copy(manifest)
    if not isinstance(result, dict):
        return result
    metadata = _default(result, "metadata", {})
    if isinstance(metadata, dict) and _is_blank(metadata.get("namespace")):
        metadata["namespace"] = "default"

    # This comes first, because `_complete` makes an omitted count look like a 0.
    _default_replicas(mapping(_default(result, "spec", {})), mapping(stored, "spec"))
    result["spec"] = _complete(result["spec"], model_schema(PodCliqueSet)["properties"]["spec"])
    template = mapping(result, "spec", "template")
    _default(template, "terminationDelay", "4h0m0s")
    _default(template, "headlessServiceConfig", {"publishNotReadyAddresses": True})

    _default_min_available(manifest, template, stored, version)
    for clique in entries(template, "cliques"):
        _default_min_replicas(mapping(clique, "spec"), "autoScalingConfig", version)
        _default_pod_spec(mapping(clique, "spec", "podSpec"))
    for group in entries(template, "podCliqueScalingGroups"):
        _default_min_replicas(group, "scaleConfig", version)
    return result


def default_warnings(manifest: dict[str, Any]) -> list[str]:
    """Return warnings about defaults that the user may not expect. Pass the manifest as it was submitted."""
    cliques = mapping(manifest, "spec", "template").get("cliques")
    return [
        f"spec.template.cliques[{index}].spec.replicas: 0 in a template means 1; "
        "to idle the clique, scale its PodClique to 0"
        for index, clique in enumerate(cliques if isinstance(cliques, list) else ())
        if _is_zero(mapping(clique, "spec").get("replicas"))
    ]


def _default_replicas(spec: _Json, stored_spec: _Json) -> None:
    """Fill in each omitted `replicas`. An update keeps the stored count, since a new default would delete pods."""
    _default_count(spec, "replicas", stored_spec.get("replicas"))
    _default(spec, "replicas", 0)
    template, stored_template = mapping(spec, "template"), mapping(stored_spec, "template")
    for group, before in _paired(template, stored_template, "podCliqueScalingGroups"):
        _default_size(group, before, "scaleConfig")
    for clique, before in _paired(template, stored_template, "cliques"):
        clique_spec = mapping(_default(clique, "spec", {}))
        _default_size(clique_spec, mapping(before, "spec"), "autoScalingConfig")
        # Go clients cannot leave the field out: they send 0 for "unset".
        if _is_zero(clique_spec["replicas"]):
            clique_spec["replicas"] = 1


def _default_size(scaled: _Json, before: _Json, config: str) -> None:
    size, ceiling = _count(before, "replicas", 1), _count(mapping(scaled, config), "maxReplicas", 0)
    # The user did not write this count, so it must not get a lower maxReplicas refused. Under an autoscaler,
    # the template's count resizes nothing.
    _default(scaled, "replicas", min(size, ceiling) if ceiling > 0 else size)


def _default_min_available(manifest: _Json, template: _Json, stored: _Json | None, version: str) -> None:
    """Fill in each clique's `minAvailable`, and adjust one that the user did not write to a new `replicas`.

    A member's pods are the ranks of one model, so its default is all of them, and follows its size. Any other
    stored value stays, and is only lowered to fit.
    """
    stored_template = mapping(stored, "spec", "template")
    members, stored_members = _members(template), _members(stored_template)
    written_now = cache(lambda: cliques_that_set("minAvailable", manifest))
    written_before = cache(lambda: cliques_that_set("minAvailable", stored))
    for clique, before in _paired(template, stored_template, "cliques"):
        name, spec, stored_spec = name_of(clique), mapping(clique, "spec"), mapping(before, "spec")
        size = spec.get("replicas")
        if not stored_spec or type(size) is not int:
            _default_count(spec, "minAvailable", size if name in members or version == "v1alpha1" else 1)
            continue
        # For a set that was stored without defaults, these are what the operator assumed.
        old_size = _count(stored_spec, "replicas", 1) or 1
        old_minimum = _count(stored_spec, "minAvailable", old_size)
        if size == old_size and (name in stored_members or name not in members):
            _default(spec, "minAvailable", old_minimum)
        # A patch or a server-side apply brings the stored value along, although the user left it out.
        elif spec.get("minAvailable") is None or (
            spec["minAvailable"] == old_minimum and has_managers(manifest) and name not in written_now()
        ):
            # An earlier release defaulted a member's minimum to 1 through v1beta1.
            was_default = old_minimum in (old_size, 1) or name not in stored_members
            follows = name in members and was_default and name not in written_before()
            spec["minAvailable"] = size if follows else min(old_minimum, max(size, 1))


def _members(template: _Json) -> set[str]:
    return {
        name
        for group in entries(template, "podCliqueScalingGroups")
        if isinstance(names := group.get("cliqueNames"), list)
        for name in names
        if isinstance(name, str)
    }


def _default_pod_spec(pod_spec: _Json) -> None:
    if _is_blank(pod_spec.get("restartPolicy")):
        pod_spec["restartPolicy"] = "Always"
    _default(pod_spec, "terminationGracePeriodSeconds", 30)


def _paired(template: _Json, stored_template: _Json, key: str) -> list[tuple[_Json, _Json]]:
    """Return each clique or group with the stored one of the same name, which is empty if there is none."""
    stored = {name_of(entry): entry for entry in entries(stored_template, key)}
    return [(entry, stored.get(name_of(entry), {})) for entry in entries(template, key)]


def _default_min_replicas(scaled: _Json, config: str, version: str) -> None:
    # An autoscaler's minReplicas cannot be 0, so a group with 0 replicas gets its minAvailable.
    from_replicas = version == "v1alpha1" and not _is_zero(scaled.get("replicas"))
    floor = scaled.get("replicas" if from_replicas else "minAvailable")
    _default_count(mapping(scaled, config), "minReplicas", floor)


def _complete(value: Any, schema: Schema, *, embedded: bool = False) -> Any:
    """Make `value` pass the schema wherever decoding it into Go types and encoding it again would.

    Manifests in use rely on that: they omit `roleName`, and write `cpu: 0.5`, which a CRD cannot take.
    """
    if name := schema.get(KUBERNETES_TYPE):
        if name == QUANTITY:
            return _admissible_quantity(value)
        schema, embedded = kubernetes_types()[name], True
    if isinstance(value, list) and "items" in schema:
        return [_complete(item, schema["items"], embedded=embedded) for item in value]
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        # The defaults inside Kubernetes' own types are left to the API server.
        for key, field in () if embedded else fields.items():
            if "default" in field:
                _default(value, key, field["default"])
        for key in schema.get("required", ()):
            # A disruption budget of 0 blocks every drain, so an omitted maxUnavailable must not become 0.
            if key != "maxUnavailable":
                _default(value, key, _zero_value(fields[key]))
        for key, item in value.items():
            if field := fields.get(key, schema.get("additionalProperties")):
                value[key] = _complete(item, field, embedded=embedded)
    return value


def _zero_value(schema: Schema) -> Any:
    """Return what Go writes for a required field that was left out, or None if that would be refused anyway."""
    if name := schema.get(KUBERNETES_TYPE):
        if name == QUANTITY:
            return "0"
        schema = kubernetes_types()[name]
    if schema.get("x-kubernetes-int-or-string"):
        return 0
    make = _ZERO_VALUES.get(schema.get("type", ""))
    return make() if make and not schema.keys() & {"enum", "pattern"} else None


def _admissible_quantity(value: Any) -> Any:
    if isinstance(value, float) or (isinstance(value, str) and value != value.strip()):
        with suppress(ValueError):
            return canonical_quantity(value)
    return value


def _default(owner: _Json, key: str, value: Any) -> Any:
    """Set a default as `setdefault` does, but also in place of null."""
    if owner.get(key) is None and value is not None:
        owner[key] = value
    return owner.get(key)


def _default_count(owner: _Json, key: str, count: Any) -> None:
    # Copying a malformed count would add an error about a field that the user never wrote.
    if type(count) is int:
        _default(owner, key, count)


def _count(owner: _Json, key: str, otherwise: int) -> int:
    count = owner.get(key)
    return count if type(count) is int else otherwise


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _is_zero(value: Any) -> bool:
    return type(value) is int and value == 0


def _copy(value: Any) -> Any:
    """Copy a JSON value. Unlike `deepcopy`, this takes any depth, and unshares what a YAML alias has shared.

    `fieldsV1`, the bulk of `managedFields`, stays shared: it is half of a stored set, and no default touches it.
    """
    holder = [value]
    pending: list[Any] = [holder]
    while pending:
        parent = pending.pop()
        for key, child in parent.items() if isinstance(parent, dict) else enumerate(parent):
            if isinstance(child, dict | list) and key != "fieldsV1":
                parent[key] = child.copy()
                pending.append(parent[key])
    return holder[0]
