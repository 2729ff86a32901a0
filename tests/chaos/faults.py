"""Each strikes a running set, with work for the operator meanwhile, and ends the fault before it returns."""

import signal
import time
from contextlib import suppress

from chaos.operators import leader
from chaos.trial import PATIENCE
from harness.cluster import Refused
from harness.waiting import eventually
from harness.workloads import Workloads, clique, condition, name_of, pod_clique_set

RESTORED = ("sa", "pod", "revision", "svc", "role", "rolebinding", "pclq", "pcsg", "pcs", "pg")
_IDLE_SECONDS = 2


def _during(trial, fault, strikes):
    """Lasts until it has struck so often, or the operator has got through regardless."""
    proxy = trial.proxy
    proxy.fault, proxy.injected = fault, 0
    try:
        if fault == "expired":
            proxy.drop_watches()
        trial.work()
        with suppress(AssertionError):
            # An operator that was killed just before sends nothing until it has the Lease again.
            eventually(lambda: proxy.injected, timeout=PATIENCE)
            eventually(lambda: proxy.injected >= strikes, timeout=10)
        assert proxy.injected, f"{fault} never struck"
    finally:
        proxy.fault = None


def dropped_watches(trial):
    for _ in range(2):
        trial.work()
        trial.proxy.drop_watches()


def stalled_watches(trial):
    _during(trial, "stalled", 100)


def expired_watches(trial):
    _during(trial, "expired", 12)


def throttling(trial):
    _during(trial, "throttled", 8)


def server_errors(trial):
    _during(trial, "errors", 8)


def lost_replies(trial):
    _during(trial, "lost replies", 8)


def _restart(trial, component):
    trial.work()
    trial.cluster.stop(component)
    trial.cluster.start(component)
    sets = trial.user.path("pcs")
    eventually(
        lambda: trial.cluster.sandbox.ready("apiserver") and trial.cluster.request("GET", sets),
        timeout=PATIENCE,
    )


def api_server_restart(trial):
    _restart(trial, "apiserver")


def etcd_restart(trial):
    _restart(trial, "etcd")


def kill(trial):
    calls = len(trial.proxy.calls) + trial.random.randint(1, 6)
    trial.work()
    eventually(lambda: len(trial.proxy.calls) >= calls)
    trial.operator.stop()
    trial.operator.start()


def frozen_leader(trial):
    frozen, before = trial.operator, leader(trial.cluster)
    trial.standby.start()
    frozen.send(signal.SIGSTOP)
    # A process that is frozen between its check of the Lease and the socket sends that write when it wakes.
    was_idle = not any(each.at > time.monotonic() - _IDLE_SECONDS for each in trial.proxy.calls)
    try:
        trial.work()
        eventually(lambda: leader(trial.cluster) != before, timeout=PATIENCE)
        # Requests that were on their way when it froze have long arrived.
        since = time.monotonic()
        trial.operator, trial.standby = trial.standby, frozen
        trial.work()
    finally:
        frozen.send(signal.SIGCONT)
    trial.check()
    writes = [c for c in trial.proxy.calls if c.caller == frozen.name and c.at > since and c.method != "GET"]
    assert not (writes and was_idle), f"the deposed leader wrote: {writes}"
    assert frozen.is_running()
    frozen.stop()


def expired_token(trial):
    trial.proxy.injected = 0
    trial.operator.renew_token()
    trial.work()
    eventually(lambda: trial.proxy.injected)


def namespace_deleted(trial):
    cluster = trial.cluster
    with cluster.namespace() as name:
        doomed = Workloads(cluster, name)
        doomed.create("pcs", pod_clique_set(clique("a", 3), replicas=20))
        eventually(lambda: doomed.all("pod"))
        cluster.request("DELETE", f"/api/v1/namespaces/{name}")
        trial.work()
        eventually(
            lambda: name not in map(name_of, cluster.request("GET", "/api/v1/namespaces")["items"]),
            timeout=PATIENCE,
        )


def recreated_set(trial):
    trial.work()
    trial.kept.clear()
    trial.user.delete("pcs", "app")
    eventually(lambda: trial.user.create("pcs", trial.manifest()), timeout=PATIENCE)


def orphaned_and_reapplied(trial):
    user = trial.user
    stored = user.get("pcs", "app")
    user.delete("pcs", "app", propagationPolicy="Orphan")
    eventually(lambda: user.create("pcs", backed_up(stored)), timeout=PATIENCE)
    trial.converged()
    trial.work()


def restored_from_backup(trial):
    """As backup tools do it: new UIDs, no owners, no status, and pods before the custom resources."""
    user = trial.user
    backup = [*trial.children(), ("pcs", user.get("pcs", "app"))]
    trial.end()
    trial.kept.clear()
    for kind, found in sorted(
        (each for each in backup if each[0] in RESTORED), key=lambda e: RESTORED.index(e[0])
    ):
        manifest = backed_up(found)
        if kind == "pod":
            del manifest["spec"]["nodeName"]
        try:
            created = user.create(kind, manifest)
        except Refused as error:
            if error.status != 409:  # The operator has been quicker.
                raise
        else:
            trial.kept |= {created["metadata"]["uid"]} if kind == "pod" else set()
    trial.converged()
    trial.work()


def unreadable_set(trial):
    """The schema lets it through, so it can have been stored without admission."""
    cluster, user = trial.cluster, trial.user
    manifest = pod_clique_set(clique("a"), name="unreadable", terminationDelay="soon")
    manifest["metadata"]["labels"] = {"unreadable": "true"}
    root = "/apis/admissionregistration.k8s.io/v1"
    collections = (f"{root}/mutatingwebhookconfigurations", f"{root}/validatingwebhookconfigurations")
    stored = [(path, found) for path in collections for found in cluster.request("GET", path)["items"]]

    def select(selector):
        for path, found in stored:
            hooks = [{"name": hook["name"], "objectSelector": selector} for hook in found["webhooks"]]
            patch = "application/strategic-merge-patch+json"
            cluster.request("PATCH", f"{path}/{name_of(found)}", {"webhooks": hooks}, patch)

    select({"matchExpressions": [{"key": "unreadable", "operator": "DoesNotExist"}]})
    try:
        eventually(lambda: user.create("pcs", manifest))
        trial.work()
        eventually(
            lambda: condition(user.get("pcs", "unreadable"), "Available").get("reason") == "InvalidSpec"
        )
    finally:
        select(None)
    user.delete("pcs", "unreadable")
    user.gone("pcs", "unreadable")


def backed_up(found):
    metadata = {
        key: value for key, value in found["metadata"].items() if key in ("name", "labels", "annotations")
    }
    return {key: value for key, value in found.items() if key != "status"} | {"metadata": metadata}


FAULTS = (
    *(dropped_watches, stalled_watches, expired_watches, throttling, server_errors, lost_replies),
    *(api_server_restart, etcd_restart, kill, frozen_leader, expired_token),
    *(namespace_deleted, recreated_set, orphaned_and_reapplied, restored_from_backup, unreadable_set),
)
