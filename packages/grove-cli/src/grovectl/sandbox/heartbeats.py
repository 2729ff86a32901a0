"""Renews the nodes' Leases, by which the node lifecycle controller knows that their kubelets are alive."""

import asyncio
import logging
from datetime import UTC, datetime

from grove_api import AsyncGroveClient, GroveError
from grovectl.sandbox import nodes
from grovectl.sandbox.api import APPLY_PATCH
from grovectl.sandbox.conditions import Json

_LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
_ROUND_SECONDS = 300
# At this pace the largest sandbox still finishes a round well within the grace period.
_PAUSE_SECONDS = 0.05
_RETRY_SECONDS = 5

_log = logging.getLogger("kubelets")


async def run(client: AsyncGroveClient) -> None:
    """Renew the Lease of every node that has not failed, for ever. That includes the nodes that users create."""
    while True:
        try:
            for node in (await client.request("GET", nodes.PATH))["items"]:
                if not nodes.has_failed(node):
                    await _renew(client, node)
                    await asyncio.sleep(_PAUSE_SECONDS)
        except GroveError as error:
            _log.warning("cannot renew the nodes' Leases: %s", error)
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            await asyncio.sleep(_ROUND_SECONDS)


async def _renew(client: AsyncGroveClient, node: Json) -> None:
    name = node["metadata"]["name"]
    owner = {"apiVersion": "v1", "kind": "Node", "name": name, "uid": node["metadata"]["uid"]}
    lease = {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": name, "ownerReferences": [owner]},
        "spec": {
            "holderIdentity": name,
            "leaseDurationSeconds": nodes.HEARTBEAT_GRACE_SECONDS,
            "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        },
    }
    params = {"fieldManager": "grove-sandbox", "force": "true"}
    await client.request("PATCH", f"{_LEASES}/{name}", params=params, body=lease, content_type=APPLY_PATCH)
