"""`grove rollout history` lists the revisions of a set's template."""

import json
from collections import Counter
from typing import Annotated

import typer
import yaml

from grove_api import kinds
from grove_api.parts import parts_selector
from grove_api.rollout.history import (
    Revision,
    changes,
    find_revision,
    images_of,
    live_template,
    read_history,
    revised_fields,
)
from grovectl import output
from grovectl.cluster import Cluster
from grovectl.objects import Object, active, name_of, namespace_of
from grovectl.options import Context, Kubeconfig, Namespace, SetName, connect_to_set
from grovectl.workload import template_hash_of, template_hashes


def history(
    name: SetName,
    revision: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Print this revision's template.")
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """List the revisions of the template."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    (pcs,) = cluster.read(query)
    listed = cluster.list(kinds.REVISION, namespace_of(pcs), parts_selector(kinds.REVISION, name_of(pcs)))
    revisions = read_history(pcs, listed)
    if revision:
        template = revised_fields(find_revision(revisions, revision, query.name).readable())
        # YAML escapes control characters. After a trip through JSON no value is shared, so YAML writes no anchors.
        print(
            yaml.safe_dump(json.loads(json.dumps({"revision": revision, **template})), sort_keys=False),
            end="",
        )
    else:
        _print_table(cluster, pcs, revisions)


def _print_table(cluster: Cluster, pcs: Object, revisions: list[Revision]) -> None:
    live = live_template(pcs)
    current = next(
        (each for each in reversed(revisions) if each.template and not changes(each.template, live)), None
    )
    if current is None:
        output.note(
            f"The template of {name_of(pcs)} has no revision yet: check that the operator is running."
        )
    if not revisions:
        return
    pods = cluster.list(kinds.POD, namespace_of(pcs), parts_selector(kinds.POD, name_of(pcs)), cached=True)
    counts = _pods_by_revision(pods, preferred=sorted(revisions, key=lambda r: (r is not current, -r.number)))
    output.result(f"{'REVISION':14}{'AGE':8}{'PODS':7}CHANGE")
    for before, revision in zip([None, *revisions], revisions, strict=False):
        title = f"{revision.number}{' (current)' if revision is current else ''}"
        age = output.age(revision.stored["metadata"]["creationTimestamp"])
        output.result(f"{title:13} {age:7} {counts[revision.number]:<6} {_summary(before, revision)}")


def _pods_by_revision(pods: list[Object], preferred: list[Revision]) -> Counter[int]:
    """Count the active pods of each revision.

    The pods of a clique that did not change match several revisions, and count for the first in `preferred`.
    """
    owners = {
        pair: revision.number for revision in reversed(preferred) for pair in template_hashes(revision.stored)
    }
    running = (template_hash_of(pod) for pod in pods if active(pod))
    return Counter(owners[pair] for pair in running if pair in owners)


def _summary(before: Revision | None, revision: Revision) -> str:
    """Say what a revision changed or, for the first one, which images it has."""
    if revision.template is None:
        return "(this release cannot read it)"
    if before and before.template:
        return "; ".join(changes(before.template, revision.template))
    used = (
        image for clique in revision.template["cliques"] for image in images_of(clique["spec"]["podSpec"])
    )
    return ", ".join(dict.fromkeys(used))
