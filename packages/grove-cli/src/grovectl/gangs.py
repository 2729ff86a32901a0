"""What each gang holds. After a Coherent update, a standalone clique's pods may be in several."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from grove_api import labels
from grovectl import pods
from grovectl.workloads import Object, active, by_label, label, name_of

_EPOCH = re.compile(r"-\d+-(\d{19})(?:-|$)")


class Share(NamedTuple):
    """The part of a clique that is in one gang."""

    gang: str
    """Empty for an idle clique that is in none."""
    clique: Object
    pods: list[Object]
    size: int
    is_whole: bool = True


def epoch_of(gang: str) -> str:
    """Empty for a predictable name."""
    return found[1] if (found := _EPOCH.search(gang)) else ""


def shares(cliques: list[Object], gangs: list[Object], members: list[Object]) -> Iterator[Share]:
    """Those of one clique come together, the oldest first."""
    minimums: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for gang in gangs:
        for group in gang["spec"].get("podgroups") or ():
            minimums[group["name"]][name_of(gang)] = group.get("minReplicas", 0)
    by_epoch = {label(gang, labels.SET_REPLICA_INDEX) for gang in gangs if epoch_of(name_of(gang))}
    by_clique = by_label(members, labels.CLIQUE)
    for clique in cliques:
        own, size = by_clique[name_of(clique)], clique["spec"].get("replicas", 0)
        if label(clique, labels.GROUP):
            yield Share(label(clique, labels.POD_GANG), clique, own, size)
            continue
        needs, held = minimums[name_of(clique)], by_label(own, labels.POD_GANG)
        names = sorted({*needs, *held} - {""}, key=epoch_of)
        if len(names) < 2:
            is_stale = label(clique, labels.SET_REPLICA_INDEX) in by_epoch
            yield Share(
                next(iter(names), "" if is_stale else label(clique, labels.POD_GANG)), clique, own, size
            )
            continue
        held[names[-1]] += held[""]
        for name in names:
            real = sum(active(pod) and not pods.is_spare(pod) for pod in held[name])
            # Missing pods are made in the newest gang.
            part = max(real, size, needs.get(name, 0)) if name == names[-1] else real
            size -= part
            yield Share(name, clique, held[name], part, is_whole=False)
