"""From the API server's JSON to records, skipping without a copy all that the plan does not read."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Raw

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.decoding.objects import decode_object, decode_set
from grove_operator.model.decoding.pods import decode_other_pod, decode_pod
from grove_operator.scheduling.nodes import decode_node

Decoder = Callable[[bytes | Raw], Any]


def decoder(resource: APIResource, *, with_seats: bool = False) -> Decoder:
    own: dict[APIResource, Decoder] = {
        kinds.POD: partial(decode_pod, with_seats),
        watched.OTHER_POD: decode_other_pod,
        kinds.NODE: decode_node,
        kinds.SET: decode_set,
    }
    return own.get(resource) or partial(decode_object, resource)
