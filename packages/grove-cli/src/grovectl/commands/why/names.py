"""Which object a name on the command line means."""

import difflib
from contextlib import suppress

from grove_api import ForbiddenError, kinds
from grovectl import names
from grovectl.commands.why.reader import Reader
from grovectl.commands.why.things import Thing
from grovectl.errors import CommandError
from grovectl.workloads import name_of


def resolve(reader: Reader, namespace: str, text: str) -> Thing:
    kind, name = names.parse(text)
    if kind is kinds.GANG_MAP:
        raise CommandError(
            f"pgm/{name} only lists gangs: name one that `grove tree pgm/{name}` shows, or the set"
        )
    candidates = [kind] if kind else names.USUAL
    found, refusals = [], {}
    for resource in candidates:
        try:
            if body := reader.get(resource, name, namespace):
                found.append(Thing.of(resource, body))
        except ForbiddenError as error:
            refusals[resource.plural] = error
    if len(found) == 1:
        return found[0]
    if found:
        raise CommandError(f"{name} is ambiguous: write {' or '.join(map(str, found))}")
    if len(refusals) == len(candidates):
        raise next(iter(refusals.values()))
    what = candidates[0].kind if len(candidates) == 1 else "Grove object or pod"
    unseen = f" (you may not read {', '.join(refusals)})" if refusals else ""
    if candidates == [kinds.TOPOLOGY_BINDING]:
        raise CommandError(f"no {what} {name}: `kubectl get ct` lists them")
    raise CommandError(f"no {what} {name} in namespace {namespace}{unseen}: {_hint(reader, namespace, name)}")


def _hint(reader: Reader, namespace: str, name: str) -> str:
    with suppress(ForbiddenError):
        sets = map(name_of, reader.fetch(kinds.SET, namespace) or ())
        if close := difflib.get_close_matches(name, list(sets), n=1):
            return f"did you mean pcs/{close[0]}?"
    return "`grove tree` lists them; or pass --namespace"
