"""Reads a set's ControllerRevisions, and says how their templates differ."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from grove_api._json import entries, mapping
from grove_api.canonical import equivalent
from grove_api.errors import bad_request
from grove_api.revisions import (
    FORMAT,
    GENERATION_HASH,
    LAYOUT,
    decode_pod_templates,
    layout_of,
    template_from,
)

Json = dict[str, Any]

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
GROUPS = "podCliqueScalingGroups"

# An undo brings these fields back. Counts, autoscaling, budgets and the pace of updates stay as they are.
TEMPLATE_FIELDS = (
    "priorityClassName",
    "cliqueStartupType",
    "topologyConstraint",
    "resourceClaimTemplates",
    "resourceSharing",
)
CLIQUE_FIELDS = ("labels", "annotations", "topologyConstraint", "volumeClaimTemplates", "resourceSharing")
CLIQUE_SPEC_FIELDS = ("podSpec", "roleName", "startsAfter", "minAvailable")
GROUP_FIELDS = ("cliqueNames", "minAvailable", "topologyConstraint", "resourceSharing")

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class Revision:
    """One ControllerRevision of a set, and the template that it stores."""

    number: int
    stored: Json
    template: Json | None
    """The whole `spec.template`, or None if it cannot be read."""

    @property
    def generation_hash(self) -> str:
        return str(mapping(self.stored, "metadata", "annotations").get(GENERATION_HASH, ""))

    def readable(self) -> Json:
        """Return the template, or raise an InvalidError that says why it cannot be read."""
        if self.template is not None:
            return self.template
        subject = f"revision {self.number} (ControllerRevision {self.stored['metadata']['name']})"
        if (found := mapping(self.stored, "data").get("format")) != FORMAT:
            raise bad_request(
                f"{subject} has format {found}, and this release reads format {FORMAT}: upgrade grove"
            )
        raise bad_request(
            f"{subject} is damaged or incomplete: choose another revision, or apply the old manifest"
        )


def read_history(pcs: Json, listed: Iterable[Json]) -> list[Revision]:
    """Return the revisions that the set owns, oldest first.

    One of version 0.1.0 may still lack its layout. It then gets the earliest that has its cliques.
    """
    uid = pcs["metadata"]["uid"]
    own = [
        each
        for each in listed
        if any(ref["uid"] == uid for ref in entries(each["metadata"], "ownerReferences"))
    ]
    layouts = {}
    for stored in sorted(own, key=lambda each: (each["metadata"]["creationTimestamp"], each["revision"])):
        with suppress(*_DAMAGE):
            layouts[stored["metadata"]["name"]] = json.loads(stored["metadata"]["annotations"][LAYOUT])
    others = [*layouts.values(), layout_of(live_template(pcs))]
    return [
        Revision(
            stored["revision"],
            stored,
            _template(stored, [layouts.get(stored["metadata"]["name"], {}), *others]),
        )
        for stored in sorted(own, key=lambda each: each["revision"])
    ]


def find_revision(revisions: list[Revision], number: int, name: str) -> Revision:
    for revision in revisions:
        if revision.number == number:
            return revision
    raise bad_request(
        f"PodCliqueSet {name} has no revision {number}: `grove rollout history {name}` lists those that it has"
    )


def live_template(pcs: Json) -> Json:
    """Return the set's template with its defaults, as a revision would store it."""
    from grove_api.defaults import default_pod_clique_set

    return mapping(default_pod_clique_set(pcs, stored=pcs), "spec", "template")


def members_of(template: Json) -> set[str]:
    return {name for group in entries(template, GROUPS) for name in group["cliqueNames"]}


def revised_fields(template: Json) -> Json:
    """Return the fields of a template that an undo brings back, with its cliques and groups by name."""
    members = members_of(template)
    cliques: Json = {
        entry["name"]: {"labels": {}, "annotations": {}}
        | _pick(entry, CLIQUE_FIELDS)
        | _pick(entry["spec"], (*CLIQUE_SPEC_FIELDS, *(["replicas"] if entry["name"] in members else [])))
        for entry in template["cliques"]
    }
    groups = {entry["name"]: _pick(entry, GROUP_FIELDS) for entry in entries(template, GROUPS)}
    return {"priorityClassName": ""} | _pick(template, TEMPLATE_FIELDS) | {"cliques": cliques, GROUPS: groups}


def changes(before: Json, after: Json) -> list[str]:
    """Describe each difference between two templates that an undo would take back, in a few words."""
    old, new = revised_fields(before), revised_fields(after)
    found = _edited(old, new, TEMPLATE_FIELDS)
    is_ordered = new.get("cliqueStartupType") == "CliqueStartupTypeInOrder"
    if (
        is_ordered
        and old["cliques"].keys() == new["cliques"].keys()
        and [*old["cliques"]] != [*new["cliques"]]
    ):
        found.append("start order")
    for key, prefix in ("cliques", ""), (GROUPS, "group "):
        for name in sorted(old[key].keys() | new[key].keys()):
            one, other = old[key].get(name), new[key].get(name)
            if one is None or other is None:
                words = ["added" if one is None else "removed"]
            else:
                words = _edited(one, other, GROUP_FIELDS) if prefix else _clique_changes(one, other)
            if words:
                found.append(f"{prefix}{name}: {', '.join(words)}")
    return found


def images_of(pod_spec: Json) -> list[str]:
    containers = (*entries(pod_spec, "initContainers"), *entries(pod_spec, "containers"))
    return [str(container.get("image", "")) for container in containers]


def _template(stored: Json, layouts: list[Json]) -> Json | None:
    if mapping(stored, "data").get("format") != FORMAT:
        return None
    for layout in layouts:
        with suppress(*_DAMAGE):
            pod_templates = decode_pod_templates(stored["data"]["template"])
            template = template_from(pod_templates, layout)
            if revised_fields(template)["cliques"].keys() == pod_templates["cliques"].keys():
                return template
    return None


def _pick(fields: Json, keys: Iterable[str]) -> Json:
    return {key: fields[key] for key in keys if fields.get(key)}


def _edited(old: Json, new: Json, keys: Iterable[str]) -> list[str]:
    """Name the fields that differ, each with its new value if that is a single word."""
    edited = ((key, new.get(key) or "removed") for key in keys if not equivalent(old.get(key), new.get(key)))
    return [f"{key} {value}" if isinstance(value, str | int) else key for key, value in edited]


def _clique_changes(old: Json, new: Json) -> list[str]:
    words = []
    before, after = old["podSpec"], new["podSpec"]
    if not equivalent(before, after):
        known = images_of(before)
        words += [f"image {image}" for image in dict.fromkeys(images_of(after)) if image not in known]
        if not words or not equivalent(_without_images(before), _without_images(after)):
            words.append("podSpec")
    if "replicas" in old and "replicas" in new:
        words += _edited(old, new, ["replicas"])
    if old["labels"] != new["labels"]:
        words.append("labels")
    edited = {key for key, _ in old["annotations"].items() ^ new["annotations"].items()}
    if edited - {RESTARTED_AT}:
        words.append("annotations")
    if RESTARTED_AT in edited:
        words.append("restart")
    described = ("podSpec", "labels", "annotations")
    return words + _edited(
        old, new, (key for key in (*CLIQUE_SPEC_FIELDS, *CLIQUE_FIELDS) if key not in described)
    )


def _without_images(pod_spec: Json) -> Json:
    return pod_spec | {
        key: [container | {"image": None} for container in entries(pod_spec, key)]
        for key in ("initContainers", "containers")
    }
