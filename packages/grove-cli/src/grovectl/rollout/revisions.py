"""The versions of a set's template, as its ControllerRevisions store them."""

import base64
import json
from dataclasses import dataclass

from grove_api import GroveClient, kinds, labels
from grove_api.canonical import equivalent
from grove_api.defaults import default_pod_clique_set
from grovectl import workloads
from grovectl.errors import CommandError
from grovectl.selection import Query
from grovectl.workloads import Object, name_of

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
CLIQUE_FIELDS = ("labels", "annotations", "podSpec")
_FORMAT = 1


@dataclass(frozen=True)
class Revision:
    number: int
    stored: Object
    template: Object | None
    """`priorityClassName`, and under `cliques` the `CLIQUE_FIELDS` by name. None if we cannot read it."""

    def readable(self) -> Object:
        if self.template is not None:
            return self.template
        subject = f"revision {self.number} (ControllerRevision {name_of(self.stored)})"
        if (found := _format(self.stored)) != _FORMAT:
            raise CommandError(
                f"{subject} has format {found}, and this release reads format {_FORMAT}: upgrade grove"
            )
        raise CommandError(f"{subject} is damaged: choose another revision, or apply the old manifest")

    def matches(self, template: Object) -> bool:
        return self.template is not None and not changes(self.template, template)


def history_of(client: GroveClient, pcs: Object) -> list[Revision]:
    """Oldest first, and never from a cache: an undo must know of the latest."""
    query = Query(kinds.REVISION, pcs["metadata"]["namespace"], selector=labels.selector(name_of(pcs)))
    owned = workloads.owned_by(pcs, [each.body for each in query.read(client)])
    found = (Revision(stored["revision"], stored, _decode(stored)) for stored in owned)
    return sorted(found, key=lambda revision: revision.number)


def numbered(history: list[Revision], number: int, name: str) -> Revision:
    for revision in history:
        if revision.number == number:
            return revision
    raise CommandError(
        f"PodCliqueSet {name} has no revision {number}: `grove rollout history {name}` lists those that it has"
    )


def template_of(pcs: Object) -> Object:
    """The live template, in the form of a revision's."""
    template = default_pod_clique_set(pcs, stored=pcs)["spec"]["template"]
    cliques = {
        entry["name"]: {
            "labels": entry.get("labels") or {},
            "annotations": entry.get("annotations") or {},
            "podSpec": entry["spec"]["podSpec"],
        }
        for entry in template["cliques"]
    }
    return {"priorityClassName": template.get("priorityClassName") or "", "cliques": cliques}


def changes(old: Object, new: Object) -> list[str]:
    """In a few words each. Empty if the two make the same pods, however they are spelt."""
    found = []
    if old["priorityClassName"] != new["priorityClassName"]:
        found.append(f"priorityClassName {new['priorityClassName'] or 'removed'}")
    for name in sorted(old["cliques"].keys() | new["cliques"].keys()):
        before, after = old["cliques"].get(name), new["cliques"].get(name)
        words = _clique_changes(before, after) if before and after else ["added" if after else "removed"]
        if words:
            found.append(f"{name}: {', '.join(words)}")
    return found


def images(pod_spec: Object) -> list[str]:
    containers = (*(pod_spec.get("initContainers") or ()), *(pod_spec.get("containers") or ()))
    return [str(container.get("image", "")) for container in containers]


def _clique_changes(old: Object, new: Object) -> list[str]:
    words = []
    before, after = old["podSpec"], new["podSpec"]
    if not equivalent(before, after):
        known = images(before)
        words += [f"image {image}" for image in dict.fromkeys(images(after)) if image not in known]
        if not words or not equivalent(_without_images(before), _without_images(after)):
            words.append("podSpec")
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
    if _format(stored) != _FORMAT:
        return None
    try:
        template: Object = json.loads(base64.b64decode(stored["data"]["template"]))
        cliques = template["cliques"].values()
        is_whole = isinstance(template["priorityClassName"], str) and all(
            isinstance(clique[key], dict) for clique in cliques for key in CLIQUE_FIELDS
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return template if is_whole else None
