"""Sends objects by server-side apply and explains refusals, for `grove apply` and `grove diff`."""

import re
import time
from typing import TYPE_CHECKING
from urllib.parse import quote

from grove_api import ApiError, ConflictError, NotFoundError
from grove_api.kube.resource import APIResource
from grovectl.cluster import path
from grovectl.errors import CommandError
from grovectl.objects import Object

if TYPE_CHECKING:
    from grove_api import GroveClient


_NEW_KIND_SECONDS = 10

_FIELD = r'[^\s:,"]+'
_FIELD_ERROR = rf"{_FIELD}: (?:(?:Invalid|Required|Duplicate|Unsupported) value|Forbidden|Not found|Too \w+)"
# Kubernetes and Grove's webhook both end a refusal with `field: error` or `[field: error, field: error]`.
_FIELD_ERRORS = re.compile(
    rf"(?: is invalid|denied the request): (?:\[(?P<several>{_FIELD}: .*)\]|(?P<one>{_FIELD_ERROR}.*))$"
)
# A quoted value is matched too, so that a comma inside it is passed over.
_NEXT_ERROR = re.compile(rf'"(?:[^"\\]|\\.)*"|(?P<comma>, )(?={_FIELD_ERROR})')


class Kinds:
    """The kinds that the cluster serves, read from its discovery once for each API version."""

    def __init__(self, client: "GroveClient") -> None:
        self._client = client
        self._known: dict[tuple[str, str], APIResource] = {}
        self._retry_until = 0.0

    def expect_new(self) -> None:
        """Make `find` retry for a while, because a kind is served only a moment after its CRD is accepted."""
        self._retry_until = time.monotonic() + _NEW_KIND_SECONDS

    def find(self, api_version: str, kind: str) -> APIResource:
        while (api_version, kind) not in self._known:
            self._discover(api_version)
            if (api_version, kind) in self._known:
                break
            if time.monotonic() > self._retry_until:
                raise CommandError(
                    f"the cluster has no kind {kind} in {api_version}: check the spelling, or install its CRD"
                )
            time.sleep(0.2)
        return self._known[api_version, kind]

    def _discover(self, api_version: str) -> None:
        escaped = quote(api_version)
        try:
            listed = self._client.request("GET", f"/{'apis' if '/' in api_version else 'api'}/{escaped}")
        except NotFoundError:
            return
        for each in listed.get("resources", []):
            if "/" not in each["name"]:  # The others are subresources.
                resource = APIResource(escaped, each["kind"], each["name"], each["namespaced"])
                self._known[api_version, resource.kind] = resource


def path_of_manifest(body: Object, kinds: Kinds, asked: str | None, default: str) -> str:
    """Return an object's URL path. Its namespace is its own, else the one `asked` for with -n, else `default`."""
    resource, own = kinds.find(body["apiVersion"], body["kind"]), body["metadata"].get("namespace")
    if resource.namespaced and own and asked and own != asked:
        raise CommandError(f"metadata.namespace is {own}, but --namespace is {asked}: drop one of them")
    return path(resource, str(own or asked or default), body["metadata"]["name"])


def send(client: "GroveClient", url: str, body: Object, *, force: bool, dry_run: bool = False) -> Object:
    """Apply one object, and return it as the API server stored it."""
    params = {"fieldManager": "grove", "fieldValidation": "Strict", "force": force}
    params["dryRun"] = "All" if dry_run else None
    return client.request("PATCH", url, params=params, body=body, content_type="application/apply-patch+yaml")


def conflict_remedy(error: Exception) -> str:
    """Return the words to append to an error that says that another tool owns a field, and otherwise ""."""
    is_field_conflict = isinstance(error, ConflictError) and "Apply failed" in str(error)
    return "; pass --force-conflicts to take these fields over" if is_field_conflict else ""


def problems_of(error: Exception) -> list[tuple[str, str]]:
    """Split a refusal into its errors, each with the path of its field, or "" if it names none."""
    text = str(error)
    lines = error.message.splitlines() if isinstance(error, ApiError) else []
    if found := _FIELD_ERRORS.search(text):
        listed = found["several"] or found["one"]
        errors = _NEXT_ERROR.sub(lambda match: "\n" if match["comma"] else match[0], listed).splitlines()
        return [(each.partition(": ")[0], each) for each in errors]
    if len(lines) > 1 and lines[0].endswith("errors:"):  # Fields that the schema lacks, or of the wrong type.
        errors = [line.strip().removeprefix(".") for line in lines[1:] if line.strip()]
        return [(each.partition(": ")[0], each) for each in errors]
    if len(lines) > 1 and conflict_remedy(error):
        return _conflicts([lines[0].partition(": ")[2], *lines[1:]])
    return [("", text)]


def _conflicts(lines: list[str]) -> list[tuple[str, str]]:
    """Read lines of `conflicts with "manager":`, each followed by that manager's fields as `- .spec.field`."""
    found, manager = [], ""
    for line in lines:
        if line.startswith("- "):
            field = line.removeprefix("- ").removeprefix(".")
            found.append((field, f"{field}: conflicts with {manager}"))
        else:
            manager = line.removeprefix("conflicts with ").removesuffix(":")
    return found or [("", " ".join(lines))]


def with_indices(field: str, body: Object) -> str:
    """Replace each `[name="a"]`, by which server-side apply names an item of a list, with that item's index."""
    value: object = body
    steps = []
    for step in re.findall(r'\[name="[^"]*"\]|\[[^]]*\]|\.?[^.[]+', field):
        if isinstance(value, list):
            selectors = [isinstance(each, dict) and f'[name="{each.get("name")}"]' for each in value]
            if step in selectors:
                index = selectors.index(step)
                value, step = value[index], f"[{index}]"
        elif isinstance(value, dict):
            value = value.get(step.removeprefix("."))
        steps.append(step)
    return "".join(steps)
