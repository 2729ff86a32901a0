"""Creates a gang's pods, together with the PodGang that lists them.

Grove chooses the pods' names, so the PodGang can list them before they exist. A pod that is created after that
write, and that has nothing else to wait for, needs no scheduling gate and so no second write.
"""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from grove_api import kinds, labels
from grove_operator.backends.protocol import Backend
from grove_operator.model.actions import Action, Cause, Create, Plan
from grove_operator.model.records import Pod, PodClique
from grove_operator.model.times import timestamp
from grove_operator.plan.children import gates
from grove_operator.plan.children.converge import converge
from grove_operator.plan.children.pod_manifest import FreeIndex, pod_manifests, with_template
from grove_operator.plan.children.podgang import DesiredGang, list_pods, listed_pods
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import is_surge_pod
from grove_operator.plan.layout.pod_groups import keeps_surplus_gated
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import template_with_hash
from grove_operator.plan.layout.scheduler import awaited_level, uses_gang_scheduling
from grove_operator.plan.layout.units import CREATE_POD_ERROR
from grove_operator.runtime.json_types import Json


@dataclass(slots=True)
class DesiredPods:
    """The pods that one clique, or one anchor's share of it, will have after this plan."""

    clique: Clique
    live: PodClique
    kept: list[Pod]
    new: dict[str, FreeIndex] = field(default_factory=dict)
    """The pods to create, by name."""
    lists_new_pods: bool = False
    """The PodGang lists the new pods before they exist. It does not while it, or they, cannot be written."""

    @property
    def listed(self) -> list[str]:
        """The names that the PodGang should list."""
        kept = [pod.name for pod in self.kept if pod.gang == self.clique.gang]
        return [*kept, *self.new] if self.lists_new_pods else kept

    @property
    def beyond_minimum(self) -> set[str]:
        """The names of the pods that the clique can do without, which are those with the highest indices."""
        indices = {pod.name: pod.index for pod in self.kept} | {
            name: free.pod_index for name, free in self.new.items()
        }
        return set(sorted(indices, key=indices.__getitem__)[self.clique.needed :])

    @property
    def create_cause(self) -> Cause:
        return Cause(self.live, CREATE_POD_ERROR, "PodCreate")

    def divided(self, shares: list[Clique]) -> list["DesiredPods"]:
        """Splits the pods of a divided clique among the anchors' `shares`. The last share gets the surge pods."""
        by_gang = {
            share.gang: DesiredPods(share, self.live, [], lists_new_pods=self.lists_new_pods)
            for share in shares
        }
        for pod in self.kept:
            if pod.gang in by_gang:
                by_gang[pod.gang].kept.append(pod)
        parts, unassigned = list(by_gang.values()), list(self.new.items())
        for part in parts:
            missing = part.clique.size - sum(not is_surge_pod(self.clique, pod) for pod in part.kept)
            count = len(unassigned) if part is parts[-1] else max(0, missing)
            eligible = [
                each for each in unassigned if part is parts[-1] or each[1].pod_index < self.clique.size
            ]
            part.new = dict(eligible[:count])
            unassigned = [each for each in unassigned if each[0] not in part.new]
        return parts


class EarlyPlacement(NamedTuple):
    """The placement of a gang whose pods are created without a gate, although gang scheduling is on."""

    record: str
    """The placement record, for the annotation of the new PodGang."""
    nodes: Mapping[str, str]
    """By each new pod's name, the node on which it is counted until it is bound."""


def plan_gang_and_pods(
    plan: Plan,
    replica: Replica,
    desired: DesiredGang,
    cliques: list[DesiredPods],
    now: float,
    early: EarlyPlacement | None = None,
) -> None:
    """Converges a PodGang so that it lists the pods of `cliques`, then creates the new pods and lifts gates."""
    gang, _, pod_gang = desired
    cause = Cause(replica.pcs, "ERR_CREATE_OR_PATCH_PODGANG", "PodGangCreateOrUpdate")
    is_name_taken = gang.live is None and replica.cache.gangs.get(replica.pcs.namespace, gang.name)
    is_writable = not is_name_taken and not replica.state.is_failing(cause.scope(gang.name))
    for pods in () if is_writable else cliques:
        pods.lists_new_pods = False
    list_pods(pod_gang, replica.pcs.namespace, {pods.clique.name: pods.listed for pods in cliques})
    early = early if all(pods.lists_new_pods for pods in cliques) else None
    if early:
        pod_gang.annotations = {**pod_gang.annotations, labels.FIRST_PLACEMENT: early.record}
    after_write = _start_pods(plan, replica, desired, cliques, now, early.nodes if early else {})
    if write := converge(replica.snapshot, pod_gang, cause):
        # A new scaled gang may wait for its base gang to be scheduled. Its pods then need no gate.
        is_new = is_writable and gang.live is None and not any(pods.kept for pods in cliques)
        can_wait = is_new and replica.assignment.is_default
        can_wait = can_wait and bool(gates.awaited_anchor(replica, gang))
        # Only the creation of a gang is worth an event, because its list of pods changes with every pod.
        cause = cause._replace(reports_only_failure=bool(gang.live))
        plan.add(replace(write, then=tuple(after_write), cause=cause, can_wait=can_wait))


def _start_pods(
    plan: Plan,
    replica: Replica,
    desired: DesiredGang,
    cliques: list[DesiredPods],
    now: float,
    nodes: Mapping[str, str],
) -> list[Action]:
    """Creates pods and lifts gates. Returns the creates that must wait until the PodGang is written."""
    gang, backend, _ = desired
    starting = [pods for pods in cliques if pods.new or any(pod.has_our_gate for pod in pods.kept)]
    if not starting:
        return []
    may_schedule = not uses_gang_scheduling(replica, gang) and not gates.awaited_anchor(replica, gang)
    may_schedule = may_schedule and not awaited_level(replica, gang)
    has_gates = any(pod.has_our_gate for pods in starting for pod in pods.kept)
    listed = listed_pods(gang.live) if may_schedule and has_gates else {}
    after_write: list[Action] = []
    for pods in starting:
        old_pods = gates.predecessors(replica, pods.clique, now)
        plan.requeue_at(max((pod.grace_ends_at for pod in old_pods), default=None))
        gated = not nodes and (bool(old_pods) or not (may_schedule and pods.lists_new_pods))
        still_gated = (
            pods.beyond_minimum if keeps_surplus_gated(replica, gang, backend, pods.clique) else set()
        )
        for body in _manifests(replica, gang, backend, pods, gated=pods.new if gated else still_gated):
            if node := nodes.get(body["metadata"]["name"]):
                body["metadata"]["annotations"] |= {
                    labels.RESERVED_NODE: node,
                    labels.RELEASED_AT: timestamp(now),
                }
            create = Create(resource=kinds.POD, cause=pods.create_cause, body=body)
            (after_write if pods.lists_new_pods else plan.actions).append(create)
        liftable = () if old_pods else listed.get(pods.clique.name, ())
        plan.add(
            *(
                gates.lift_gate(pods.live, pod)
                for pod in pods.kept
                if pod.has_our_gate and pod.name in liftable and pod.name not in still_gated
            )
        )
    return after_write


def _manifests(
    replica: Replica, gang: Gang, backend: Backend, pods: DesiredPods, *, gated: Container[str]
) -> Iterator[Json]:
    """Yields the manifests of the new pods, each of its own revision, or of the PodClique's if that is lost.

    Those whose names are in `gated` get our scheduling gate.
    """
    alike: dict[tuple[str, bool], dict[str, FreeIndex]] = {}
    for name, free in pods.new.items():
        alike.setdefault((free.template_hash, name in gated), {})[name] = free
    for (template_hash, is_gated), new in alike.items():
        source = source_of(replica, pods, template_hash)
        yield from pod_manifests(replica, gang, backend, pods.clique, source, new, gated=is_gated)


def source_of(replica: Replica, pods: DesiredPods, template_hash: str) -> PodClique:
    """Returns the PodClique as it is for a new pod that keeps this revision."""
    earlier = template_with_hash(replica, pods.clique.template, template_hash) if template_hash else None
    return with_template(replica, pods.live, earlier, template_hash) if earlier else pods.live


def first_manifest(replica: Replica, desired: DesiredGang, pods: DesiredPods) -> Json:
    """Returns the manifest of the first new pod, for a dry run."""
    first = replace(pods, new=dict(islice(pods.new.items(), 1)))
    return next(_manifests(replica, desired.gang, desired.backend, first, gated=first.new))
