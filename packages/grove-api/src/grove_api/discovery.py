"""Tells a pod its place and its peers' addresses, from the `GROVE_*` variables and the standard library
alone.

The variables name only the pod's own clique, and give no clique's size, so the caller passes the other
cliques and the sizes. Nothing here asks the cluster, so the sizes do not follow scaling.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from grove_api import names
from grove_api.errors import DiscoveryError

__all__ = ["Pod", "World", "this_pod"]


@dataclass(frozen=True)
class World:
    """Pods that work together, at their size in the template. `addresses` is by rank."""

    rank: int
    addresses: tuple[str, ...]

    @property
    def size(self) -> int:
        """The number of pods in the template, however many there are now."""
        return len(self.addresses)

    @property
    def leader(self) -> str:
        """The address of rank 0."""
        return self.addresses[0]

    @property
    def peers(self) -> tuple[str, ...]:
        """The addresses of all other ranks."""
        return self.addresses[: self.rank] + self.addresses[self.rank + 1 :]


@dataclass(frozen=True, kw_only=True)
class Pod:
    """A pod's place in its set. `clique` and `group` are names in the template; indices count from 0."""

    set_name: str
    set_replica: int
    clique: str
    index: int
    service: str
    group: str | None = None
    group_replica: int | None = None
    _rank: int | None = field(default=None, repr=False)
    _size: int | None = field(default=None, repr=False)

    @property
    def address(self) -> str:
        """This pod's DNS name. A replacement pod gets it again."""
        return self.address_of(self.clique, self.index, group=self.group, group_replica=self.group_replica)

    @property
    def world_size(self) -> int:
        """The number of pods in one replica of the scaling group, in the template from which this pod was
        made.
        """
        if self._size is None:
            raise DiscoveryError(
                f"clique {self.clique!r} is in no scaling group, so no variable holds its size: "
                f"give it, as in world({{{self.clique!r}: 4}})"
            )
        return self._size

    @property
    def rank(self) -> int:
        """This pod's position in the group's replica, in the order of `cliqueNames`. It is below
        `world_size`.
        """
        size = self.world_size
        if self._rank is None:
            raise DiscoveryError(
                "GROVE_PCSG_POD_INDEX is not set, as under early releases of the Go operator: use world()"
            )
        if self._rank >= size:
            raise _beyond(f"rank {self._rank}", f"scaling group {self.group!r}", size)
        return self._rank

    def address_of(
        self, clique: str, index: int = 0, *, group: str | None = None, group_replica: int | None = None
    ) -> str:
        """Return the DNS name of a pod of this set replica, whether or not that pod exists.

        For a clique of a scaling group, name the `group`. In the pod's own group, `group_replica` defaults
        to the pod's own.
        """
        if group_replica is None and group == self.group:
            group_replica = self.group_replica
        if group is None and group_replica is None:
            owner = names.standalone_clique(self.set_name, self.set_replica, clique)
        elif group is None or group_replica is None:
            raise DiscoveryError("a pod of another scaling group needs both group and group_replica")
        else:
            owner = names.member_clique(
                names.group(self.set_name, self.set_replica, group), group_replica, clique
            )
        return f"{names.hostname(owner, index)}.{self.service}"

    def world(self, cliques: Mapping[str, int | None]) -> World:
        """Rank the pods of `cliques`, which gives each one's `replicas` in the template, the leader's first.

        In a scaling group, list all its cliques in the order of `cliqueNames`; one size may be None, for
        the rest of the group's pods. Elsewhere, list standalone cliques.
        """
        if self.clique not in cliques:
            raise DiscoveryError(f"this pod's clique {self.clique!r} is not among {list(cliques)}: add it")
        sizes = self._sizes(cliques)
        if self.index >= sizes[self.clique]:
            raise _beyond(f"pod {self.index}", f"clique {self.clique!r}", sizes[self.clique])
        places = [(clique, index) for clique, size in sizes.items() for index in range(size)]
        rank = places.index((self.clique, self.index))
        if self._rank not in (None, rank):
            raise DiscoveryError(
                f"{sizes} makes this pod rank {rank}, but Grove made it rank {self._rank}: list the cliques "
                "in the order of cliqueNames, and keep them at their sizes in the template"
            )
        return World(rank, tuple(self.address_of(*place, group=self.group) for place in places))

    def _sizes(self, cliques: Mapping[str, int | None]) -> dict[str, int]:
        given = {clique: size for clique, size in cliques.items() if size is not None}
        for clique, size in given.items():
            if type(size) is not int or size < 1:
                raise DiscoveryError(
                    f"the size of clique {clique!r} must be a whole number from 1, not {size!r}"
                )
        unknown = [clique for clique in cliques if clique not in given]
        if self._size is None:
            if unknown:
                raise DiscoveryError(
                    f"no variable holds the size of the standalone clique {unknown[0]!r}: give it"
                )
            return given
        if len(unknown) > 1:
            raise DiscoveryError(
                f"only the group's total is known: give the sizes of all but one of {unknown}"
            )
        rest = self._size - sum(given.values())
        if rest < 1 if unknown else rest != 0:
            raise DiscoveryError(
                f"{dict(cliques)} does not add up to the {self._size} pods that scaling group {self.group!r} "
                "has in the template: list all its cliques, with their replicas there"
            )
        return {clique: given.get(clique, rest) for clique in cliques}


def this_pod(environ: Mapping[str, str] | None = None) -> Pod:
    """Return the pod that this process runs in, or that `environ` describes. Raises DiscoveryError outside
    one.
    """
    variables = os.environ if environ is None else environ

    def text(name: str) -> str:
        if not variables.get(name):
            raise DiscoveryError(
                f"{name} is not set: run this in a pod of a PodCliqueSet, and pass its GROVE_* variables on"
            )
        return variables[name]

    def number(name: str) -> int:
        if not (value := text(name)).isdecimal():
            raise DiscoveryError(f"{name} must be a whole number, not {value!r}: leave it as Grove set it")
        return int(value)

    def after(prefix: str, name: str) -> str:
        if not (value := text(name)).startswith(prefix) or value == prefix:
            raise DiscoveryError(
                f"{name} must be {prefix!r} and a name, not {value!r}: leave it as Grove set it"
            )
        return value.removeprefix(prefix)

    set_name, set_replica = text("GROVE_PCS_NAME"), number("GROVE_PCS_INDEX")
    prefix = names.standalone_clique(set_name, set_replica, "")
    group = group_replica = rank = size = None
    if variables.get("GROVE_PCSG_NAME"):
        group, group_replica = after(prefix, "GROVE_PCSG_NAME"), number("GROVE_PCSG_INDEX")
        prefix = names.member_clique(text("GROVE_PCSG_NAME"), group_replica, "")
        size = number("GROVE_PCSG_TEMPLATE_NUM_PODS")
        rank = number("GROVE_PCSG_POD_INDEX") if variables.get("GROVE_PCSG_POD_INDEX") else None
    return Pod(
        set_name=set_name,
        set_replica=set_replica,
        clique=after(prefix, "GROVE_PCLQ_NAME"),
        index=number("GROVE_PCLQ_POD_INDEX"),
        service=text("GROVE_HEADLESS_SERVICE"),
        group=group,
        group_replica=group_replica,
        _rank=rank,
        _size=size,
    )


def _beyond(who: str, whole: str, size: int) -> DiscoveryError:
    return DiscoveryError(
        f"{who} is beyond {whole}, whose size in the template is {size}: that size does not follow the "
        "scaling of a PodClique, so scale it back or change its replicas in the template"
    )
