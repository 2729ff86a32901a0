"""Reads from the cluster what a verdict depends on.

Nothing is cached: a set that is applied right after its binding must see that binding.
"""

import asyncio
import os
import re
from collections.abc import Iterable

from grove_api.configuration import OperatorConfiguration
from grove_api.errors import GroveError
from grove_api.validation import Facts, Needs, Unreadable
from grove_webhook._cluster import Cluster
from grove_webhook._review import Manifest

_BINDINGS = "/apis/grove.io/v1alpha1/clustertopologybindings"
_QUEUES = "/apis/scheduling.volcano.sh/v1beta1/queues"
_NAME = re.compile(r"[a-z0-9][-.a-z0-9]{0,252}")

Found = Manifest | Unreadable | None


class Lookups:
    def __init__(self, config: OperatorConfiguration, cluster: Cluster) -> None:
        self._cluster = cluster
        self._account = os.environ.get("GROVE_OPERATOR_SERVICE_ACCOUNT_NAME") or "grove-operator"
        self.config = config
        self.operator_namespace = cluster.namespace
        self.operator_user = f"system:serviceaccount:{cluster.namespace}:{self._account}"

    async def facts(self, needs: Needs | None = None) -> Facts:
        """Read the objects in `needs`. The reads are concurrent, so together they keep to one read's time
        limit.
        """
        bindings: dict[str, Found] = {}
        queues: dict[str, Found] = {}
        if needs and (needs.bindings or needs.queues):
            bindings, queues = await asyncio.gather(
                self._each(_BINDINGS, needs.bindings), self._each(_QUEUES, needs.queues)
            )
        return Facts(
            config=self.config,
            bindings=bindings,
            queues=queues,
            operator_namespace=self.operator_namespace,
            operator_service_account=self._account,
        )

    async def pod_clique_set(self, namespace: str, name: str) -> Found:
        if not _NAME.fullmatch(namespace):
            return None
        return await self._one(f"/apis/grove.io/v1alpha1/namespaces/{namespace}/podcliquesets", name)

    async def _each(self, collection: str, names: Iterable[str]) -> dict[str, Found]:
        reads = {name: self._one(collection, name) for name in names}
        return dict(zip(reads, await asyncio.gather(*reads.values()), strict=True))

    async def _one(self, collection: str, name: str) -> Found:
        # The name comes from a user. An invalid one could point our credentials at another path.
        if not _NAME.fullmatch(name):
            return None
        try:
            return await self._cluster.get(f"{collection}/{name}")
        except GroveError as error:
            return Unreadable(str(error))
