"""The eviction API and the disruption controller, as far as an integer `minAvailable` goes."""

from functools import partial

from grove_api import kinds
from grove_operator.model.times import parse_time
from grove_operator.runtime.errors import ApiError, Conflict
from simulation.world import label, name, ready, stamp, uid

_BOOKING_EXPIRES = 120


def selects(budget, pod):
    selector = budget["spec"]["selector"]
    return selector["matchLabels"].items() <= pod["metadata"].get("labels", {}).items() and all(
        label(pod, term["key"]) in term.get("values", [None]) for term in selector.get("matchExpressions", ())
    )


def chores(world):
    for budget in world.objects.get(kinds.PDB, {}).values():
        healthy = {name(pod) for pod in world.all(kinds.POD) if selects(budget, pod) and ready(pod)}
        status = budget.get("status", {})
        booked = status.get("disruptedPods", {})
        ended = {
            key
            for key, then in booked.items()
            if key not in healthy or then <= stamp(world.now - _BOOKING_EXPIRES)
        }
        for key in booked.keys() - ended:
            world.wake_at(parse_time(booked[key]) + _BOOKING_EXPIRES)
        count = len(healthy - (booked.keys() - ended))
        new = {
            "observedGeneration": budget["metadata"]["generation"],
            "currentHealthy": count,
            "disruptionsAllowed": max(0, count - budget["spec"]["minAvailable"]),
        }
        if ended or not new.items() <= status.items():
            body = {"status": new | {"disruptedPods": dict.fromkeys(sorted(ended))}}
            yield partial(world.patch, kinds.PDB, name(budget), body)


def evict(world, pod):
    """Whether it was let go."""
    for budget in world.all(kinds.PDB):
        if ready(pod) and selects(budget, pod):
            status = budget.get("status", {})
            if (
                status.get("observedGeneration") != budget["metadata"]["generation"]
                or not status["disruptionsAllowed"]
            ):
                return False
            booking = {
                "disruptionsAllowed": status["disruptionsAllowed"] - 1,
                "disruptedPods": {name(pod): stamp(world.now)},
            }
            world.patch(kinds.PDB, name(budget), {"status": booking})
            if world.fails_next_eviction:
                world.fails_next_eviction = False
                return False
    target = {"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}
    if "containerStatuses" in pod.get("status", ()):
        world.patch(kinds.POD, name(pod), {"status": {"conditions": [*pod["status"]["conditions"], target]}})
    world.delete(kinds.POD, name(pod))
    return True


def evict_for_operator(world, resource, key, expected_uid):
    if uid(pod := world.get(resource, key)) != expected_uid:
        raise Conflict(409, "Conflict", f"{key} has changed")
    if not evict(world, pod):
        raise ApiError(
            429, "TooManyRequests", "Cannot evict pod as it would violate the pod's disruption budget."
        )
