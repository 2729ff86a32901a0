"""Checks the range of the integers inside Kubernetes' own types.

In a custom resource, the API server stores any integer that fits 64 bits. If the field has only 32, the
server later refuses the pod or autoscaler, and Go clients cannot list the sets.
"""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from grove_api._schema import Schema, kubernetes_types, model_schema
from grove_api.models import PodCliqueSet
from grove_api.models._base import KUBERNETES_TYPE
from grove_api.validation._findings import INVALID, Finding, Findings
from grove_api.validation._workload import Context, Workload

_INT_OR_STRING = "util.intstr.IntOrString"


def check_integers(workload: Workload, context: Context) -> Findings:
    schema = model_schema(PodCliqueSet)["properties"]["spec"]
    for location in _overflows(workload.spec.value, schema):
        at = reduce(getitem, location, workload.spec)
        yield Finding(at, INVALID, f"must fit in 32 bits: use a value between {-(2**31)} and {2**31 - 1}")


def _overflows(value: Any, schema: Schema) -> Iterator[tuple[str | int, ...]]:
    """Yield the location of each integer that is too large for its field.

    This reads plain JSON, since a `Node` for each value of each pod spec would cost more than all other
    rules.
    """
    if name := schema.get(KUBERNETES_TYPE):
        schema = kubernetes_types()[name]
    if type(value) is int:
        if (name == _INT_OR_STRING or schema.get("format") == "int32") and not -(2**31) <= value < 2**31:
            yield ()
    elif isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            for location in _overflows(item, schema["items"]):
                yield index, *location
    elif isinstance(value, dict) and (fields := schema.get("properties")):
        for key, item in value.items():
            if not isinstance(item, str) and key in fields:
                for location in _overflows(item, fields[key]):
                    yield key, *location
