"""PodCliques, standalone and in groups."""

from grove_api import kinds, labels
from grove_api.canonical import equivalent
from grove_operator.model.actions import Action, Cause
from grove_operator.model.records import PodClique
from grove_operator.plan.children.compute_domain import pod_spec_of
from grove_operator.plan.children.converge import DesiredObject, converge, everything, identity, nothing
from grove_operator.plan.children.start_order import starts_after
from grove_operator.plan.disruption.recreation import delete_doomed
from grove_operator.plan.layout.gang_assignment import IN_BASE, IN_SCALED
from grove_operator.plan.layout.gangs import has_fresh_share
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.limits import not_created
from grove_operator.plan.layout.replica import Clique, Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.sizes import apply_size


def converge_clique(replica: Replica, clique: Clique, revision: Revision) -> Action | None:
    if clique.doomed:
        return delete_doomed(replica, clique)
    if clique.group is None:
        cause = Cause(replica.pcs, "ERR_SYNC_PODCLIQUE", "PodCliqueCreateOrUpdate")
    elif clique.group.live:
        event = "PodCliqueCreateOrUpdate" if clique.live else "PodCliqueCreate"
        cause = Cause(clique.group.live, "ERR_CREATE_PODCLIQUES", event)
    else:
        return None
    if clique.live is None and clique.refusal:
        return not_created(kinds.CLIQUE, clique.name, cause.subject, clique.refusal)
    wanted = DesiredObject(
        resource=kinds.CLIQUE,
        name=clique.name,
        labels=place_labels(replica, clique),
        annotations=_own_annotations(clique),
        spec={"startsAfter": starts_after(replica, clique) or None},
        finalizer=labels.CLIQUE_FINALIZER,
        strips_label=nothing,
    )
    if clique.live is None or _takes_template(replica, clique, clique.live, revision):
        _apply_template(wanted, replica, clique, revision)
    apply_size(
        wanted,
        clique.template,
        clique.live,
        clique.kept_size if clique.recreations else clique.template.replicas,
    )
    return converge(replica.snapshot, wanted, cause)


def place_labels(replica: Replica, clique: Clique) -> dict[str, str]:
    """The labels that say where a clique and its pods belong. They beat the template's."""
    component = labels.Component.MEMBER_CLIQUE if clique.group else labels.Component.STANDALONE_CLIQUE
    result = identity(replica.pcs.name, component, clique.name, clique.replica)
    # The pods of a standalone clique may be in several anchors.
    if clique.group or clique.whole or clique.slot == IN_BASE:
        result[labels.POD_GANG] = clique.gang
    if clique.group:
        result |= {labels.GROUP: clique.group.name, labels.GROUP_REPLICA_INDEX: str(clique.group_replica)}
    if clique.slot == IN_SCALED:
        result[labels.BASE_POD_GANG] = replica.base_name
    return result


def _own_annotations(clique: Clique) -> dict[str, str]:
    own = {labels.GROUP_POD_INDEX_OFFSET: str(clique.offset)} if clique.group else {}
    if clique.live:
        tokens = clique.live.annotations.get(labels.RECREATED_BY)
    else:
        tokens = ",".join(entry.token for entry in clique.recreations)
    return own | {labels.RECREATED_BY: tokens} if tokens else own


def _takes_template(replica: Replica, clique: Clique, live: PodClique, revision: Revision) -> bool:
    """An old member keeps its spec, so that a pod replaced in it still matches the other ranks.

    So does a standalone clique, until a Coherent update has an anchor for its new pods.
    """
    current, pcs = revision.current(clique.template), replica.pcs
    if revision.is_unverified(clique):
        return False
    if pcs.updates_on_delete or live.template_hash in current:
        return True
    if clique.group is None and (
        not (pcs.is_coherent and pcs.is_updating) or has_fresh_share(replica, clique)
    ):
        return True
    health = health_of(replica.snapshot, live)
    if health.active:
        return health.having(current) == health.active
    return clique.size == 0 or not live.status.last_scheduled


def _apply_template(wanted: DesiredObject, replica: Replica, clique: Clique, revision: Revision) -> None:
    template, live = clique.template, clique.live
    current = revision.current(template)
    template_hash = live.template_hash if live and live.template_hash in current else current[-1]
    annotations = {key: value for key, value in template.annotations.items() if key != labels.TOPOLOGY_NAME}
    wanted.labels = {**template.labels, **wanted.labels, labels.POD_TEMPLATE_HASH: template_hash}
    wanted.annotations = {**annotations, **wanted.annotations}
    wanted.strips_label = wanted.strips_annotation = everything
    wanted.spec |= {"roleName": template.role_name, "minAvailable": template.min_available}
    for key, value in (
        ("podSpec", pod_spec_of(replica, template)),
        ("autoScalingConfig", template.autoscaling),
    ):
        if live is None or not equivalent(live.spec.get(key), value):
            wanted.spec[key] = value
