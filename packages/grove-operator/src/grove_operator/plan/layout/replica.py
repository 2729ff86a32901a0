"""One replica of a set: its groups and cliques, with their names, sizes and gangs."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any, TypeVar, cast

from grove_api import labels, names
from grove_operator.model.records import PodClique, PodCliqueSet, PodGang
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import Recreation
from grove_operator.model.template import CliqueTemplate, Template
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.gang_assignment import (
    BASE_ENTRY,
    EntryId,
    GangAssignment,
    GangId,
    default_gang,
)
from grove_operator.plan.layout.limits import Limiter
from grove_operator.plan.layout.roles import is_of_recreations, members_of, roles_of

_T = TypeVar("_T")


class Replica:
    """Lays out a set replica for the length of one plan.

    Creating this costs the size of the template, and cliques are laid out only on demand. So a plan for one scaled
    gang does not pay for the thousands beside it.
    """

    def __init__(self, snapshot: Snapshot, pcs: PodCliqueSet, template: Template, index: int) -> None:
        self.snapshot, self.cache, self.state = snapshot, snapshot.cache, snapshot.state
        self.pcs, self.template, self.index = pcs, template, index
        self.recreation = self.cache.recreation(pcs, index)
        """Set while gang termination recreates the whole replica."""
        self.limiter = Limiter(snapshot, pcs, template)
        self._memo: dict[Hashable, Any] = {}
        self.roles = roles_of(snapshot, pcs, template, index)
        self.groups: dict[str, Group] = {}
        """By their names in the template."""
        for key, group in self.roles.groups.items():
            name = names.group(pcs.name, index, key)
            live = self.cache.groups.child(pcs, name)
            self.groups[key] = Group(name, group, live, *self.limiter.of_group(group, live))
        self.assignment = GangAssignment(self.cache, pcs, self.groups, index)
        self.base_name = self.assignment.base_name

    def standalones(self) -> list[Clique]:
        """Returns the cliques that are in no group. Most steps of a plan ask for them, so the list is shared."""
        return self.memoized("standalones", self._standalones)

    def members(self, group: Group, index: int) -> list[Clique]:
        """Returns the cliques of one group replica."""
        cliques, offset, templates = [], 0, members_of(self, group, index)
        for template in templates:
            clique = self._clique(
                names.member_clique(group.name, index, template.name), template, group, index
            )
            clique.offset, offset = offset, offset + clique.unsuspended_size
            clique.has_old_members = templates is not group.template.cliques
            cliques.append(clique)
        gang = self.assignment.of_group_replica(group.template, index, self._in_their_gangs(group, cliques))
        name = self.assignment.name_of(gang)
        for clique in cliques:
            clique.entry, clique.gang = gang.entry, name
        return cliques

    def components(self) -> list[Component]:
        """Returns the standalone cliques and the groups."""
        return [*self.standalones(), *self.groups.values()]

    def cliques(self) -> Iterator[Clique]:
        """Yields every clique but those of surge replicas."""
        yield from self.standalones()
        for group in self.groups.values():
            for index in group.indices:
                yield from self.members(group, index)

    def entry_of(self, group: Group, index: int) -> EntryId:
        """Returns the entry of the gang that a group replica is in."""
        # With the default names no label has to be read, which matters when thousands are checked.
        return (
            default_gang(group.template, index).entry
            if self.assignment.goes_by_index(group.template)
            else self.members(group, index)[0].entry
        )

    def live_gang(self, name: str) -> PodGang | None:
        """Returns the set's PodGang of that name, unless it is missing or terminating."""
        return self.cache.gangs.child(self.pcs, name)

    def memoized(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """Returns `compute()`, which runs only once for each key during this plan."""
        if key not in self._memo:
            self._memo[key] = compute()
        return cast(_T, self._memo[key])

    def _in_their_gangs(self, group: Group, members: list[Clique]) -> Iterator[PodClique]:
        """Yields the PodCliques that keep a group replica in its gang.

        A suspended replica without pods has nothing to keep, so it starts again in the gang that it is intended for.
        So does one without a scheduled pod, once the group's `minAvailable` has changed.
        """
        lives = [member.live for member in members if member.live]
        pods = (pod for live in lives for pod in self.cache.pods_of(live) if pod.active)
        if not self.assignment.is_default:
            yield from lives
        elif group.template.name in self.assignment.offsets:
            yield from lives if any(pod.scheduled for pod in pods) else ()
        elif not self.pcs.is_suspended or any(pods):
            yield from lives

    def _standalones(self) -> list[Clique]:
        cliques = []
        for template in self.roles.standalones:
            clique = self._clique(names.standalone_clique(self.pcs.name, self.index, template.name), template)
            gang = self.assignment.of_standalone(template)
            clique.entry, clique.gang = gang.entry, self.assignment.name_of(gang)
            clique.is_divided = not self.assignment.is_default
            cliques.append(clique)
        return cliques

    def _clique(
        self, name: str, template: CliqueTemplate, group: Group | None = None, index: int = 0
    ) -> Clique:
        live = self.cache.cliques.child(group.live if group else self.pcs, name)
        size, limit_error = self.limiter.of_clique(
            template, live, partial(self._gang_for_limit, group, index)
        )
        clique = Clique(
            name, template, live, size, size, limit_error, self.index, group=group, group_replica=index
        )
        of_group = self.cache.recreation(group.live, index) if group and group.live else None
        if of_group or self.recreation:
            _apply_recreations(clique, tuple(filter(None, (of_group, self.recreation))))
        if self.pcs.is_suspended:
            clique.size = 0
        return clique

    def _gang_for_limit(self, group: Group | None, index: int, live: PodClique) -> tuple[str, int]:
        """Returns the gang in which a clique's growth counts, and how many pods the template gives that gang."""
        gang = default_gang(group.template, index) if group else GangId(BASE_ENTRY)
        name = self.assignment.name_of(gang)
        pods = (
            group.template.replica_footprint.pods
            if group and gang.entry.is_scaled
            else self.template.base_gang_pods
        )
        goes_by_index = self.assignment.goes_by_index(group.template) if group else self.assignment.is_default
        return name if goes_by_index else live.labels.get(labels.POD_GANG, name), pods


def _apply_recreations(clique: Clique, recreations: tuple[Recreation, ...]) -> None:
    """Marks an existing PodClique from before the recreations for deletion, and gives a missing one its old size."""
    clique.recreations = recreations
    if clique.live:
        if not is_of_recreations(clique.live, recreations):
            clique.live, clique.marked_for_deletion = None, clique.live
    elif (size := clique.retained_size(clique.template)) is not None:
        clique.size, clique.unsuspended_size, clique.limit_error = size, size, ""
