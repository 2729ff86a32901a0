"""Kinds and names as kubectl's users write them: `pcs/llm`, `pclq a b`, `pcs,pg`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grovectl.errors import CommandError
from grovectl.objects import Object, name_of

SHORT_NAMES = {
    kinds.SET: "pcs",
    kinds.GROUP: "pcsg",
    kinds.CLIQUE: "pclq",
    kinds.GANG: "pg",
    kinds.GANG_MAP: "pgm",
    kinds.POD: "pod",
    kinds.TOPOLOGY_BINDING: "ct",
}
USUAL = [resource for resource in SHORT_NAMES if resource is not kinds.GANG_MAP]
"""The kinds that are read when the user names none. A PodGangMap is left out, because it has the name of its base
gang and older releases do not serve the kind."""
SPELLINGS = {"po": kinds.POD} | {
    word + suffix: resource
    for resource, short in SHORT_NAMES.items()
    for word in (short, resource.kind.lower(), resource.plural)
    for suffix in ("", *([f".{resource.group}"] if resource.group else ()))
}

_BY_KIND = {resource.kind: resource for resource in SHORT_NAMES}
_NAME = re.compile(r"[A-Za-z0-9][-A-Za-z0-9._]*")


class Reference(NamedTuple):
    """A kind and a name from the command line."""

    resource: APIResource
    name: str = ""
    """An empty name means every object of the kind."""


def parse(text: str) -> tuple[APIResource | None, str]:
    """Split `KIND/NAME` into its kind and name. A bare `NAME` has the kind None."""
    kind, slash, name = text.rpartition("/")
    resource = _kind(kind) if slash else None
    if not _NAME.fullmatch(name):
        raise CommandError(f"{text!r} is not a name: write NAME or KIND/NAME, such as pcs/llm")
    return resource, name


def references(words: Sequence[str], *, bare: APIResource | None = None) -> list[Reference]:
    """Parse `KIND[,KIND]... [NAME]...` or `KIND/NAME...`. A name with no kind has the kind `bare`, if given."""
    first, *rest = words
    if "/" in first or (bare and not _are_kinds(first)):
        found = []
        for word in words:
            resource, name = parse(word)
            if not (resource := resource or (None if "/" in first else bare)):
                raise CommandError(f"{word} has no kind: write KIND/NAME for each, or KIND NAME NAME")
            found.append(Reference(resource, name))
        return list(dict.fromkeys(found))
    if mixed := [word for word in rest if "/" in word]:
        raise CommandError(f"{mixed[0]} has its own kind: leave out {first}")
    if first == "all":
        resources = [resource for resource in USUAL if resource.namespaced]
    else:
        resources = [*map(_kind, first.split(","))]
    named = [parse(word)[1] for word in rest] or [""]
    return list(dict.fromkeys(Reference(resource, name) for resource in resources for name in named))


def one(words: Sequence[str]) -> Reference:
    """Parse the words that name one object. A single bare word is a set's name, so that a set may be called `pod`."""
    if len(words) == 1:
        resource, name = parse(words[0])
        return Reference(resource or kinds.SET, name)
    found = references(words)
    if len(found) != 1:
        raise CommandError("name one object: NAME, KIND/NAME or KIND NAME")
    return found[0]


def resource_of(obj: Object) -> APIResource:
    """Return the kind of one of Grove's objects, or of a pod."""
    return _BY_KIND[obj["kind"]]


def short_title(obj: Object) -> str:
    """Name an object as the user would type it, such as `pcs/llm`."""
    return f"{SHORT_NAMES[resource_of(obj)]}/{name_of(obj)}"


def _are_kinds(word: str) -> bool:
    return word == "all" or all(kind in SPELLINGS for kind in word.lower().split(","))


def _kind(word: str) -> APIResource:
    if word.lower() not in SPELLINGS:
        raise CommandError(f"unknown kind {word!r}: use one of {', '.join(SHORT_NAMES.values())}")
    return SPELLINGS[word.lower()]
