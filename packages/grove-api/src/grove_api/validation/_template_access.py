"""A set may name a claim template of another namespace only if the requesting user may read that template.

The operator copies the template into a claim in the set's namespace, where the set's users can read it.
"""

from grove_api.validation._facts import TemplateName, Unreadable
from grove_api.validation._findings import FORBIDDEN, INTERNAL, TOO_MANY, Finding, Findings, unchecked
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Context, Workload

# Each one costs a request to the API server while admission waits.
_MOST_TEMPLATES = 64


def needed_templates(workload: Workload, context: Context) -> tuple[TemplateName, ...]:
    """Return the templates for which the user's right has to be looked up."""
    added = _added(workload, context)
    return tuple(added) if len(added) <= _MOST_TEMPLATES else ()


def check_template_access(workload: Workload, context: Context) -> Findings:
    added = _added(workload, context)
    if len(added) > _MOST_TEMPLATES:
        detail = (
            f"resourceSharing names {len(added)} claim templates of other namespaces, and the most is "
            f"{_MOST_TEMPLATES}: copy some into the set's namespace"
        )
        yield Finding(workload.template, TOO_MANY, detail)
        return
    for template, at in added.items():
        may_read = context.facts.readable_templates.get(template)
        subject = f"the ResourceClaimTemplate {quote(template.name)} in {quote(template.namespace)}"
        if may_read is None:
            yield unchecked("whether you may read the claim templates of other namespaces: needs a cluster")
        elif isinstance(may_read, Unreadable):
            detail = (
                f"cannot tell whether you may read {subject}: try again, or have an administrator check that "
                f"the operator may create subjectaccessreviews ({may_read.reason})"
            )
            yield Finding(at, INTERNAL, detail)
        elif not may_read:
            detail = (
                f"you may not read {subject}: ask for the right to get resourceclaimtemplates.resource.k8s.io "
                "there, or use a template of the set's own namespace"
            )
            yield Finding(at, FORBIDDEN, detail)


def _added(workload: Workload, context: Context) -> dict[TemplateName, Node]:
    """Return the templates of other namespaces that the stored set does not name already."""
    stored = _references(context.stored, workload.namespace) if context.stored else {}
    return {name: at for name, at in _references(workload, workload.namespace).items() if name not in stored}


def _references(workload: Workload, own_namespace: str) -> dict[TemplateName, Node]:
    found: dict[TemplateName, Node] = {}
    for owner in (workload.template, *(part.node for part in workload.parts)):
        for entry in owner["resourceSharing"].entries:
            if entry["namespace"].text not in ("", own_namespace):
                found.setdefault(
                    TemplateName(entry["namespace"].text, entry["name"].text), entry["namespace"]
                )
    return found
