"""Events in which pods and nodes fail, come and go. Each takes the day and a source of randomness of its own."""

import time
from datetime import UTC, datetime

from grovectl.sandbox import nodes
from harness.cluster import Refused
from harness.workloads import is_active, name_of, uid_of
from soak.day import pod_path
from soak.judge.objects import GPU
from soak.tenants import GPUS_PER_NODE


def _some_pods(day, random, most=1):
    pods = day.running_pods()
    return random.sample(pods, min(len(pods), random.randint(1, most)))


def _affect(day, affected, pods, seconds):
    affected.update(map(uid_of, pods))
    day.wait(seconds)
    affected.difference_update(map(uid_of, pods))


def lost_pod(day, random):
    for pod in _some_pods(day, random, 2):
        day.delete_pod(pod)


def readiness_blip(day, random):
    _affect(day, day.engines.unready, _some_pods(day, random, 12), random.uniform(0.5, 6))


def crash(day, random):
    _affect(day, day.engines.crashing, _some_pods(day, random, 2), 1)


def crash_loop(day, random):
    """It lasts longer than any `terminationDelay`."""
    _affect(day, day.engines.crashing, _some_pods(day, random), 70)


def _cordon(day, name, *, is_cordoned):
    day.request("PATCH", f"{nodes.PATH}/{name}", {"spec": {"unschedulable": is_cordoned}})


def _evict(day, pod):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
    since = time.time()
    try:
        day.cluster.request("POST", f"{pod_path(pod)}/eviction", eviction)
    except Refused as error:
        if 400 <= error.status < 500:  # After any other error, the pod may have been evicted all the same.
            return
    day.recorder.note("evicted", uid=uid_of(pod), since=since)


def drain(day, random):
    """Evicts the node's pods as `kubectl drain` does, until they are gone or its timeout ends."""
    with day.one_node(random) as name:
        _cordon(day, name, is_cordoned=True)
        deadline = time.monotonic() + 40
        while time.monotonic() < deadline and not day.is_over.is_set():
            if not (pods := [pod for pod in day.recorder.all("Pod") if pod["spec"].get("nodeName") == name]):
                break
            for pod in filter(is_active, pods):
                _evict(day, pod)
            day.wait(1)
        day.wait(random.uniform(2, 10))
        _cordon(day, name, is_cordoned=False)


def _report(day, name, *, failed):
    status = {"conditions": [nodes.ready_condition(datetime.now(UTC), failed=failed)]}
    day.request("PATCH", f"{nodes.PATH}/{name}/status", {"status": status})


def dead_node(day, random):
    """The node comes back, before or after its pods are evicted, or another one replaces it."""
    with day.one_node(random) as name:
        _report(day, name, failed=True)
        day.wait(seconds := random.choice((3, 20, 45)))
        if seconds > 3 and not day.is_over.is_set() and random.random() < 0.4:
            for pod in day.recorder.all("Pod"):
                if pod["spec"].get("nodeName") == name:
                    day.recorder.note("deleted", uid=uid_of(pod))
            day.request("DELETE", f"{nodes.PATH}/{name}", allowed=(404,))
            add_node(day)
        else:
            _report(day, name, failed=False)


def rejecting_node(day, random):
    """The node's GPUs turn unhealthy, and one of its pods is lost, so that a replacement may try it."""
    with day.one_node(random) as name, day.noting("rejecting", node=name):
        day.engines.rejecting.add(name)
        for pod in [pod for pod in day.running_pods() if pod["spec"]["nodeName"] == name][:1]:
            day.delete_pod(pod)
        day.wait(random.uniform(10, 25))
        day.engines.rejecting.discard(name)


def add_node(day):
    name = f"node-new-{next(day.numbers)}"
    capacity = {"cpu": "128", "memory": "2Ti", "pods": "250", GPU: str(GPUS_PER_NODE)}
    status = {"capacity": capacity, "conditions": [nodes.ready_condition(datetime.now(UTC), failed=False)]}
    node = {"metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}}, "status": status}
    day.request("POST", nodes.PATH, node, allowed=(409,))


def new_node(day, _):
    add_node(day)


EVENTS = (lost_pod, readiness_blip, crash, crash_loop, drain, dead_node, rejecting_node, new_node)
