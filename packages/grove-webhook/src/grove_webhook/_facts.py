"""Reads from the cluster what a verdict depends on.

Nothing is cached: a set that is applied right after its binding must see that binding.
"""

import asyncio
import os
import re
from collections.abc import Iterable
from urllib.parse import quote, urlencode

from grove_api.configuration import OperatorConfiguration
from grove_api.errors import GroveError
from grove_api.kube.resource import APIResource
from grove_api.validation import Facts, Needs, TemplateName, Unreadable
from grove_webhook._cluster import Cluster
from grove_webhook._review import Manifest, User

_BINDINGS = "/apis/grove.io/v1alpha1/clustertopologybindings"
_QUEUES = "/apis/scheduling.volcano.sh/v1beta1/queues"
_ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
_NAME = re.compile(r"[a-z0-9][-.a-z0-9]{0,252}")

Found = Manifest | Unreadable | None


class Lookups:
    def __init__(self, config: OperatorConfiguration, cluster: Cluster) -> None:
        self._cluster = cluster
        self._account = os.environ.get("GROVE_OPERATOR_SERVICE_ACCOUNT_NAME") or "grove-operator"
        self.config = config
        self.operator_namespace = cluster.namespace
        self.operator_user = f"system:serviceaccount:{cluster.namespace}:{self._account}"

    async def facts(self, needs: Needs, user: User) -> Facts:
        """Look up `needs` for a request by `user`. The lookups are concurrent, so they share one time limit."""
        bindings: dict[str, Found] = {}
        queues: dict[str, Found] = {}
        readable: list[bool | Unreadable] = []
        if needs.bindings or needs.queues or needs.templates:
            bindings, queues, readable = await asyncio.gather(
                self._each(_BINDINGS, needs.bindings),
                self._each(_QUEUES, needs.queues),
                asyncio.gather(*(self._may_read(user, template) for template in needs.templates)),
            )
        return Facts(
            config=self.config,
            bindings=bindings,
            queues=queues,
            readable_templates=dict(zip(needs.templates, readable, strict=True)),
            operator_namespace=self.operator_namespace,
            operator_service_account=self._account,
        )

    async def namespaced(self, resource: APIResource, namespace: str, name: str) -> Found:
        if not _NAME.fullmatch(namespace):
            return None
        return await self._one(resource.path(namespace), name)

    async def labelled(self, resource: APIResource, namespace: str, wanted: dict[str, str]) -> list[Manifest]:
        """List the objects that have these labels. A failure raises GroveError."""
        query = urlencode({"labelSelector": ",".join(f"{key}={value}" for key, value in wanted.items())})
        found = await self._cluster.request("GET", f"{resource.path(quote(namespace, safe=''))}?{query}")
        return list(found["items"])

    async def _may_read(self, user: User, template: TemplateName) -> bool | Unreadable:
        """Ask the cluster's authorizers. The template is not read, so the answer does not reveal whether it exists."""
        attributes = {
            "verb": "get",
            "group": "resource.k8s.io",
            "version": "v1",
            "resource": "resourceclaimtemplates",
            "namespace": template.namespace,
            "name": template.name,
        }
        identity = {"user": user.username, "uid": user.uid, "groups": user.groups, "extra": user.extra}
        review = {"spec": identity | {"resourceAttributes": attributes}}
        try:
            answer = await self._cluster.request("POST", _ACCESS_REVIEWS, review)
        except GroveError as error:
            return Unreadable(str(error))
        return answer.get("status", {}).get("allowed") is True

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
