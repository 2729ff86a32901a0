"""Decodes the API server's JSON into records. Whatever the plan does not read is skipped without being copied."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Raw

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model import cluster_objects, watched
from grove_operator.model.decoding.objects import decode_object, decode_set
from grove_operator.model.decoding.pods import decode_other_pod, decode_pod
from grove_operator.model.decoding.workloads import decode_workload
from grove_operator.runtime.lenient_json import lenient
from grove_operator.scheduling.nodes import decode_node

Decoder = Callable[[bytes | Raw], Any]


def decoder(resource: APIResource, *, for_gangs: bool = False) -> Decoder:
    """Returns the function that decodes one object of a kind. `for_gangs` adds what gang scheduling reads of a pod."""
    own: dict[APIResource, Decoder] = {
        kinds.POD: partial(decode_pod, for_gangs),
        watched.OTHER_POD: decode_other_pod,
        kinds.NODE: decode_node,
        kinds.SET: decode_set,
        kinds.KUEUE_WORKLOAD: decode_workload,
    }
    if resource in cluster_objects.KINDS:
        return lenient(partial(cluster_objects.decode_cluster_object, resource))
    return lenient(own.get(resource) or partial(decode_object, resource))
