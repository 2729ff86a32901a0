"""`grove rollout history`."""

import json
from collections import Counter

import yaml

from grove_api import GroveClient, kinds, labels
from grovectl import output, workloads
from grovectl.rollout.revisions import Revision, changes, history_of, images, numbered, template_of
from grovectl.selection import Query
from grovectl.workloads import Object


def list_revisions(client: GroveClient, namespace: str, name: str) -> None:
    pcs = workloads.read_set(client, namespace, name)
    history, live = history_of(client, pcs), template_of(pcs)
    current = next((revision for revision in reversed(history) if revision.matches(live)), None)
    if current is None:
        output.note(f"The template of {name} has no revision yet: check that the operator is running.")
    if not history:
        return
    found = Query(kinds.POD, namespace, selector=labels.selector(name)).read(client, cached=True)
    preferred = sorted(history, key=lambda r: (r is not current, -r.number))
    pods = _pods_by_revision([pod.body for pod in found], preferred)
    output.result(f"{'REVISION':14}{'AGE':8}{'PODS':7}CHANGE")
    for before, revision in zip([None, *history], history, strict=False):
        title = f"{revision.number}{' (current)' if revision is current else ''}"
        age = output.age(revision.stored["metadata"]["creationTimestamp"])
        output.result(f"{title:13} {age:7} {pods[revision.number]:<6} {_summary(before, revision)}")


def show_revision(client: GroveClient, namespace: str, name: str, number: int) -> None:
    history = history_of(client, workloads.read_set(client, namespace, name))
    template = numbered(history, number, name).readable()
    # YAML escapes control characters, and by way of JSON no value is shared, so it writes no anchors.
    print(yaml.safe_dump(json.loads(json.dumps({"revision": number, **template})), sort_keys=False), end="")


def _pods_by_revision(pods: list[Object], preferred: list[Revision]) -> Counter[int]:
    """The pods of a clique that did not change fit several revisions, and count for the first of them."""
    owners = {
        pair: revision.number
        for revision in reversed(preferred)
        for pair in workloads.template_hashes(revision.stored)
    }
    running = (workloads.version_of(pod) for pod in pods if workloads.active(pod))
    return Counter(owners[version] for version in running if version in owners)


def _summary(before: Revision | None, revision: Revision) -> str:
    if revision.template is None:
        return "(this release cannot read it)"
    if before and before.template:
        return "; ".join(changes(before.template, revision.template))
    used = (image for clique in revision.template["cliques"].values() for image in images(clique["podSpec"]))
    return ", ".join(dict.fromkeys(used))
