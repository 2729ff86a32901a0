"""ResourceQuotas: the API server's admission of pods, and the controller that counts what is used."""

from functools import partial

from grove_api import kinds
from grove_operator.model import watched
from grove_operator.runtime.errors import ApiError
from simulation.nodes import GPU, gpus_of
from simulation.world import GRACE, finished, name, stamp

GPUS = f"requests.{GPU}"
QUOTA_NAME = "team"


def set_quota(world, *, pods=None, gpus=None):
    """Creates or changes the namespace's quota, and removes it if no limit is given."""
    hard = {key: str(limit) for key, limit in (("pods", pods), (GPUS, gpus)) if limit is not None}
    if QUOTA_NAME not in world.objects[kinds.QUOTA]:
        if hard:
            status = {"hard": hard, "used": _used(world, hard)}
            world.create(
                kinds.QUOTA, {"metadata": {"name": QUOTA_NAME}, "spec": {"hard": hard}, "status": status}
            )
    elif hard:
        unset = dict.fromkeys(("pods", GPUS))
        status = {"hard": unset | hard, "used": unset | _used(world, hard)}
        world.patch(kinds.QUOTA, QUOTA_NAME, {"spec": {"hard": unset | hard}, "status": status})
    else:
        world.remove(kinds.QUOTA, QUOTA_NAME)
    if admit not in world.admission_plugins:
        world.admission_plugins.append(admit)


def admit(world, pod, *, is_dry_run):
    """Refuses a pod that exceeds the stored `status.used`, which may be stale, and otherwise adds the pod to it."""
    for quota in world.all(kinds.QUOTA):
        hard, used = ({key: int(n) for key, n in quota["status"][side].items()} for side in ("hard", "used"))
        requested = {key: _usage(pod, key) for key in sorted(hard) if _usage(pod, key)}
        if exceeded := [key for key, amount in requested.items() if used[key] + amount > hard[key]]:
            figures = ", ".join(
                f"{title}: " + ",".join(f"{key}={amounts[key]}" for key in exceeded)
                for title, amounts in (("requested", requested), ("used", used), ("limited", hard))
            )
            raise ApiError(
                403, "Forbidden", f'pods "{name(pod)}" is forbidden: exceeded quota: {name(quota)}, {figures}'
            )
        if not is_dry_run:
            charged = {key: str(used[key] + amount) for key, amount in requested.items()}
            world.patch(kinds.QUOTA, name(quota), {"status": {"used": charged}})


def chores(world):
    for quota in world.objects.get(kinds.QUOTA, {}).values():
        if (used := _used(world, quota["status"]["hard"])) != quota["status"]["used"]:
            yield partial(world.patch, kinds.QUOTA, name(quota), {"status": {"used": used}})


def _usage(pod, key):
    return 1 if key == "pods" else gpus_of(pod)


def _used(world, keys):
    """Gated and terminating pods count. One that is stuck does until a grace period after its deletionTimestamp."""
    overdue = stamp(world.now - GRACE)
    counted = [
        pod
        for pod in world.all(kinds.POD) + world.all(watched.OTHER_POD)
        if not finished(pod) and pod["metadata"].get("deletionTimestamp", "never") > overdue
    ]
    return {key: str(sum(_usage(pod, key) for pod in counted)) for key in keys}
