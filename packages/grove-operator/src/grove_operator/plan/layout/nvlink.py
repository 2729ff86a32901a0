"""Which cliques use multi-node NVLink, and what that adds to their pod specs."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from grove_api import kinds, labels, names
from grove_operator.model.cache import OWNER
from grove_operator.model.containers import has_nvidia_gpu, rewritten, with_claims
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate
from grove_operator.runtime.json_types import Json

if TYPE_CHECKING:
    from grove_operator.plan.layout.replica import Replica


_OPT_OUT = "none"


def may_have_domains(snapshot: Snapshot, pcs: PodCliqueSet) -> bool:
    """Says whether an annotation asks for NVLink, or a role that has been removed has left a ComputeDomain."""
    if snapshot.cache[kinds.COMPUTE_DOMAIN].find(OWNER, pcs.uid):
        return True
    cliques = pcs.template.cliques.values() if pcs.template else ()
    named = (pcs.annotations.get(labels.MNNVL_GROUP), *(clique.mnnvl_group for clique in cliques))
    return any(name not in (None, _OPT_OUT) for name in named)


def pod_spec_of(replica: Replica, clique: CliqueTemplate) -> Json:
    """Returns the pod spec of this replica's PodCliques of that template, with any ComputeDomain's claim."""
    group = mnnvl_group_of(replica.pcs, clique)
    return (
        _enrolled(clique, names.compute_domain(replica.pcs.name, replica.index, group))
        if group
        else clique.pod_spec
    )


def without_domain(pod_spec: Json) -> Json:
    """Undoes `pod_spec_of`, whose claim names the ComputeDomain of one set replica."""

    def without(holder: Json, key: str) -> Json:
        others = [claim for claim in holder.get(key) or () if claim.get("name") != names.MNNVL_CLAIM]
        return {name: value for name, value in holder.items() if name != key} | (
            {key: others} if others else {}
        )

    return rewritten(
        without(pod_spec, "resourceClaims"),
        lambda each: each | {"resources": without(each.get("resources") or {}, "claims")},
    )


def mnnvl_group_of(pcs: PodCliqueSet, clique: CliqueTemplate) -> str:
    """Returns the clique's NVLink group, if any.

    Its own annotation decides, then its scaling group's, then the set's.
    """
    group = pcs.annotations.get(labels.MNNVL_GROUP) if clique.mnnvl_group is None else clique.mnnvl_group
    return group if group and group != _OPT_OUT and clique.has_gpus else ""


@lru_cache(maxsize=256)
def _enrolled(clique: CliqueTemplate, domain: str) -> Json:
    if any(claim.get("name") == names.MNNVL_CLAIM for claim in clique.pod_spec.get("resourceClaims") or ()):
        return clique.pod_spec
    return with_claims(
        clique.pod_spec,
        [{"name": names.MNNVL_CLAIM, "resourceClaimTemplateName": domain}],
        where=has_nvidia_gpu,
    )
