"""Small stand-ins for the CRDs of KAI, Volcano, Kueue, NVIDIA's DRA driver and the Gateway API, and a user of them.

They have the fields that Grove writes and a few that it must leave alone. Like the real ones, they prune the rest.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import yaml

from harness.cluster import Cluster
from harness.waiting import eventually
from harness.workloads import Json, Workloads, clique, gates, is_ready, name_of, pod_clique_set

_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _crd(api_version: str, kind: str, plural: str, scope: str, spec: Json) -> Json:
    group, version = api_version.split("/")
    schema = {"openAPIV3Schema": _object(spec=spec, status=_ANYTHING)}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def _volcano_pod_groups(**more: Json) -> Json:
    spec = _object(minMember=_NUMBER, queue=_TEXT, priorityClassName=_TEXT, minResources=_ANYTHING, **more)
    return _crd("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", "Namespaced", spec)


_CONSTRAINT = _object(topology=_TEXT, requiredTopologyLevel=_TEXT, preferredTopologyLevel=_TEXT)
_SUBGROUP = _object(
    name=_TEXT,
    minMember=_NUMBER,
    minSubGroup=_NUMBER,
    parent=_TEXT,
    topologyConstraint=_CONSTRAINT,
    note=_TEXT,
)
_POLICY = _object(
    name=_TEXT,
    labelSelector=_ANYTHING,
    matchLabelKeys=_list(_TEXT),
    subGroupSize=_NUMBER | {"minimum": 1},
    minSubGroups=_NUMBER,
    note=_TEXT,
)
_IMMUTABLE = {"x-kubernetes-validations": [{"rule": "self == oldSelf"}]}

KAI_POD_GROUPS = _crd(
    "scheduling.run.ai/v2alpha2",
    "PodGroup",
    "podgroups",
    "Namespaced",
    _object(
        minMember=_NUMBER | {"minimum": 1},
        queue=_TEXT,
        priorityClassName=_TEXT,
        preemptibility=_TEXT,
        stalenessGracePeriod=_TEXT,
        schedulingBackoff=_NUMBER,
        topologyConstraint=_CONSTRAINT,
        subGroups=_list(_SUBGROUP),
    ),
)
KAI_QUEUES = _crd("scheduling.run.ai/v2", "Queue", "queues", "Cluster", _ANYTHING)
KAI_TOPOLOGIES = _crd(
    "kai.scheduler/v1alpha1",
    "Topology",
    "topologies",
    "Cluster",
    _object(levels=_list(_object(nodeLabel=_TEXT)) | _IMMUTABLE),
)
VOLCANO_POD_GROUPS = _volcano_pod_groups(subGroupPolicy=_list(_POLICY))
OLD_VOLCANO_POD_GROUPS = _volcano_pod_groups()
VOLCANO_QUEUES = _crd("scheduling.volcano.sh/v1beta1", "Queue", "queues", "Cluster", _ANYTHING)
COMPUTE_DOMAINS = _crd(
    "resource.nvidia.com/v1beta1",
    "ComputeDomain",
    "computedomains",
    "Namespaced",
    _object(numNodes=_NUMBER, channel=_object(resourceClaimTemplate=_object(name=_TEXT)))
    | {"required": ["numNodes", "channel"]},
)

_KUEUE = "kueue.x-k8s.io/v1beta2"
KUEUE = [
    _crd(_KUEUE, "Workload", "workloads", "Namespaced", _ANYTHING),
    _crd(_KUEUE, "LocalQueue", "localqueues", "Namespaced", _ANYTHING),
    _crd(_KUEUE, "ResourceFlavor", "resourceflavors", "Cluster", _ANYTHING),
    _crd(_KUEUE, "WorkloadPriorityClass", "workloadpriorityclasses", "Cluster", _ANYTHING),
    _crd(
        _KUEUE,
        "Topology",
        "topologies",
        "Cluster",
        _object(levels=_list(_object(nodeLabel=_TEXT)) | _IMMUTABLE),
    ),
]
KUEUE[0]["spec"]["versions"][0]["subresources"] = {"status": {}}
KUEUE[3]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["value"] = _NUMBER

HTTP_ROUTES = _crd("gateway.networking.k8s.io/v1", "HTTPRoute", "httproutes", "Namespaced", _ANYTHING)
HTTP_ROUTES["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"}

ALL_SCHEDULERS = {
    "profiles": [{"name": name} for name in ("kai-scheduler", "volcano", "lpx-scheduler", "kueue")]
}
UNCHECKED = {"example.com/unchecked": "true"}
"""A set with this label is not validated, like one that an older operator has admitted."""

_KINDS = {
    "kai": ("scheduling.run.ai/v2alpha2", "PodGroup", "podgroups"),
    "volcano": ("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups"),
    "domain": ("resource.nvidia.com/v1beta1", "ComputeDomain", "computedomains"),
    "claim": ("resource.k8s.io/v1", "ResourceClaim", "resourceclaims"),
    "template": ("resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates"),
    "queue": ("scheduling.volcano.sh/v1beta1", "Queue", "queues"),
    "kai-queue": ("scheduling.run.ai/v2", "Queue", "queues"),
    "topology": ("kai.scheduler/v1alpha1", "Topology", "topologies"),
    "ct": ("grove.io/v1alpha1", "ClusterTopologyBinding", "clustertopologybindings"),
    "workload": (_KUEUE, "Workload", "workloads"),
    "local-queue": (_KUEUE, "LocalQueue", "localqueues"),
    "cluster-queue": (_KUEUE, "ClusterQueue", "clusterqueues"),
    "flavor": (_KUEUE, "ResourceFlavor", "resourceflavors"),
    "workload-priority": (_KUEUE, "WorkloadPriorityClass", "workloadpriorityclasses"),
    "kueue-topology": (_KUEUE, "Topology", "topologies"),
}
_CLUSTER_WIDE = (
    "queue",
    "kai-queue",
    "topology",
    "ct",
    "cluster-queue",
    "flavor",
    "workload-priority",
    "kueue-topology",
)


def install(cluster: Cluster, *crds: Json) -> None:
    """Create or replace them, and wait until they are served."""
    for crd in crds:
        cluster.sandbox.api().apply(_CRDS, crd)
    for spec in (crd["spec"] for crd in crds):
        path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}"
        eventually(lambda path=path: cluster.request("GET", path))


@contextmanager
def older_kai(cluster: Cluster, crd: Json) -> Iterator[None]:
    """During the block this CRD of KAI's PodGroups lacks `stalenessGracePeriod`, as it did before v0.17."""
    older = deepcopy(crd)
    del older["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"][
        "stalenessGracePeriod"
    ]
    head = {"apiVersion": _KINDS["kai"][0], "kind": "PodGroup", "metadata": {"name": "trial"}}
    body = head | {"spec": {"minMember": 1, "stalenessGracePeriod": "1s"}}

    def keeps_field() -> bool:
        path = Tenant(cluster, "default").path("kai") + "?dryRun=All"
        return "stalenessGracePeriod" in cluster.request("POST", path, body)["spec"]

    install(cluster, older)
    try:
        eventually(lambda: not keeps_field())
        yield
    finally:
        install(cluster, crd)
        eventually(keeps_field)


def configure(cluster: Cluster, **sections: Json) -> None:
    """Replace these sections of the configuration, which the components read when they next start."""
    cluster.config.write_text(yaml.safe_dump(yaml.safe_load(cluster.config.read_text()) | sections))


def exempt_unchecked_sets(cluster: Cluster) -> None:
    path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/podcliqueset-validating-webhook"
    selector = {"matchExpressions": [{"key": key, "operator": "DoesNotExist"} for key in UNCHECKED]}
    change = [{"op": "add", "path": "/webhooks/0/objectSelector", "value": selector}]
    cluster.request("PATCH", path, change, "application/json-patch+json")


class Tenant(Workloads):
    """Also knows the kinds above, and stands in for the schedulers that do not run."""

    def path(self, kind: str, name: str = "") -> str:
        if kind not in _KINDS:
            return super().path(kind, name)
        api_version, _, plural = _KINDS[kind]
        scope = "" if kind in _CLUSTER_WIDE else f"/namespaces/{self.namespace}"
        return f"/apis/{api_version}{scope}/{plural}/{name}".rstrip("/")

    def add(self, kind: str, name: str, metadata: Json | None = None, **fields: Json) -> Json:
        head = {"apiVersion": _KINDS[kind][0], "kind": _KINDS[kind][1]}
        return self.create(kind, head | {"metadata": {"name": name, **(metadata or {})}, **fields})

    def submit(self, *entries: Json, **options: object) -> Json:
        return self.create("pcs", pod_clique_set(*entries, **options))

    def found(self, kind: str, name: str) -> Json:
        return eventually(lambda: self.get(kind, name))

    def has(self, kind: str, *names: str) -> None:
        """Wait until these are exactly the operator's objects of that kind."""
        __tracebackhide__ = True

        def check() -> None:
            found = self.names(kind)
            assert found == set(names), sorted(found)

        eventually(check)

    def bind(self, hostname: str, node: str = "node-0") -> Json:
        """Wait for an ungated pod of that name without a node, bind it, and return it once it is Ready."""
        __tracebackhide__ = True
        pod = self.pending(hostname)
        body = {"metadata": {"name": name_of(pod)}, "target": {"name": node}}
        self.cluster.request("POST", self.path("pod", f"{name_of(pod)}/binding"), body)
        return eventually(lambda: is_ready(bound := self.get("pod", name_of(pod))) and bound)

    def pending(self, hostname: str) -> Json:
        """Wait for an ungated pod of that name without a node, and return it."""
        __tracebackhide__ = True

        def check() -> Json:
            pod = self.pods().get(hostname)
            assert pod and "nodeName" not in pod["spec"] and not gates(pod), pod  # noqa: PT018
            return pod

        return eventually(check)

    def refuse(self, pod: Json) -> None:
        """Report, as a scheduler would, that the pod fits no node."""
        refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no room"}
        self.patch("pod", f"{name_of(pod)}/status", {"status": {"conditions": [refusal]}})

    def place(self, *hostnames: str) -> dict[str, Json]:
        """Bind pods as they come, until exactly these are active and all are Ready."""
        __tracebackhide__ = True
        node = name_of(self.cluster.request("GET", "/api/v1/nodes?limit=1")["items"][0])

        def check() -> Json:
            pods = self.pods()
            for pod in pods.values():
                if "nodeName" not in pod["spec"] and not gates(pod):
                    body = {"metadata": {"name": name_of(pod)}, "target": {"name": node}}
                    self.cluster.request("POST", self.path("pod", f"{name_of(pod)}/binding"), body)
            states = {hostname: is_ready(pod) for hostname, pod in pods.items()}
            assert states == dict.fromkeys(hostnames, True), states
            return pods

        return eventually(check)

    def errors(self) -> str:
        return "\n".join(
            f"{e['code']}: {e['description']}" for e in self.status("pcs", "app").get("lastErrors", ())
        )

    def reports(self, text: str) -> None:
        __tracebackhide__ = True

        def check() -> None:
            errors = self.errors()
            assert text in errors, errors

        eventually(check)

    def writes(self, resource: str = "") -> list[str]:
        """The operator's in this namespace so far, but for events."""
        return [
            f"{event['verb']} {event['requestURI']}"
            for event in self.cluster.operator_requests()
            if event["verb"] not in ("get", "list")
            and (target := event.get("objectRef", {})).get("namespace") == self.namespace
            and target["resource"] != "events"
            and resource in ("", target["resource"])
        ]

    def let_the_operator_act(self) -> None:
        """Return once it has built a later set, so that what it has not done it has chosen not to do."""
        with self.cluster.namespace() as elsewhere:
            later = Tenant(self.cluster, elsewhere)
            later.submit(clique("a"))
            eventually(lambda: bool(later.pods()))

    def terminating(self, kind: str) -> set[str]:
        return {name_of(found) for found in self.all(kind) if "deletionTimestamp" in found["metadata"]}

    @contextmanager
    def operator_with(self, **sections: Json) -> Iterator[None]:
        """The operator runs with these settings during the block, and is stopped after it."""
        before = self.cluster.config.read_text()
        self.cluster.stop("operator")
        configure(self.cluster, **sections)
        try:
            self.cluster.start("operator")
            yield
        finally:
            self.cluster.stop("operator")
            self.cluster.config.write_text(before)
