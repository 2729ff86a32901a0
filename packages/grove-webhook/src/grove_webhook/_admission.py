"""Runs the defaulting and validation rules of `grove_api` on an admission request."""

from grove_api import validation
from grove_api.defaults import default_pod_clique_set, default_warnings
from grove_webhook._facts import Lookups
from grove_webhook._omitted_replicas import settle_omitted_replicas
from grove_webhook._patch import json_patch
from grove_webhook._review import Request, Verdict


async def default_set(request: Request, _lookups: Lookups) -> Verdict:
    # Add no defaults if only the metadata changes. Otherwise a new label could start a new generation.
    if request.submitted is None or request.keeps_spec:
        return Verdict()
    manifest, warnings = settle_omitted_replicas(request, request.submitted)
    defaulted = default_pod_clique_set(manifest, version=request.version, stored=request.stored)
    return Verdict(
        patch=json_patch(request.submitted, defaulted), warnings=warnings + default_warnings(manifest)
    )


async def validate_set(request: Request, lookups: Lookups) -> Verdict:
    if request.submitted is None:
        return Verdict()
    needs = validation.needed_facts(request.submitted, stored=request.stored, config=lookups.config)
    facts = await lookups.facts(needs, request.user)
    return _reply(validation.validate_pod_clique_set(request.submitted, stored=request.stored, facts=facts))


async def validate_binding(request: Request, lookups: Lookups) -> Verdict:
    if request.submitted is None:
        return Verdict()
    facts = await lookups.facts(validation.Needs(), request.user)
    return _reply(
        validation.validate_cluster_topology_binding(request.submitted, stored=request.stored, facts=facts)
    )


def _reply(verdict: validation.Verdict) -> Verdict:
    return Verdict(
        refusal=None if verdict.allowed else verdict.message,
        warnings=[str(warning) for warning in verdict.warnings],
    )
