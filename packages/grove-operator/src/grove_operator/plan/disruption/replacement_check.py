"""The gate's check that pods could be replaced, which it makes before it deletes them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from msgspec import structs

from grove_api import kinds, names
from grove_operator.model.actions import Action, Blocked, Cause, DryRun, Patch, Plan
from grove_operator.model.quotas import Amounts, times, usage_of
from grove_operator.model.records import Object, Pod, PodClique
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods, is_serving
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.runtime.json_types import Json

NO_REPLACEMENT = "ERR_REPLACEMENT_IMPOSSIBLE"


class Replacement(NamedTuple):
    """What is known about the pods that would replace those of one clique."""

    obstacle: str | None
    """Why they cannot be created or cannot start. Empty if nothing stops them, and None until that is known."""
    pod: Json
    """The manifest of one of them."""


_NONE = Replacement("", {})
"""A member that its group has dropped is not replaced."""


class ReplacementOf(Protocol):
    def __call__(self, clique: Clique, *, is_recreated: bool, keeps_revision: bool) -> Replacement:
        """`is_recreated` says that the PodClique is deleted along with its pods."""


@dataclass(slots=True)
class _Change:
    """The pods of one clique of the template that are deleted, and those that are created in their place."""

    replacement: Replacement
    deleted: list[Pod] = field(default_factory=list)
    created: int = 0


class ReplacementCheck:
    def __init__(self, plan: Plan, replica: Replica, replacement_of: ReplacementOf, now: float) -> None:
        self._plan, self._replica, self._replacement_of, self._now = plan, replica, replacement_of, now

    def if_replaceable(
        self,
        subject: Object,
        leaving: Sequence[tuple[Clique, Sequence[Pod] | None]],
        actions: list[Action],
        *,
        keeps_revision: bool = False,
    ) -> list[Action]:
        """Returns `actions` behind a dry run of each kind of new pod, or nothing if the new pods are impossible.

        `leaving` has each clique with the pods that go, or with None if the whole PodClique goes. What is in the
        way shows in the status of `subject`.
        """
        if not actions:
            return []
        is_termination = keeps_revision and subject.resource is kinds.SET
        changes = self._changes(leaving, keeps_revision=keeps_revision, is_termination=is_termination)
        cause = Cause(subject, NO_REPLACEMENT)
        freed = tuple((each.deleted[0], len(each.deleted)) for each in changes.values() if each.deleted)
        # A Coherent step was checked as a whole before it was recorded. From then on its own parts reserve quota,
        # and to stop it halfway would leave a role down.
        is_in_step = (
            self._replica.pcs.is_coherent and not keeps_revision and subject.resource is not kinds.SET
        )
        yields_quota = not is_in_step and any(self._serves(clique, pods) for clique, pods in leaving)
        lost = self._lost_quota(clique for clique, pods in leaving if pods is None)
        changes, trials = (
            {name: change for name, change in changes.items() if change.replacement != _NONE},
            [],
        )
        for name, change in changes.items():
            obstacle, pod = change.replacement
            if obstacle:
                description = f"no pod of {name} is deleted, because it could not be replaced: {obstacle}"
                self._plan.add(Blocked(resource=kinds.POD, cause=cause, name=name, description=description))
            if obstacle != "":
                return []
            others = tuple(
                (each.replacement.pod, each.created) for each in changes.values() if each is not change
            )
            trials.append(
                DryRun(
                    resource=kinds.POD,
                    cause=cause,
                    body=pod,
                    count=change.created,
                    freed=freed,
                    others=others,
                    keeps_revision=keeps_revision,
                    at=self._now,
                    yields_quota=yields_quota,
                    lost=lost,
                )
            )
        # A dry run that is failing is repeated by itself, so that nothing else waits for what is behind it.
        if failing := [trial for trial in trials if self._replica.state.is_failing(trial.scope)]:
            self._plan.add(*failing)
            return []
        for trial in trials:
            actions = [replace(trial, then=tuple(actions))]
        return actions

    def record_if_creatable(self, clique: Clique, live: PodClique, record: Patch) -> bool:
        """Plans `record` behind a dry run of the clique's newest pod. Returns False if such a pod is known to fail."""
        obstacle, pod = self._replacement_of(clique, is_recreated=False, keeps_revision=False)
        trial = DryRun(resource=kinds.POD, cause=Cause(live, NO_REPLACEMENT), body=pod, count=1, freed=())
        if self._replica.state.is_failing(trial.scope):
            self._plan.add(trial)
            return False
        if obstacle == "":
            # A full quota proves nothing here, because it may still count the pod that the update has deleted.
            self._plan.add(replace(trial, count=0, then=(record,)))
        return not obstacle

    def _changes(
        self,
        leaving: Iterable[tuple[Clique, Sequence[Pod] | None]],
        *,
        keeps_revision: bool,
        is_termination: bool,
    ) -> dict[str, _Change]:
        changes: dict[str, _Change] = {}
        for clique, pods in leaving:
            if not (clique.live and clique.size):
                continue
            name = clique.template.name
            if clique.group and clique.has_old_members and not keeps_revision:
                self._change_members(changes, clique, clique.live, clique.group)
                continue
            if name not in changes:
                changes[name] = _Change(
                    self._replacement_of(clique, is_recreated=pods is None, keeps_revision=keeps_revision)
                )
            changes[name].deleted += active_pods(self._replica, clique) if pods is None else pods
            # A scaled gang that is down loses nothing if it has to wait for quota, and must not hold up the base gang.
            if is_termination and clique.is_scaled and not self._is_serving(clique):
                continue
            changes[name].created += (
                _size_after(clique, keeps_revision=keeps_revision) if pods is None else len(pods)
            )
        return changes

    def _change_members(
        self, changes: dict[str, _Change], member: Clique, live: PodClique, group: Group
    ) -> None:
        """Notes one member of a replica that comes back with other members. The first stands in for all of those."""
        replica, index = self._replica, member.group_replica
        is_first = member.name == next(
            each.name for each in replica.members(group, index) if each.live and each.size
        )
        for template in group.template.cliques if is_first else ():
            if template.name not in changes:
                name = names.member_clique(group.name, index, template.name)
                new = replace(member, name=name, template=template, live=structs.replace(live, name=name))
                changes[template.name] = _Change(
                    self._replacement_of(new, is_recreated=True, keeps_revision=False)
                )
            changes[template.name].created += template.replicas
        key = member.template.name
        changes.setdefault(key, _Change(_NONE)).deleted += active_pods(replica, member)

    def _lost_quota(self, cliques: Iterable[Clique]) -> Amounts:
        """Returns the quota for the pods that these cliques lack."""
        replica, lost = self._replica, Amounts()
        quotas = replica.cache.quotas_in(replica.pcs.namespace)
        for clique in cliques if quotas else ():
            if clique.live and (count := clique.size - len(active_pods(replica, clique))) > 0:
                lost += times(usage_of(clique.live.spec.get("podSpec") or {}, quotas), count)
        return lost

    def _serves(self, clique: Clique, pods: Sequence[Pod] | None) -> bool:
        """Says whether any of these pods serves, or with None, any pod of the clique."""
        if clique.group:
            return self._is_serving(clique)
        return any(pod.ready for pod in (active_pods(self._replica, clique) if pods is None else pods))

    def _is_serving(self, member: Clique) -> bool:
        replica = self._replica
        return member.group is not None and is_serving(
            replica, replica.members(member.group, member.group_replica)
        )


def batches_under_quota(replica: Replica, members: Mapping[int, Sequence[Clique]]) -> list[list[int]]:
    """Returns the indices of these failed group replicas as batches to try in turn, until one can be recreated.

    A replica that has all its pods frees the quota that it needs. One that lacks pods needs more, so if the whole
    batch is refused, the complete replicas go by themselves. One that lacks pods and serves waits until it has them
    back, since quota that is free now may be owed to others.
    """
    if not replica.cache.quotas_in(replica.pcs.namespace):
        return [[*members]]
    complete, lacking = [], []
    for index, cliques in members.items():
        if all(len(active_pods(replica, clique)) >= clique.size for clique in cliques):
            complete.append(index)
        elif not is_serving(replica, cliques):
            lacking.append(index)
    # A dry run is named after the first replica of its batch, so the two batches fail apart.
    return [lacking + complete, complete] if lacking else [complete]


def _size_after(clique: Clique, *, keeps_revision: bool) -> int:
    """Returns how many pods a PodClique has once it is recreated. An update gives a member the template's size."""
    applied = applied_size(clique.live) if clique.live and clique.group and not keeps_revision else None
    return clique.size if applied in (None, clique.template.replicas) else clique.template.replicas
