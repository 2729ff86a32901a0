"""The revisions of a set's template, which its ControllerRevisions store, and `grove rollout history`."""

import base64
import json
from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import typer
import yaml

from grove_api import kinds
from grove_api.canonical import equivalent
from grove_api.parts import parts_selector
from grovectl import output
from grovectl.cluster import Cluster, Query
from grovectl.errors import CommandError
from grovectl.objects import Object, active, name_of, namespace_of, owned_by
from grovectl.options import Context, Kubeconfig, Namespace, SetName, connect_to_set
from grovectl.workload import template_hash_of, template_hashes

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
_CLIQUE_FIELDS = ("labels", "annotations", "podSpec")
_FORMAT = 1
_MEMBER_REPLICAS = "grove.io/member-replicas"


@dataclass(frozen=True)
class Revision:
    """One ControllerRevision of a set, and the template that it stores."""

    number: int
    stored: Object
    template: Object | None
    """The `priorityClassName`, and under `cliques` each clique's `_CLIQUE_FIELDS`. None if it cannot be read.

    A member of a group also has its `replicas`, unless the revision was stored without them.
    """

    def readable(self) -> Object:
        """Return the template, or raise a CommandError that says why it cannot be read."""
        if self.template is not None:
            return self.template
        subject = f"revision {self.number} (ControllerRevision {name_of(self.stored)})"
        if (found := _format(self.stored)) != _FORMAT:
            raise CommandError(
                f"{subject} has format {found}, and this release reads format {_FORMAT}: upgrade grove"
            )
        raise CommandError(f"{subject} is damaged: choose another revision, or apply the old manifest")

    def matches(self, template: Object) -> bool:
        """Say whether this revision makes the same pods as `template`."""
        return self.template is not None and not changes(self.template, template)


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
    pcs = read_set(cluster, query)
    revisions = read_revisions(cluster, pcs)
    if revision:
        template = find_revision(revisions, revision, query.name).readable()
        # YAML escapes control characters. After a trip through JSON no value is shared, so YAML writes no anchors.
        print(
            yaml.safe_dump(json.loads(json.dumps({"revision": revision, **template})), sort_keys=False),
            end="",
        )
    else:
        _print_table(cluster, pcs, revisions)


def _print_table(cluster: Cluster, pcs: Object, revisions: list[Revision]) -> None:
    live = template_of(pcs)
    current = next((revision for revision in reversed(revisions) if revision.matches(live)), None)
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
    used = (image for clique in revision.template["cliques"].values() for image in _images(clique["podSpec"]))
    return ", ".join(dict.fromkeys(used))


def read_set(cluster: Cluster, query: Query) -> Object:
    if (pcs := cluster.get(kinds.SET, query.name, query.namespace)) is None:
        raise query.missing()
    return pcs


def read_revisions(cluster: Cluster, pcs: Object) -> list[Revision]:
    """Return a set's revisions, oldest first. The list is never cached, because an undo must know of the latest."""
    listed = cluster.list(kinds.REVISION, namespace_of(pcs), parts_selector(kinds.REVISION, name_of(pcs)))
    revisions = (Revision(stored["revision"], stored, _decode(stored)) for stored in owned_by(pcs, listed))
    return sorted(revisions, key=lambda revision: revision.number)


def find_revision(revisions: list[Revision], number: int, name: str) -> Revision:
    for revision in revisions:
        if revision.number == number:
            return revision
    raise CommandError(
        f"PodCliqueSet {name} has no revision {number}: `grove rollout history {name}` lists those that it has"
    )


def template_of(pcs: Object) -> Object:
    """Return the set's live template, in the form of `Revision.template`."""
    from grove_api.defaults import default_pod_clique_set

    template = default_pod_clique_set(pcs, stored=pcs)["spec"]["template"]
    cliques = {
        entry["name"]: {
            "labels": entry.get("labels") or {},
            "annotations": entry.get("annotations") or {},
            "podSpec": entry["spec"]["podSpec"],
        }
        for entry in template["cliques"]
    }
    members = {
        name for group in template.get("podCliqueScalingGroups") or () for name in group["cliqueNames"]
    }
    for entry in template["cliques"]:
        if entry["name"] in members:
            cliques[entry["name"]]["replicas"] = entry["spec"]["replicas"]
    return {"priorityClassName": template.get("priorityClassName") or "", "cliques": cliques}


def changes(old: Object, new: Object) -> list[str]:
    """Describe each difference in a few words. There is none if both templates make the same pods."""
    found = []
    if old["priorityClassName"] != new["priorityClassName"]:
        found.append(f"priorityClassName {new['priorityClassName'] or 'removed'}")
    for name in sorted(old["cliques"].keys() | new["cliques"].keys()):
        before, after = old["cliques"].get(name), new["cliques"].get(name)
        words = _clique_changes(before, after) if before and after else ["added" if after else "removed"]
        if words:
            found.append(f"{name}: {', '.join(words)}")
    return found


def _images(pod_spec: Object) -> list[str]:
    containers = (*(pod_spec.get("initContainers") or ()), *(pod_spec.get("containers") or ()))
    return [str(container.get("image", "")) for container in containers]


def _clique_changes(old: Object, new: Object) -> list[str]:
    words = []
    before, after = old["podSpec"], new["podSpec"]
    if not equivalent(before, after):
        known = _images(before)
        words += [f"image {image}" for image in dict.fromkeys(_images(after)) if image not in known]
        if not words or not equivalent(_without_images(before), _without_images(after)):
            words.append("podSpec")
    if "replicas" in old and new.get("replicas", old["replicas"]) != old["replicas"]:
        words.append(f"replicas {new['replicas']}")
    if old["labels"] != new["labels"]:
        words.append("labels")
    edited = {key for key, _ in old["annotations"].items() ^ new["annotations"].items()}
    if edited - {RESTARTED_AT}:
        words.append("annotations")
    if RESTARTED_AT in edited:
        words.append("restart")
    return words


def _without_images(pod_spec: Object) -> Object:
    return pod_spec | {
        key: [container | {"image": None} for container in pod_spec.get(key) or ()]
        for key in ("initContainers", "containers")
    }


def _format(stored: Object) -> object:
    data = stored.get("data")
    return data.get("format") if isinstance(data, dict) else None


def _decode(stored: Object) -> Object | None:
    """Return the template in a ControllerRevision, or None if it is damaged or has another format."""
    if _format(stored) != _FORMAT:
        return None
    try:
        template: Object = json.loads(base64.b64decode(stored["data"]["template"]))
        sizes = json.loads((stored["metadata"].get("annotations") or {}).get(_MEMBER_REPLICAS, "{}"))
        for name, replicas in sizes.items():
            template["cliques"][name]["replicas"] = int(replicas)
        cliques = template["cliques"].values()
        is_whole = isinstance(template["priorityClassName"], str) and all(
            isinstance(clique[key], dict) for clique in cliques for key in _CLIQUE_FIELDS
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return template if is_whole else None
