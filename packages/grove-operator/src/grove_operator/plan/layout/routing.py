"""The label `grove.io/routing-revision`, by which a router keeps a request within one version of a set."""

from itertools import chain

from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import is_of_revision, scale_out_revision
from grove_operator.plan.layout.revisions import (
    Revision,
    history,
    read_revision,
    revision_named,
    stable_revision,
)
from grove_operator.plan.layout.unit_revisions import live_revision


def routing_revision(replica: Replica, clique: Clique, template_hash: str) -> str:
    """Returns the label for a pod of this template hash.

    That is the set's generation hash, unless the pod's unit keeps an earlier revision. The replacement of an old pod
    must not get the traffic that is meant for a canary.
    """
    snapshot, pcs = replica.snapshot, replica.pcs
    announced, stable = pcs.status.current_generation_hash, stable_revision(snapshot, pcs)
    if not pcs.is_updating and stable is None:
        return announced
    group = clique.group
    own = live_revision(replica.members(group, clique.group_replica)) if group else None

    def has_unit(revision: Revision) -> bool:
        if template_hash not in revision.labels_of(clique.template.name):
            return False
        return group is None or own is None or pcs.updates_on_delete or is_of_revision(group, own, revision)

    likely = scale_out_revision(replica), revision_named(snapshot, pcs, announced), stable
    earlier = map(read_revision, reversed(history(snapshot, pcs)))
    found = next(filter(has_unit, chain(filter(None, likely), earlier)), None)
    return found.generation_hash if found else announced
