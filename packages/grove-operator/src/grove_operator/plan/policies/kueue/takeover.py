"""Takes over the pods and Workloads that the Go operator, or an earlier set of the same name, has left."""

from collections.abc import Sequence

from grove_api import kinds, labels
from grove_operator.backends import kueue
from grove_operator.backends.quota import QuotaBackend
from grove_operator.model.actions import Cause, Patch, Plan
from grove_operator.model.cache import CLIQUE
from grove_operator.model.records import Object, Pod, Workload
from grove_operator.plan.children.workload import cause_of, ownership, quota_digest
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.workloads import any_pod_sets_of


def plan_takeover(plan: Plan, replica: Replica, quota: QuotaBackend, gangs: Sequence[Gang]) -> bool:
    """Takes over the pods and Workloads that the Go operator or an earlier set has left. Returns whether any is left.

    The pods come first, because Kueue would delete all that it manages on seeing a replacement beside them.
    """
    cliques = {clique.name: (gang, clique) for gang in gangs for clique in gang.cliques}
    managed = [
        pod
        for name in cliques
        for pod in replica.cache.pods.find(CLIQUE, (replica.pcs.namespace, name))
        if pod.queueing and pod.queueing.is_managed
    ]
    found = (each.workload for name in cliques for each in any_pod_sets_of(replica, name))
    ownerless = {each.name: each for each in found if each.owner_kind in ("", kinds.GANG.kind)}
    if managed:
        plan.add(*(_unmanage(replica.pcs, pod) for pod in managed))
    else:
        plan.add(*(_adopt(replica, quota, workload, cliques) for workload in ownerless.values()))
    return bool(managed or ownerless)


def _unmanage(subject: Object, pod: Pod) -> Patch:
    metadata = {"labels": {kueue.MANAGED: None}, "$deleteFromPrimitiveList/finalizers": [kueue.MANAGED]}
    cause = Cause(subject, "ERR_ADOPT")
    return Patch(resource=kinds.POD, cause=cause, record=pod, body={"metadata": metadata}, strategic=True)


def _adopt(
    replica: Replica, quota: QuotaBackend, workload: Workload, cliques: dict[str, tuple[Gang, Clique]]
) -> Patch:
    def digest_of(name: str) -> str:
        gang, clique = cliques.get(name, (None, None))
        return quota_digest(replica, gang, clique, clique.live) if gang and clique and clique.live else ""

    digests = ",".join(
        f"{each.digest or digest_of(each.clique)}/{each.clique}" for each in workload.pod_sets.values()
    )
    metadata = ownership(replica) | {"annotations": {labels.POD_SET_DIGESTS: digests}, "finalizers": None}
    return Patch(
        resource=quota.workloads,
        cause=cause_of(replica),
        record=workload,
        body={"metadata": metadata},
        require_version=True,
        rereads_subject=True,
    )
