"""What a change of a set means for its pods, in words."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from grove_api import ForbiddenError, GroveClient, NotFoundError, OperatorConfiguration, kinds, labels
from grove_api.configuration import Limits
from grove_api.kube.resource import APIResource
from grove_operator.dryrun.diff import Course, Forecast, forecast
from grove_operator.dryrun.fake_cluster import Unplannable, permissive_configuration
from grove_operator.dryrun.render import devices_of, outline
from grovectl import installation, output
from grovectl.commands.render.printing import size

_Object = dict[str, Any]

_NAMED = 8
_FOREIGN = (
    "has no revision of this operator's, so the Go operator seems to run it. What follows is what this operator "
    "would do: the Go operator has hashes of its own, may restart more, and does not pause"
)


def print_effect(
    client: GroveClient, title: str, live: _Object | None, merged: _Object, *, expand: bool
) -> None:
    try:
        if live is None:
            new = outline(_configuration(), merged)
            when = " once the set is resumed" if new.is_suspended else ""
            lines = [f"create {size(new.objects['Pod'], new.devices)}{when}: `grove render` names them"]
        else:
            found = forecast(
                _configuration(), live, merged, lambda kind: _list(client, kind, live), time.time()
            )
            if found.is_foreign:
                output.warning(f"{title} {_FOREIGN}")
            lines = list(_lines(found, expand=expand))
    except Unplannable as error:
        output.warning(f"{title}: cannot tell what happens to its pods: {error}")
        return
    print()
    output.result(f"Pods of {title}:")
    for line in lines:
        print(f"{'    ' if line.startswith(' ') else '  '}{output.plain(line.lstrip())}", flush=True)


def _configuration() -> OperatorConfiguration:
    """The dry run has held the set against the real one, which most users may not read."""
    config = permissive_configuration()
    config.limits = config.limits.model_copy(update=dict.fromkeys(Limits.model_fields, 2**62))
    return config


def _list(client: GroveClient, resource: APIResource, owner: _Object) -> list[_Object]:
    path = resource.path(quote(owner["metadata"]["namespace"], safe=""))
    try:
        found = installation.read_pages(client, path, labels.selector(owner["metadata"]["name"]))
    except (NotFoundError, ForbiddenError):
        # Older releases and roles know no maps, and the pods' labels say nearly as much.
        if resource is kinds.GANG_MAP:
            return []
        raise
    return [*map(_as_accepted, found)]


def _as_accepted(part: _Object) -> _Object:
    """The forecast has no limits, so it would build all that the operator refuses to."""
    status = part.get("status") or {}
    if any(error.get("code") == "ERR_LIMIT_EXCEEDED" for error in status.get("lastErrors") or ()):
        return part | {"spec": part["spec"] | {"replicas": status.get("acceptedReplicas", 0)}}
    return part


def _lines(found: Forecast, *, expand: bool) -> Iterator[str]:
    kind = "Coherent" if found.courses else "rolling"
    restart = " once the update is resumed" if found.is_paused else f" in a {kind} update"
    keep = " on the old template" + (" until they are deleted (OnDelete)" if found.is_on_delete else "")
    for verb, pods, how in (
        ("restart", found.restarted, restart),
        ("delete", found.deleted, ""),
        ("create", found.created, ""),
        ("keep", found.left_old, keep),
    ):
        if pods:
            devices: Counter[str] = Counter()
            for pod in pods:
                devices.update(devices_of(pod))
            hosts = sorted(
                (pod["spec"].get("hostname") or pod["metadata"]["name"] for pod in pods), key=output.natural
            )
            named = output.some(hosts, len(hosts) if expand else _NAMED)
            yield f"{verb} {size(len(pods), devices)}{how}: {named}"
    if not found.restarted and not found.deleted:
        yield "no pod restarts or goes"
    elif found.was_updating and found.restarted:
        yield "this includes the pods that an unfinished update has yet to replace"
    if found.is_suspended:
        yield "the set is suspended, so it has no pods until it is resumed"
    for course, indices in found.courses.items():
        which = output.some([*map(str, indices)], len(indices) if expand else _NAMED)
        yield from _steps(
            course, f"replica {which}" if len(indices) == 1 else f"each of the replicas {which}"
        )


def _steps(course: Course, subject: str) -> Iterator[str]:
    begun = f", {course.begun} begun already" if course.begun else ""
    yield f"{subject} takes {output.count(course.steps, 'step')}{begun}"
    for heading, counts in (
        ("each step starts an anchor gang with", [part.in_anchor for part in course.parts]),
        ("and then replaces", [part.after_anchor for part in course.parts]),
        ("at the end it replaces", [part.at_end for part in course.parts]),
    ):
        amounts = [
            f"{output.count(count, 'replica' if part.is_group else 'pod')} of {part.name}"
            for part, count in zip(course.parts, counts, strict=True)
            if count
        ]
        if amounts:
            yield f"  {heading} {', '.join(amounts)}"
    if down := [part.name for part in course.parts if part.goes_whole]:
        yield f"  the replica has no {' and no '.join(down)} until the anchor is ready"
