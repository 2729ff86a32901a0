"""The PodCliques of a set replica, both standalone and in groups."""

import json
from itertools import groupby

from grove_api import kinds, labels
from grove_api.canonical import equivalent
from grove_operator.model.actions import Action, Cause, Plan
from grove_operator.model.records import PodClique
from grove_operator.model.template import CliqueTemplate, reshaped_member
from grove_operator.plan.children.claims import plan_claims
from grove_operator.plan.children.converge import DesiredObject, converge, everything
from grove_operator.plan.children.pod_manifest import annotations_of
from grove_operator.plan.children.start_order import starts_after
from grove_operator.plan.disruption import gate
from grove_operator.plan.layout.anchor_shares import has_new_share
from grove_operator.plan.layout.child_labels import position_labels
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.joining import joined_at
from grove_operator.plan.layout.limits import not_created
from grove_operator.plan.layout.nvlink import pod_spec_of
from grove_operator.plan.layout.partition import stable_labels
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import ReplicaRevision, updates_in_place
from grove_operator.plan.layout.revisions import Revision, template_with_hash
from grove_operator.plan.layout.roles import dropped_members, lists_old_members
from grove_operator.plan.layout.sizes import replicas_to_write, size_annotation
from grove_operator.plan.layout.unit_revisions import revision_for
from grove_operator.plan.layout.update_state import remembers_revisions


def converge_clique(
    replica: Replica, clique: Clique, revision: Revision, own: ReplicaRevision = ()
) -> Action | None:
    """Returns the write that creates, patches or deletes one PodClique, if one is needed.

    For a member, `own` is the revision of its group replica.
    """
    if clique.marked_for_deletion:
        return gate.continue_recreation(replica, clique)
    if clique.group is None:
        cause = Cause(replica.pcs, "ERR_SYNC_PODCLIQUE", "PodCliqueCreateOrUpdate")
    elif clique.group.live:
        event = "PodCliqueCreateOrUpdate" if clique.live else "PodCliqueCreate"
        cause = Cause(clique.group.live, "ERR_CREATE_PODCLIQUES", event)
    else:
        return None
    if clique.live is None and clique.limit_error:
        return not_created(kinds.CLIQUE, clique.name, cause.subject, clique.limit_error)
    template, template_hash = _source(replica, clique, revision, own)
    keeps_size = clique.live and template.replicas != clique.template.replicas
    desired = DesiredObject(
        resource=kinds.CLIQUE,
        name=clique.name,
        labels=position_labels(replica, clique),
        annotations=_own_annotations(replica, clique, own) | size_annotation(template),
        spec={
            "startsAfter": starts_after(replica, clique) or None,
            "roleName": template.role_name,
            "minAvailable": clique.min_available if keeps_size else template.min_available,
        },
        finalizer=labels.CLIQUE_FINALIZER,
        strips_label=labels.BASE_POD_GANG.__eq__,
        strips_annotation=labels.RAISED_FROM.__eq__,
    )
    if (
        clique.live is None
        or _takes_template(replica, clique, clique.live, revision)
        or _template_of_pods(replica, clique, revision)
    ):
        _apply_template(desired, replica, clique, template, template_hash)
    retained = clique.retained_size(template)
    desired.spec |= replicas_to_write(
        template, clique.live, template.replicas if retained is None else retained
    )
    return converge(replica.snapshot, desired, cause)


def _source(
    replica: Replica, clique: Clique, revision: Revision, own: ReplicaRevision
) -> tuple[CliqueTemplate, str]:
    """Returns the template that the PodClique is built from, and its hash label.

    A member keeps the sizes of its replica's revision. A missing one gets that revision's pod template too.
    """
    template, live, current = clique.template, clique.live, revision.current(clique.template)
    template_hash = live.template_hash if live and live.template_hash in current else current[-1]
    if clique.group is None:
        return template, template_hash
    member = next(each for each in own if each.name == template.name)
    group_pods = sum(each.replicas for each in own)
    if found := _template_of_pods(replica, clique, revision):
        return reshaped_member(found[0], member.replicas, group_pods), found[1]
    if (
        live is None
        and member.template_hash not in current
        and (earlier := template_with_hash(replica, template, member.template_hash))
    ):
        return reshaped_member(earlier, member.replicas, group_pods), member.template_hash
    sizes = template.replicas, clique.group.template.replica_footprint.pods
    if template.is_removed or (member.replicas, group_pods) != sizes:
        template = reshaped_member(template, member.replicas, group_pods)
    return template, template_hash


def _template_of_pods(
    replica: Replica, clique: Clique, revision: Revision
) -> tuple[CliqueTemplate, str] | None:
    """Returns the old revision's template and hash, if all pods of a member's replica are of it and the member is not.

    OnDelete leaves members so. Once another strategy takes over, a member must show its replica's revision again.
    """
    if clique.group is None or clique.live is None or not remembers_revisions(replica):
        return None
    hashes = health_of(replica, clique).hashes
    if len(hashes) != 1 or clique.live.template_hash in hashes:
        return None
    (template_hash,), stable = hashes, stable_labels(replica, clique)
    if (
        template_hash not in stable
        or clique.live.template_hash in stable
        or template_hash in revision.current(clique.template)
    ):
        return None
    for member in replica.members(clique.group, clique.group_replica):
        own = health_of(replica, member).hashes or (
            [member.live.template_hash] if member.live and member.size else []
        )
        if not set(own).issubset(stable_labels(replica, member)):
            return None  # Its versions are mixed already, and a recreation should not keep them so.
    earlier = template_with_hash(replica, clique.template, template_hash)
    return (earlier, template_hash) if earlier else None


def _replica_revisions(
    replica: Replica, cliques: list[Clique], revision: Revision
) -> dict[str, ReplicaRevision]:
    """Returns, by the name of each member among `cliques`, the revision of its group replica."""
    found: dict[str, ReplicaRevision] = {}
    for (_, group), run in groupby(cliques, lambda clique: (clique.group_replica, clique.group)):
        if group:
            members = list(run)
            found |= dict.fromkeys(
                (member.name for member in members), revision_for(replica, group, members, revision)
            )
    return found


def _own_annotations(replica: Replica, clique: Clique, members: ReplicaRevision) -> dict[str, str]:
    own = {labels.JOINED_AT: joined_at(replica, clique)}
    if clique.established_minimum < clique.min_available > health_of(replica, clique).ready:
        own[labels.RAISED_FROM] = str(clique.established_minimum)
    if group := clique.group:
        own[labels.GROUP_POD_INDEX_OFFSET] = str(clique.offset)
        # An inherited member needs no record for as long as its group lists the members that it was built with.
        if clique.live is None or labels.MEMBERS in clique.live.annotations or lists_old_members(group):
            own[labels.MEMBERS] = ",".join(each.name for each in members)
    if clique.live:
        kept = {key: clique.live.annotations.get(key) for key in (labels.RECREATED_BY, labels.RECREATED_FROM)}
    else:
        hashes = next(
            (found for entry in clique.recreations if (found := entry.pod_template_hashes.get(clique.name))),
            None,
        )
        kept = {
            labels.RECREATED_BY: ",".join(entry.token for entry in clique.recreations),
            labels.RECREATED_FROM: json.dumps(hashes) if hashes else None,
        }
    return {key: value for key, value in (own | kept).items() if value}


def _takes_template(replica: Replica, clique: Clique, live: PodClique, revision: Revision) -> bool:
    """Says whether an existing PodClique gets the set's present template now.

    An old member keeps its spec, so that a pod which is replaced in it still matches the other ranks. Under Coherent
    a standalone clique does too, until the update has an anchor for its new pods.
    """
    current, pcs = revision.current(clique.template), replica.pcs
    if revision.is_unverified(clique) or clique.template.is_removed:
        return False
    if pcs.updates_on_delete or live.template_hash in current:
        return True
    if clique.group is None and (not (pcs.is_coherent and pcs.is_updating) or has_new_share(replica, clique)):
        return True
    health = health_of(replica, clique)
    if health.active:
        return health.having(current) == health.active
    return updates_in_place(replica) if clique.group else clique.size == 0 or not live.status.last_scheduled


def _apply_template(
    desired: DesiredObject, replica: Replica, clique: Clique, template: CliqueTemplate, template_hash: str
) -> None:
    live = clique.live
    desired.labels = {**template.labels, **desired.labels, labels.POD_TEMPLATE_HASH: template_hash}
    desired.annotations = {**annotations_of(template), **desired.annotations}
    desired.strips_label = desired.strips_annotation = everything
    for key, value in (
        ("podSpec", pod_spec_of(replica, template)),
        ("autoScalingConfig", template.autoscaling),
    ):
        if live is None or not equivalent(live.spec.get(key), value):
            desired.spec[key] = value


def plan_cliques(
    plan: Plan, replica: Replica, cliques: list[Clique], revision: Revision | None, now: float
) -> set[str]:
    """Converges these cliques and their claims, and returns the names of the cliques that are about to change."""
    changing, revisions = set(), _replica_revisions(replica, cliques, revision) if revision else {}
    seen = set()
    for clique in cliques:
        if revision and (
            action := converge_clique(replica, clique, revision, revisions.get(clique.name, ()))
        ):
            plan.add(action)
            if not replica.state.is_failing(action.scope):
                changing.add(clique.name)
        group = clique.group
        if group and group.live and (group.name, clique.group_replica) not in seen:
            seen.add((group.name, clique.group_replica))
            if revision and (clique.recreations or replica.pcs.is_suspended):
                dropped = dropped_members(replica, group, replica.members(group, clique.group_replica))
                cause = Cause(group.live, "ERR_DELETE_PODCLIQUE", "PodCliqueScalingGroupReplicaDelete")
                plan.add(*(gate.delete(live, gate.Reason.NOT_DESIRED, cause) for live in dropped))
            plan_claims(
                plan,
                replica.snapshot,
                replica.pcs,
                group.live,
                group.template.shared_claims,
                [clique.group_replica],
                now,
            )
    return changing
