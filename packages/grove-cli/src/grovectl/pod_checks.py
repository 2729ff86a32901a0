"""Whether the API server will accept the pods of a set: judged by Grove's own rules, or asked in a dry run."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus

from grove_api import ApiError, kinds
from grove_api.refusals import QUOTA, remedy_for
from grove_api.validation import find_pod_mistakes
from grove_operator.dryrun import PlanError, trial_pods
from grovectl import output
from grovectl.cluster import Cluster, path
from grovectl.manifests import Manifest
from grovectl.objects import Object, namespace_of

_NO_RIGHT = "cannot create resource"
_LOOKED_UP = ("ServiceAccount", "PriorityClass", "RuntimeClass")
"""Admission refuses a pod that names a missing object of these kinds."""


def known_mistakes(
    manifest: Manifest, live: Object | None, merged: Object
) -> Iterator[tuple[int | None, str]]:
    """Yield the line and the text of each mistake in the set's pods that the stored set does not have too."""
    for problem in find_pod_mistakes(merged, stored=live):
        yield manifest.line(problem.path), str(problem)


def refusals(
    cluster: Cluster, manifest: Manifest, merged: Object, beside: Sequence[Manifest]
) -> Iterator[tuple[int | None, str]]:
    """Create a pod of each clique in a dry run, and yield the line and the text of each refusal.

    A refusal that says nothing against the pod is printed as a warning. `beside` has the objects that will be
    applied with the set.
    """
    try:
        pods = trial_pods(merged)
    except PlanError as error:
        yield manifest.line(), f"its pods cannot be tried: {error}"
        return
    url = path(kinds.POD, namespace_of(merged))
    for index, clique in enumerate(each["name"] for each in merged["spec"]["template"]["cliques"]):
        line = manifest.line(f"spec.template.cliques[{index}].spec.podSpec")
        if clique not in pods:
            yield line, f"the pods of clique {clique} cannot be tried: `grove render` says what they wait for"
            continue
        try:
            cluster.client.request("POST", url, params={"dryRun": "All"}, body=pods[clique])
        except ApiError as error:
            if error.code == HTTPStatus.FORBIDDEN and _NO_RIGHT in error.message:
                yield (
                    manifest.line(),
                    f"--dry-run-pods needs the right to create pods, so get it or drop the flag: {error}",
                )
                return
            if why := _why_inconclusive(error, pods[clique], beside):
                output.warning(f"{manifest.title}: clique {clique}: {why}")
            else:
                remedy = remedy_for(error.message)
                yield (
                    line,
                    f"the pods of clique {clique} would be refused: {error}{f'; {remedy}' if remedy else ''}",
                )


def _why_inconclusive(error: ApiError, pod: Object, beside: Sequence[Manifest]) -> str:
    if QUOTA in error.message:
        return f"its pods are valid, but one more does not fit until others have gone: {error}"
    for each in beside:
        field = f"{each.kind[:1].lower()}{each.kind[1:]}Name"
        is_named = each.kind in _LOOKED_UP and pod["spec"].get(field) == each.name
        if is_named and each.name in error.message and "found" in error.message:
            return f"its pods were not tried: a dry run does not create {each.title}, so apply that first"
    return ""
