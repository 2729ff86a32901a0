"""Claim templates, and the claims that pods share."""

from collections.abc import Collection

from grove_api.validation._findings import (
    FORBIDDEN,
    INVALID,
    NOT_FOUND,
    REQUIRED,
    Finding,
    Findings,
    repeats,
    unchecked,
)
from grove_api.validation._metadata import (
    LABEL_SYNTAX,
    LONGEST_LABEL,
    check_annotations,
    check_labels,
    is_label,
)
from grove_api.validation._names import (
    ANY_INDEX,
    NamePattern,
    check_length,
    collisions,
    highest_index,
    longest_name,
    misspelt,
    name_pattern,
)
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Clique, Context, Workload


def check_claims(workload: Workload, context: Context) -> Findings:
    templates = workload.template["resourceClaimTemplates"].entries
    for template in templates:
        if not template["name"].text:
            yield Finding(template["name"], REQUIRED, "give the template a name")
        requests = template["templateSpec"]["spec"]["devices"]["requests"]
        if not requests.entries:
            yield Finding(requests, REQUIRED, "request at least one device")
        # These labels and annotations are copied to the claims.
        yield from check_labels(template["templateSpec"]["metadata"]["labels"])
        yield from check_annotations(template["templateSpec"]["metadata"]["annotations"])
    yield from repeats((template["name"] for template in templates), "give each template a name of its own")

    inline = {template["name"].text for template in templates}
    patterns = []
    for part in (None, *workload.parts):
        entries = (part.node if part else workload.template)["resourceSharing"].entries
        yield from repeats((entry["name"] for entry in entries), "list each template once")
        for name, entry in {entry["name"].text: entry for entry in entries}.items():
            yield from _check_entry(entry, inline)
            owner = name_pattern(workload, part)
            pattern = f"{owner}-{ANY_INDEX if _per_replica(entry) else 'all'}-{name}"
            patterns.append(NamePattern(pattern, entry["name"], str(part or "the set")))
    yield from collisions(patterns, "ResourceClaim")
    yield from _check_filters(workload)
    yield from _check_template_namespaces(workload, context, inline)


def check_claim_names_at_scale(workload: Workload, context: Context) -> Findings:
    for part in (None, *workload.parts):
        for entry in (part.node if part else workload.template)["resourceSharing"].entries:
            owner = longest_name(workload, part)
            index = highest_index(part.most if part else workload.replicas.count)
            name = f"{owner}-{index if _per_replica(entry) else 'all'}-{entry['name'].text}"
            yield from check_length(entry["name"], "claim name", name)


def cliques_with_claims(workload: Workload) -> set[Clique]:
    """Return the cliques whose pods refer to a resource claim, their own or a shared one."""
    found = {
        clique
        for clique in workload.cliques
        if clique.pod_spec["resourceClaims"].entries or clique.node["resourceSharing"].entries
    }
    for owner, cliques in (
        (workload.template, workload.cliques),
        *((group.node, group.members) for group in workload.groups),
    ):
        filters = [entry["filter"] for entry in owner["resourceSharing"].entries]
        everyone = not all(only.present for only in filters)
        named = {name.text for only in filters for name in only["childCliqueNames"].entries}
        groups = {name.text for only in filters for name in only["childScalingGroupNames"].entries}
        found |= {c for c in cliques if everyone or c.name in named or (c.group and c.group.name in groups)}
    return found


def _per_replica(entry: Node) -> bool:
    return entry["scope"].text == "PerReplica"


def _check_entry(entry: Node, inline: Collection[str]) -> Findings:
    name = entry["name"]
    if not name.text:
        yield Finding(name, REQUIRED, "name a claim template")
    elif not is_label(name.text):
        yield misspelt(name)
    namespace = entry["namespace"]
    if name.text in inline and namespace.text:
        detail = "the name is that of an entry of resourceClaimTemplates, which has no namespace: remove this"
        yield Finding(namespace, INVALID, detail)
    elif namespace.text and not (is_label(namespace.text) and len(namespace.text) <= LONGEST_LABEL):
        yield Finding(namespace, INVALID, f"{LABEL_SYNTAX}, with at most 63 in all")


def _check_template_namespaces(workload: Workload, context: Context, inline: Collection[str]) -> Findings:
    config = context.facts.config
    allowed = config.resource_sharing.allowed_template_namespaces if config else None
    if config and allowed is None:
        return
    for owner in (workload.template, *(part.node for part in workload.parts)):
        for entry in owner["resourceSharing"].entries:
            namespace = entry["namespace"]
            if namespace.text in ("", workload.namespace, *(allowed or ())) or entry["name"].text in inline:
                continue
            if config is None:
                yield unchecked(
                    "whether templates may come from other namespaces: needs the operator's configuration"
                )
            else:
                detail = (
                    f"templates may not come from {quote(namespace.text)}: copy the template into the set's "
                    f"namespace {quote(workload.namespace)}, or list the other in the operator's "
                    "resourceSharing.allowedTemplateNamespaces"
                )
                yield Finding(namespace, FORBIDDEN, detail)


def _check_filters(workload: Workload) -> Findings:
    groups = dict.fromkeys(group.name for group in workload.groups)
    yield from _check_filter(
        workload.template,
        childCliqueNames=(workload.clique_named, "no clique has this name"),
        childScalingGroupNames=(groups, "no group has this name"),
    )
    for group in workload.groups:
        members = dict.fromkeys(member.text for member in group.node["cliqueNames"].entries)
        yield from _check_filter(group.node, childCliqueNames=(members, f"{group} has no such member"))


def _check_filter(owner: Node, **lists: tuple[Collection[str], str]) -> Findings:
    for entry in owner["resourceSharing"].entries:
        only = entry["filter"]
        if only.present and not any(only[key].entries for key in lists):
            yield Finding(only, REQUIRED, f"fill in {' or '.join(lists)}, or remove the filter")
        for key, (known, detail) in lists.items():
            for name in only[key].entries:
                if name.text not in known:
                    yield Finding(name, NOT_FOUND, detail, known)
