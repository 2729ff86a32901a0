"""Structural schemas, the form that CRDs take, derived from the models."""

import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from grove_api.models import Resource
from grove_api.models._base import KUBERNETES_TYPE

Schema = dict[str, Any]

QUANTITY = "api.resource.Quantity"


@cache
def kubernetes_types() -> dict[str, Schema]:
    """Return the schemas of the Kubernetes types that the models embed, by name. Callers must not modify
    them.
    """
    types: dict[str, Schema] = json.loads((files("grove_api") / "_kubernetes_types.json").read_bytes())
    return types


@cache
def model_schema(model: type[Resource]) -> Schema:
    """Return the schema of a kind, with Kubernetes' types still as names. Callers must not modify it."""
    generated = model.model_json_schema()
    definitions = generated.pop("$defs", {})

    def structural(node: Schema) -> Schema:
        node = dict(node)
        # An optional field is a union with null, and the API server drops nulls itself.
        if "anyOf" in node:
            (only,) = (choice for choice in node.pop("anyOf") if choice != {"type": "null"})
            node = only | node
        if "$ref" in node:
            node = definitions[node.pop("$ref").rpartition("/")[2]] | node
        if "const" in node:
            node["enum"] = [node.pop("const")]
        # A model keeps unknown fields, but the API server must refuse them as typos.
        if node.get("additionalProperties") is True:
            del node["additionalProperties"]
        kept = {key: value for key, value in node.items() if key != "title" and value is not None}
        return map_children(kept, structural)

    root = structural(generated)
    root["properties"] |= {
        "apiVersion": {"type": "string", "description": "The API group and version."},
        "kind": {"type": "string", "description": "The kind of this object."},
        "metadata": {"type": "object"},
    }
    return root


def inlined(node: Schema) -> Schema:
    """Return `node` with Kubernetes' types written out."""
    if KUBERNETES_TYPE in node:
        node = kubernetes_types()[node[KUBERNETES_TYPE]] | node
        del node[KUBERNETES_TYPE]
    return map_children(node, inlined)


def map_children(node: Schema, convert: Callable[[Schema], Schema]) -> Schema:
    """Return `node` with `convert` applied to the schemas of its fields, items and map values."""
    node = dict(node)
    if "properties" in node:
        node["properties"] = {name: convert(child) for name, child in node["properties"].items()}
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = convert(node[key])
    return node
