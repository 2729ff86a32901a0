"""PodCliqueSets as a user writes and inspects them: short builders, readers, and watches."""

import json
import socket
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit

from grovectl.sandbox.exits import EXIT_DELAY
from harness.cluster import Cluster, Refused
from harness.waiting import eventually

Json = dict[str, Any]
Invariant = Callable[[Collection[Json]], None]

GATE = "grove.io/podgang-pending-creation"

# By kubectl's short names, where there are any.
_KINDS = {
    "pcs": ("apis/grove.io/v1alpha1", "podcliquesets"),
    "pcsg": ("apis/grove.io/v1alpha1", "podcliquescalinggroups"),
    "pclq": ("apis/grove.io/v1alpha1", "podcliques"),
    "pgm": ("apis/grove.io/v1alpha1", "podgangmaps"),
    "pg": ("apis/scheduler.grove.io/v1alpha1", "podgangs"),
    "pod": ("api/v1", "pods"),
    "svc": ("api/v1", "services"),
    "sa": ("api/v1", "serviceaccounts"),
    "secret": ("api/v1", "secrets"),
    "event": ("api/v1", "events"),
    "quota": ("api/v1", "resourcequotas"),
    "role": ("apis/rbac.authorization.k8s.io/v1", "roles"),
    "rolebinding": ("apis/rbac.authorization.k8s.io/v1", "rolebindings"),
    "hpa": ("apis/autoscaling/v2", "horizontalpodautoscalers"),
    "pdb": ("apis/policy/v1", "poddisruptionbudgets"),
    "endpointslice": ("apis/discovery.k8s.io/v1", "endpointslices"),
    "revision": ("apis/apps/v1", "controllerrevisions"),
}
CHILD_KINDS = ("sa", "role", "rolebinding", "secret", "revision", "svc", "hpa", "pcsg", "pclq", "pg", "pod")


def clique(
    name: str,
    replicas: int = 1,
    *,
    container: Json | None = None,
    pod: Json | None = None,
    labels: dict[str, str] | None = None,
    annotations: dict[str, str] | None = None,
    rolling: Json | None = None,
    **spec: Any,
) -> Json:
    """`container` and `pod` add to its one container and to its pod spec, other keywords to its own spec."""
    pod_spec = {"containers": [{"name": "main", "image": "server:1", **(container or {})}], **(pod or {})}
    entry = {"name": name, "labels": labels, "annotations": annotations, "rollingUpdate": rolling}
    entry["spec"] = {"roleName": name, "replicas": replicas, "podSpec": pod_spec, **spec}
    return {key: value for key, value in entry.items() if value}


def group(name: str, *members: str, **fields: Any) -> Json:
    return {"name": name, "cliqueNames": list(members), **fields}


def pod_clique_set(
    *entries: Json, name: str = "app", replicas: int = 1, metadata: Json | None = None, **template: Any
) -> Json:
    """`entries` are cliques and groups. Other keywords go into the template."""
    template["cliques"] = [entry for entry in entries if "cliqueNames" not in entry]
    if groups := [entry for entry in entries if "cliqueNames" in entry]:
        template["podCliqueScalingGroups"] = groups
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": name, **(metadata or {})},
        "spec": {"replicas": replicas, "template": template},
    }


def name_of(found: Json) -> str:
    return found["metadata"]["name"]


def uid_of(found: Json) -> str:
    return found["metadata"]["uid"]


def version_of(found: Json) -> int:
    """All kinds are in one etcd, so this orders changes across kinds too."""
    return int(found["metadata"]["resourceVersion"])


def image_of(pod: Json) -> str:
    return pod["spec"]["containers"][0]["image"]


def condition(found: Json, kind: str) -> Json:
    """Empty if the object has no condition of that type."""
    return next((c for c in found.get("status", {}).get("conditions", ()) if c["type"] == kind), {})


def is_active(pod: Json) -> bool:
    return "deletionTimestamp" not in pod["metadata"] and pod["status"]["phase"] not in (
        "Failed",
        "Succeeded",
    )


def is_ready(pod: Json) -> bool:
    return is_active(pod) and condition(pod, "Ready").get("status") == "True"


def gates(pod: Json) -> list[str]:
    return [gate["name"] for gate in pod["spec"].get("schedulingGates", ())]


def one_active_pod_per_index(pods: Collection[Json]) -> None:
    holders = Counter(
        (pod["metadata"]["ownerReferences"][0]["uid"], pod["spec"]["hostname"])
        for pod in pods
        if is_active(pod)
    )
    shared = [hostname for (_, hostname), count in holders.items() if count > 1]
    assert not shared, f"several active pods are called {shared}"


@dataclass
class Moment:
    """A namespace's sets, groups, cliques and pods, as they were stored at one time."""

    objects: dict[tuple[str, str], Json] = field(default_factory=dict)
    """By kind and name."""

    def get(self, kind: str, name: str) -> Json:
        """Empty if there is none."""
        return self.objects.get((kind, name), {})

    def status(self, kind: str, name: str) -> Json:
        return self.get(kind, name).get("status", {})

    def all(self, kind: str) -> list[Json]:
        return [found for (its_kind, _), found in self.objects.items() if its_kind == kind]

    def pods(self, prefix: str = "") -> list[Json]:
        """The active pods whose hostnames start so, less those whose PodClique has been deleted."""
        owners = {uid_of(each) for each in self.all("pclq") if "deletionTimestamp" not in each["metadata"]}
        return [
            pod
            for pod in self.all("pod")
            if is_active(pod)
            and pod["spec"]["hostname"].startswith(prefix)
            and pod["metadata"]["ownerReferences"][0]["uid"] in owners
        ]

    def serving(self, prefix: str = "") -> list[Json]:
        return list(filter(is_ready, self.pods(prefix)))


class Workloads:
    """One namespace. A `kind` is a short name, such as `pclq`."""

    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self.cluster, self.namespace = cluster, namespace

    def path(self, kind: str, name: str = "") -> str:
        prefix, plural = _KINDS[kind]
        return f"/{prefix}/namespaces/{self.namespace}/{plural}/{name}".rstrip("/")

    def get(self, kind: str, name: str) -> Json:
        return self.cluster.request("GET", self.path(kind, name))

    def all(self, kind: str, selector: str = "") -> list[Json]:
        return self.cluster.request("GET", f"{self.path(kind)}?labelSelector={quote(selector)}")["items"]

    def names(self, kind: str) -> set[str]:
        """Of the operator's objects only."""
        return set(map(name_of, self.all(kind, "app.kubernetes.io/managed-by=grove-operator")))

    def status(self, kind: str, name: str) -> Json:
        return self.get(kind, name).get("status", {})

    def create(self, kind: str, manifest: Json) -> Json:
        return self.cluster.request("POST", self.path(kind), manifest)

    def patch(self, kind: str, name: str, body: Json) -> Json:
        """A merge patch. `name` may end in a subresource."""
        return self.cluster.request("PATCH", self.path(kind, name), body)

    def delete(self, kind: str, name: str, **options: Any) -> None:
        self.cluster.request("DELETE", self.path(kind, name), options or None)

    def scale(self, kind: str, name: str, replicas: int) -> None:
        self.patch(kind, f"{name}/scale", {"spec": {"replicas": replicas}})

    def run(self, *entries: Json, **options: Any) -> Json:
        """Create the set that `pod_clique_set` builds, and wait until it has settled."""
        return self.settled(name_of(self.create("pcs", pod_clique_set(*entries, **options))))

    def edit(self, *entries: Json, name: str = "app", **template: Any) -> Json:
        """Replace a set's cliques and groups."""
        spec = {"template": pod_clique_set(*entries, **template)["spec"]["template"]}
        return self.patch("pcs", name, {"spec": spec})

    def strategy(self, name: str = "app", **fields: Any) -> None:
        self.patch("pcs", name, {"spec": {"updateStrategy": fields}})

    def limit(self, hard: dict[str, str]) -> None:
        """Create the ResourceQuota `limit`, and wait until it is enforced."""
        self.create("quota", {"metadata": {"name": "limit"}, "spec": {"hard": hard}})
        eventually(lambda: self.status("quota", "limit").get("used", {}).keys() == hard.keys())

    def settled(self, name: str = "app") -> Json:
        """Wait until the set's latest spec is carried out and it is available, and return it."""
        __tracebackhide__ = True

        def check() -> Json:
            found = self.get("pcs", name)
            status = found.get("status", {})
            assert status.get("observedGeneration") == found["metadata"]["generation"], status
            assert condition(found, "Available").get("status") == "True", status
            return found

        return eventually(check)

    def condition(self, kind: str, name: str, condition_type: str, status: str, saying: str = "") -> Json:
        """Wait until the condition has that status, and `saying` in its message, and return it."""
        __tracebackhide__ = True

        def check() -> Json:
            found = condition(self.get(kind, name), condition_type)
            assert found.get("status") == status and saying in found["message"], found  # noqa: PT018
            return found

        return eventually(check)

    def pods(self, clique_name: str = "") -> dict[str, Json]:
        """The active pods, of one PodClique or of all, by hostname."""
        found = self.all("pod", f"grove.io/podclique={clique_name}" if clique_name else "grove.io/podclique")
        one_active_pod_per_index(found)
        return {pod["spec"]["hostname"]: pod for pod in found if is_active(pod)}

    def pod_uids(self, clique_name: str = "") -> dict[str, str]:
        return {hostname: uid_of(pod) for hostname, pod in self.pods(clique_name).items()}

    def ready(self, *hostnames: str) -> dict[str, Json]:
        """Wait until exactly these pods are active, and all are Ready."""
        __tracebackhide__ = True

        def check() -> None:
            pods.clear()
            pods.update(self.pods())
            states = {hostname: is_ready(pod) for hostname, pod in sorted(pods.items())}
            assert states == dict.fromkeys(hostnames, True), f"ready: {states}"

        pods: dict[str, Json] = {}
        eventually(check)
        return pods

    def replacement(self, pod: Json) -> Json:
        """Wait until another pod is Ready under the hostname of `pod`, and return it."""
        __tracebackhide__ = True

        def replaced() -> Json | bool:
            new = self.pods().get(pod["spec"]["hostname"])
            return new if new and uid_of(new) != uid_of(pod) and is_ready(new) else False

        return eventually(replaced)

    def gone(self, kind: str, name: str) -> None:
        __tracebackhide__ = True

        def is_gone() -> bool:
            try:
                self.get(kind, name)
            except Refused as error:
                return error.status == 404
            return False

        eventually(is_gone)

    def pod_groups(self, gang: str) -> dict[str, list[str]]:
        """The names of the pods that a PodGang lists, by clique."""
        groups = self.get("pg", gang)["spec"]["podgroups"]
        return {entry["name"]: [pod["name"] for pod in entry["podReferences"]] for entry in groups}

    def end_pod(self, pod: Json, phase: str = "Failed", reason: str | None = None) -> None:
        """Report, as its kubelet would, that a pod has ended."""
        self._report(pod, {"phase": phase, "reason": reason}, ready=False)

    def set_ready(self, pod: Json, ready: bool) -> None:
        """Report, as its kubelet would, that a running pod's readiness probe has changed its mind."""
        self._report(pod, {}, ready=ready)

    def crash(self, pod: Json, *, recovers: bool) -> None:
        """Report, as its kubelet would, that a pod's containers have crashed and been restarted."""
        history = {"restartCount": 1, "lastState": {"terminated": {"exitCode": 1, "reason": "Error"}}}
        self._report(pod, {}, ready=recovers, **history)

    def _report(self, pod: Json, status: Json, *, ready: bool, **container: Any) -> None:
        container["ready"] = ready
        status = status | {
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "containerStatuses": [each | container for each in pod["status"]["containerStatuses"]],
        }
        path = self.path("pod", f"{name_of(pod)}/status")
        self.cluster.request("PATCH", path, {"status": status}, "application/strategic-merge-patch+json")

    def set_exit_delay(self, pod: Json, delay: str) -> None:
        """Make the pod take that long to end once it is deleted, within its grace period (30 s by default).

        `"0s"` ends a pod that is already Terminating.
        """
        self.patch("pod", name_of(pod), {"metadata": {"annotations": {EXIT_DELAY: delay}}})

    def terminating(self, pod: Json) -> Json:
        """Wait until the pod is Terminating, and return it."""
        __tracebackhide__ = True

        def check() -> Json:
            found = self.get("pod", name_of(pod))
            assert "deletionTimestamp" in found["metadata"], f"{name_of(pod)} has not been deleted"
            return found

        return eventually(check)

    def endpoints(self, service: str) -> dict[str, Json]:
        """The entries of a Service's EndpointSlices, by the name of their pod."""
        slices = self.all("endpointslice", f"kubernetes.io/service-name={service}")
        return {entry["targetRef"]["name"]: entry for each in slices for entry in each["endpoints"] or ()}

    def events(self, reason: str) -> list[Json]:
        return [event for event in self.all("event") if event["reason"] == reason]

    def flush_events(self) -> None:
        """Return once a later set has come, had its events and gone, so the operator holds back no older event."""
        with self.cluster.namespace() as elsewhere:
            later = Workloads(self.cluster, elsewhere)
            later.run(clique("m"))
            eventually(lambda: later.events("PodCreateSuccessful"))
            later.delete("pcs", "app")
            eventually(lambda: not later.all("pod"))

    @contextmanager
    def slow_shutdowns(self) -> Iterator[None]:
        """Stop all kubelets until the block ends, so no pod starts or ends. For one pod, use `set_exit_delay`."""
        self.cluster.stop("kubelets")
        try:
            yield
        finally:
            self.cluster.start("kubelets")

    @contextmanager
    def watching(self, *invariants: Invariant) -> Iterator["Watch"]:
        """Check the `invariants` on the namespace's pods after every pod event until the block ends."""
        with closing(Watch(self, "pod", invariants)) as watch:
            try:
                yield watch
                watch.catch_up()
            finally:
                watch.raise_failure()

    @contextmanager
    def recording(self, *more_kinds: str) -> Iterator[list[Moment]]:
        """When the block ends, the list has its first moment, and one for each event of any of the kinds."""
        moments: list[Moment] = []
        with ExitStack() as stack:
            start = self._version()
            watches = {
                kind: stack.enter_context(closing(Watch(self, kind, since=start)))
                for kind in ("pcs", "pcsg", "pclq", "pod", *more_kinds)
            }
            yield moments
            end = self._version()
            for watch in watches.values():
                watch.catch_up()
                watch.raise_failure()
        objects = {(kind, name_of(found)): found for kind, watch in watches.items() for found in watch.first}
        moments.append(Moment(dict(objects)))
        events = [(kind, *event) for kind, watch in watches.items() for event in watch.events]
        for kind, change, found in sorted(events, key=lambda event: version_of(event[2])):
            if version_of(found) > end:
                break
            objects[kind, name_of(found)] = found
            if change == "DELETED":
                del objects[kind, name_of(found)]
            moments.append(Moment(dict(objects)))

    def _version(self) -> int:
        return version_of(self.cluster.request("GET", f"{self.path('pod')}?limit=1"))


class Watch:
    """Every state that a namespace's objects of one kind go through, in the order in which they were stored."""

    def __init__(
        self,
        workloads: Workloads,
        kind: str,
        invariants: Collection[Invariant] = (),
        since: int | None = None,
    ) -> None:
        self.events: list[tuple[str, Json]] = []
        """ADDED, MODIFIED or DELETED, and the object."""
        self._workloads, self._kind, self._invariants = workloads, kind, invariants
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        self._closed = False

        then = f"?resourceVersion={since}&resourceVersionMatch=Exact" if since else ""
        listed = workloads.cluster.request("GET", workloads.path(kind) + then)
        self.first: list[Json] = listed["items"]
        self._objects = {uid_of(found): found for found in self.first}
        server = workloads.cluster.sandbox.api()
        self._connection = HTTPSConnection(urlsplit(server.url).netloc, context=server.trust)
        path = f"{workloads.path(kind)}?watch=1&resourceVersion={version_of(listed)}"
        self._connection.request("GET", path, headers={"Authorization": f"Bearer {server.token}"})
        self._socket = self._connection.sock
        self._reply = self._connection.getresponse()
        assert self._reply.status == 200, self._reply.read()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def added(self) -> list[Json]:
        """Each new object, as it was created."""
        return [found for change, found in self.events if change == "ADDED"]

    def until(self, holds: Callable[[], object], timeout: float = 30) -> None:
        """Return at the first event after which `holds`. Unlike polling, this can catch a burst half way."""
        __tracebackhide__ = True
        with self._changed:
            assert self._changed.wait_for(lambda: self._failure or holds(), timeout), "no such event came"
        self.raise_failure()

    def catch_up(self) -> None:
        """Wait until the watch has seen the objects as they are now."""

        def is_current() -> bool:
            listed = {uid_of(found): found["metadata"] for found in self._workloads.all(self._kind)}
            with self._changed:
                seen = {uid: found["metadata"] for uid, found in self._objects.items()}
            return bool(self._failure) or seen == listed

        eventually(is_current)

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._connection.close()

    def _follow(self) -> None:
        try:
            for line in self._reply:
                with self._changed:
                    self._observe(json.loads(line))
                    self._changed.notify_all()
            raise HTTPException("the watch ended early")
        except Exception as error:
            with self._changed:
                self._failure = None if self._closed else error
                self._changed.notify_all()

    def _observe(self, event: Json) -> None:
        change, found = event["type"], event["object"]
        assert change != "ERROR", found
        self.events.append((change, found))
        self._objects[uid_of(found)] = found
        if change == "DELETED":
            del self._objects[uid_of(found)]
        for invariant in self._invariants:
            invariant(self._objects.values())
