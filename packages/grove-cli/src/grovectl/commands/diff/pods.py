"""What a change of a set means for its pods, in words."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from grove_api import ForbiddenError, GroveClient, NotFoundError, kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.dryrun import (
    CoherentSteps,
    PlanError,
    SetDiff,
    devices_of,
    diff_set,
    render_summary,
    unlimited_configuration,
)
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
            new = render_summary(unlimited_configuration(), merged)
            when = " once the set is resumed" if new.is_suspended else ""
            lines = [f"create {size(new.objects['Pod'], new.devices)}{when}: `grove render` names them"]
        else:
            found = diff_set(live, merged, lambda kind, *_: _list(client, kind, live), time.time())
            if found.is_foreign:
                output.warning(f"{title} {_FOREIGN}")
            lines = list(_lines(found, expand=expand))
    except PlanError as error:
        output.warning(f"{title}: cannot tell what happens to its pods: {error}")
        return
    print()
    output.result(f"Pods of {title}:")
    for line in lines:
        print(f"{'    ' if line.startswith(' ') else '  '}{output.plain(line.lstrip())}", flush=True)


def _list(client: GroveClient, resource: APIResource, owner: _Object) -> list[_Object]:
    path = resource.path(quote(owner["metadata"]["namespace"], safe=""))
    try:
        found = installation.read_pages(client, path, labels.selector(owner["metadata"]["name"]))
    except (NotFoundError, ForbiddenError):
        # Older releases and roles know no maps, and the pods' labels say nearly as much.
        if resource is kinds.GANG_MAP:
            return []
        raise
    return found


def _lines(found: SetDiff, *, expand: bool) -> Iterator[str]:
    kind = "Coherent" if found.coherent_steps else "rolling"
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
    for course, indices in found.coherent_steps.items():
        which = output.some([*map(str, indices)], len(indices) if expand else _NAMED)
        yield from _steps(
            course, f"replica {which}" if len(indices) == 1 else f"each of the replicas {which}"
        )


def _steps(course: CoherentSteps, subject: str) -> Iterator[str]:
    begun = f", {course.begun} begun already" if course.begun else ""
    yield f"{subject} takes {output.count(course.steps, 'step')}{begun}"
    for heading, counts in (
        ("each step starts an anchor gang with", [part.in_anchor for part in course.components]),
        ("and then replaces", [part.after_anchor for part in course.components]),
        ("at the end it replaces", [part.at_end for part in course.components]),
    ):
        amounts = [
            f"{output.count(count, 'replica' if part.is_group else 'pod')} of {part.name}"
            for part, count in zip(course.components, counts, strict=True)
            if count
        ]
        if amounts:
            yield f"  {heading} {', '.join(amounts)}"
    if down := [part.name for part in course.components if part.goes_down]:
        yield f"  the replica has no {' and no '.join(down)} until the anchor is ready"
