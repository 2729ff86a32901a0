"""A ResourceClaimTemplate or a ResourceClaim that does not exist."""

from grove_api import kinds
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing, awaits_node


def find(case: Case, thing: Thing) -> Findings:
    if not awaits_node(thing):
        return
    for entry in thing.spec.get("resourceClaims") or ():
        if template := entry.get("resourceClaimTemplateName"):
            yield from _missing_template(case, case.namespace, template)
        elif name := entry.get("resourceClaimName"):
            yield from _missing_claim(case, name)


def missing_shared(case: Case) -> list[Cause]:
    """Of the templates that the set's `resourceSharing` names."""
    template = case.pcs.spec.get("template", {}) if case.pcs else {}
    inline = {each["name"] for each in template.get("resourceClaimTemplates") or ()}
    holders = [template, *template.get("cliques", ()), *(template.get("podCliqueScalingGroups") or ())]
    return [
        cause
        for holder in holders
        for share in holder.get("resourceSharing") or ()
        if share["name"] not in inline
        for cause in _missing_template(case, share.get("namespace") or case.namespace, share["name"])
    ]


def _missing_template(case: Case, namespace: str, name: str) -> list[Cause]:
    with case.reader.checking("claim templates"):
        if not case.reader.get(kinds.CLAIM_TEMPLATE, name, namespace):
            message = f"the ResourceClaimTemplate {namespace}/{name} does not exist"
            return [Cause(Reason.CLAIM_TEMPLATE, message, "create it, or name another in the template")]
    return []


def _missing_claim(case: Case, name: str) -> list[Cause]:
    with case.reader.checking("claims"):
        claims = case.once(_claim_names)
        if name not in claims:
            # The Go operator creates pods whose shared claims it could not make.
            message, remedy = f"the ResourceClaim {name} does not exist", "create it, or name another"
            return [*case.once(missing_shared), Cause(Reason.CLAIM, message, remedy)]
    return []


def _claim_names(case: Case) -> set[str]:
    return {claim["metadata"]["name"] for claim in case.reader.fetch(kinds.CLAIM, case.namespace) or ()}
