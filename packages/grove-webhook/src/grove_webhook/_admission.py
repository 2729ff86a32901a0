"""The verdicts: pure functions of an admission request.

An update that leaves the spec alone passes untouched, whatever the stored object holds. Otherwise a finalizer
could become impossible to remove, and a new label could start a new generation.
"""

from pydantic import ValidationError

from grove_api import ClusterTopologyBinding, PodCliqueSet
from grove_api.defaults import default_pod_clique_set, default_warnings
from grove_webhook import _field_errors
from grove_webhook._patch import json_patch
from grove_webhook._review import Request, Verdict


def default_set(request: Request) -> Verdict:
    if request.submitted is None or request.keeps_spec:
        return Verdict()
    defaulted = default_pod_clique_set(request.submitted, version=request.version, stored=request.stored)
    return Verdict(
        patch=json_patch(request.submitted, defaulted), warnings=default_warnings(request.submitted)
    )


def validate_set(request: Request) -> Verdict:
    return _validate(request, PodCliqueSet)


def validate_binding(request: Request) -> Verdict:
    return _validate(request, ClusterTopologyBinding)


def _validate(request: Request, model: type[PodCliqueSet | ClusterTopologyBinding]) -> Verdict:
    if request.submitted is None or request.keeps_spec:
        return Verdict()
    # Status is not the client's to correct: an update carries whatever was stored.
    manifest = {key: value for key, value in request.submitted.items() if key != "status"}
    try:
        model.from_manifest(manifest)
    except ValidationError as error:
        return Verdict(refusal=_field_errors.describe(error))
    return Verdict()
