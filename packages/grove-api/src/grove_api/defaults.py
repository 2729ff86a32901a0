"""The defaults of a PodCliqueSet, as the admission webhook applies them."""

from contextlib import suppress
from typing import Any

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
    `stored` is the object being updated. Whatever is malformed is left for validation to report.
    """
    result: _Json = _copy(manifest)
    if not isinstance(result, dict):
        return result
    metadata = _default(result, "metadata", {})
    if isinstance(metadata, dict) and _is_blank(metadata.get("namespace")):
        metadata["namespace"] = "default"

    schema = model_schema(PodCliqueSet)["properties"]["spec"]
    result["spec"] = _complete(_default(result, "spec", {}), schema)
    template = _mapping(result, "spec", "template")
    _default(template, "terminationDelay", "4h0m0s")
    _default(template, "headlessServiceConfig", {"publishNotReadyAddresses": True})

    stored_specs = {
        clique["name"]: _mapping(clique, "spec")
        for clique in _entries(_mapping(stored, "spec", "template"), "cliques")
        if isinstance(clique.get("name"), str)
    }
    for clique in _entries(template, "cliques"):
        stored_spec = stored_specs.get(clique["name"], {}) if isinstance(clique["name"], str) else {}
        _default_clique(_mapping(clique, "spec"), stored_spec, version)
    for group in _entries(template, "podCliqueScalingGroups"):
        _default_min_replicas(group, "scaleConfig", version)
    return result


def default_warnings(manifest: dict[str, Any]) -> list[str]:
    """Return warnings about defaults that the user may not expect. Pass the manifest as it was submitted."""
    cliques = _mapping(manifest, "spec", "template").get("cliques")
    return [
        f"spec.template.cliques[{index}].spec.replicas: 0 in a template means 1; "
        "to idle the clique, scale its PodClique to 0"
        for index, clique in enumerate(cliques if isinstance(cliques, list) else ())
        if _is_zero(_mapping(clique, "spec").get("replicas"))
    ]


def _default_clique(spec: _Json, stored_spec: _Json, version: str) -> None:
    # Go clients cannot leave the field out: they send 0 for "unset".
    if _is_zero(spec.get("replicas")):
        spec["replicas"] = 1
    # minAvailable is immutable, so keep the stored value. A new default would refuse a manifest that only
    # changes `replicas`.
    _default_count(spec, "minAvailable", _stored_min_available(stored_spec))
    _default_count(spec, "minAvailable", spec.get("replicas") if version == "v1alpha1" else 1)
    _default_min_replicas(spec, "autoScalingConfig", version)

    pod_spec = _mapping(spec, "podSpec")
    if _is_blank(pod_spec.get("restartPolicy")):
        pod_spec["restartPolicy"] = "Always"
    _default(pod_spec, "terminationGracePeriodSeconds", 30)


def _stored_min_available(stored_spec: _Json) -> Any:
    """Return the stored minAvailable. If the set was stored without defaults, return what the operator
    assumed.
    """
    if not stored_spec or stored_spec.get("minAvailable") is not None:
        return stored_spec.get("minAvailable")
    return stored_spec.get("replicas") or 1


def _default_min_replicas(scaled: _Json, config: str, version: str) -> None:
    # An autoscaler's minReplicas cannot be 0, so a group with 0 replicas gets its minAvailable.
    from_replicas = version == "v1alpha1" and not _is_zero(scaled.get("replicas"))
    floor = scaled.get("replicas" if from_replicas else "minAvailable")
    _default_count(_mapping(scaled, config), "minReplicas", floor)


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


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _is_zero(value: Any) -> bool:
    return type(value) is int and value == 0


def _mapping(value: Any, *path: str) -> _Json:
    """Return the mapping at `path`. If there is none, return a new one, so that writing to it changes
    nothing.
    """
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _entries(owner: _Json, key: str) -> list[_Json]:
    entries = owner.get(key)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _copy(value: Any) -> Any:
    """Copy a JSON value. Unlike `deepcopy`, this takes any depth, and unshares what a YAML alias has shared."""
    holder = [value]
    pending: list[Any] = [holder]
    while pending:
        parent = pending.pop()
        for key, child in parent.items() if isinstance(parent, dict) else enumerate(parent):
            if isinstance(child, dict | list):
                parent[key] = child.copy()
                pending.append(parent[key])
    return holder[0]
