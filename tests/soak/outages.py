"""Events that bring the faults of `make chaos` into the day, one at a time."""

import threading
import time

from chaos import faults
from harness.workloads import Workloads, name_of
from soak import edits, failures
from soak.judge.objects import label

NAMESPACE = "others"
_CATCHING_UP = {faults.api_server_restart: 15, faults.etcd_restart: 15, faults.kill: 22}
"""How long the operator and Kubernetes' controllers may take to work again. A successor waits out the Lease."""
_CATCHING_UP_OTHERWISE = 5
_NO_OUTAGE = (faults.namespace_deleted, faults.unreadable_set)


class Outages:
    """Stands in for the trial that a fault of `make chaos` expects."""

    def __init__(self, day, proxy, operators):
        self.cluster, self.proxy, (self.operator, self.standby) = day.cluster, proxy, operators
        self.user, self.random = Workloads(day.cluster, NAMESPACE), None
        self._day, self._turn = day, threading.Lock()

    def work(self):
        failures.lost_pod(self._day, self.random)
        edits.update(self._day, self.random)

    def check(self):
        """The judge checks the day as a whole. This only gives a deposed leader time to do harm."""
        self._day.wait(3)

    def event(self, fault):
        """Returns the event that strikes with this fault."""

        def strike(day, random):
            with self._turn:
                if day.is_over.is_set():
                    return
                self.random, since = random, time.time()
                if fault in _OF_ONE_SET:
                    _OF_ONE_SET[fault](day, random.choice(sorted(day.manifests)))
                    return
                fault(self)
                if fault not in _NO_OUTAGE:
                    until = time.time() + _CATCHING_UP.get(fault, _CATCHING_UP_OTHERWISE)
                    day.recorder.note("outage", since=since, at=until)

        strike.__name__ = fault.__name__
        return strike


def _create_set(day, key, manifest):
    day.until(
        lambda: day.request("POST", day.path(key).rpartition("/")[0], manifest, allowed=(409,)) or False
    )


def _delete_set(day, key):
    def is_gone():
        return not any(
            key == f"{found['metadata'].get('namespace')}/{label(found, 'app.kubernetes.io/part-of')}"
            for found in day.recorder.all("PodClique", "PodCliqueScalingGroup")
        )

    day.request("DELETE", day.path(key), allowed=(404,))
    day.until(lambda: is_gone() and day.request("GET", day.path(key), allowed=(404,)) is None)


def _recreated(day, key):
    with day.noting("set deleted", set=key):
        _delete_set(day, key)
    _create_set(day, key, day.manifests[key])


def _orphaned(day, key):
    stored = day.request("DELETE", day.path(key), {"propagationPolicy": "Orphan"})
    _create_set(day, key, faults.backed_up(stored))


def _restored(day, key):
    namespace, name = key.split("/")
    user = Workloads(day.cluster, namespace)
    backup = [
        (kind, found)
        for kind in faults.RESTORED
        for found in user.all(kind)
        if name in (label(found, "app.kubernetes.io/part-of"), kind == "pcs" and name_of(found))
        and "deletionTimestamp" not in found["metadata"]
    ]
    with day.noting("set deleted", set=key):
        _delete_set(day, key)
        day.until(lambda: not user.all("pod", f"app.kubernetes.io/part-of={name}") or day.is_over.is_set())
        for kind, found in backup:
            manifest = faults.backed_up(found)
            if kind == "pod":
                manifest["spec"].pop("nodeName", None)
            # The operator may have been quicker, and the quota may have been used meanwhile.
            day.request("POST", user.path(kind), manifest, allowed=(403, 409))


_OF_ONE_SET = {
    faults.recreated_set: _recreated,
    faults.orphaned_and_reapplied: _orphaned,
    faults.restored_from_backup: _restored,
}
"""These faults are written for the one set of a trial. Here they strike any of the day's sets."""
