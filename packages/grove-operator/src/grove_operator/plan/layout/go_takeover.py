"""Taking over from the Go operator without restarting a pod: its template hashes become aliases of ours.

The hashes that another operator left on running objects cannot be recomputed, and neither can those of another digest
scheme of ours. So each live PodClique is compared with the template. Where they match, the clique's label is recorded
in the revision as an alias of our digest, and counts as current from then on.
"""

from collections.abc import Mapping

from grove_api.canonical import equivalent
from grove_operator.model import digests, pod_environment
from grove_operator.model.records import PodClique, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.live_template import users_own
from grove_operator.plan.layout.nvlink import pod_spec_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision


def adopt_hashes(snapshot: Snapshot, pcs: PodCliqueSet, template: Template, revision: Revision) -> bool:
    """Adds the hash labels of the running cliques to `revision`.

    It returns whether the template is the one that those cliques were created from.
    """
    differing = []
    cliques = [
        each for each in DesiredReplicas(snapshot, pcs, template).cliques() if not each.template.is_removed
    ]
    is_settled = pcs.status.observed_generation == pcs.generation and not pcs.is_updating
    stamps = _stamps([clique.live for clique in cliques if clique.live], is_settled=is_settled)
    for clique in cliques:
        known, live = revision.hashes[clique.template.name], clique.live
        if live is None or live.template_hash in known:
            continue
        # A label of ours that matches nothing is of a lost revision, which had renewed it.
        if (_is_foreign(live.template_hash) or (is_settled and not pcs.updates_on_delete)) and _matches(
            Replica(snapshot, pcs, template, clique.replica), clique, live, stamps
        ):
            known.append(live.template_hash)
        else:
            differing.append((clique, live.template_hash))
    differing = [
        (clique, label) for clique, label in differing if label not in revision.current(clique.template)
    ]
    if pcs.status.observed_generation != pcs.generation:
        # During an update a member stays old until its replica is replaced, and under Coherent any clique may. Any
        # other difference is an edit that no operator has acted on.
        return all((clique.group or pcs.is_coherent) and pcs.is_updating for clique, _ in differing)
    # The earlier operator saw this very template and changed nothing. We cannot tell whether it or our comparison
    # is right, so those cliques are left alone and reported.
    for clique, label in differing:
        if _is_foreign(label) and not pcs.is_updating and label not in revision.current(clique.template):
            revision.unverified.setdefault(clique.template.name, []).append(label)
    return True


def unverified_cliques(
    snapshot: Snapshot, pcs: PodCliqueSet, template: Template, revision: Revision
) -> list[str]:
    """Returns the names of the cliques that the earlier operator took for current, but that differ in spec."""
    cliques = DesiredReplicas(snapshot, pcs, template).cliques() if revision.unverified else ()
    return [clique.name for clique in cliques if revision.is_unverified(clique)]


def _is_foreign(label: str) -> bool:
    return bool(label) and not digests.is_ours(label)


def _stamps(cliques: list[PodClique], *, is_settled: bool) -> set[str]:
    """Returns the keys of the labels and annotations that an admission policy may have added to these PodCliques.

    A key that the template lacks is such a stamp, unless an unfinished update is removing it. So while the set is not
    settled, only a key that every PodClique has is taken for a stamp.
    """
    keys = [{*live.labels, *live.annotations} for live in cliques] or [set()]
    return set.union(*keys) if is_settled else set.intersection(*keys)


def _matches(replica: Replica, clique: Clique, live: PodClique, stamps: set[str]) -> bool:
    """Says whether a PodClique was created from what the template says now."""
    template = clique.template
    theirs, ours = live.spec.get("podSpec") or {}, pod_spec_of(replica, template)
    if clique.group:
        theirs, ours = pod_environment.blind_to_group_size(theirs), pod_environment.blind_to_group_size(ours)
    return (
        equivalent(theirs, ours)
        and _same_keys(live.labels, template.labels, stamps)
        and _same_keys(live.annotations, template.annotations, stamps)
    )


def _same_keys(live: Mapping[str, str], desired: dict[str, str], stamps: set[str]) -> bool:
    unstamped = {key: value for key, value in live.items() if key in desired or key not in stamps}
    return users_own(unstamped) == users_own(desired)
