"""From a ClusterTopology to the ClusterTopologyBinding of the same name."""

from grove_api.validation import validate_cluster_topology_binding
from grovectl.errors import CommandError
from grovectl.migrate.cluster import BINDINGS, Json
from grovectl.migrate.run import Run
from grovectl.workloads import name_of

# The order of a ClusterTopology's levels meant nothing: the domain's name gave its width.
_WIDEST_FIRST = ("region", "zone", "datacenter", "block", "rack", "host", "numa")


def ensure_binding(run: Run, old: Json, existing: Json | None) -> Json:
    """The binding that replaces `old`. In a plan it may not exist yet, and then has no UID."""
    if existing:
        check_equal(old, existing)
        return existing
    if unknown := _unknown_domains(old):
        raise CommandError(
            f"cannot tell how wide {', '.join(unknown)} is, as it is none of {', '.join(_WIDEST_FIRST)}: "
            f"create the ClusterTopologyBinding {name_of(old)} with these levels, widest first, and run "
            f"this again: {_shown(_levels(old))}"
        )
    levels = _ordered(old)
    spec: Json = {"levels": [{"domain": domain, "key": key} for domain, key in levels]}
    if references := _references(old):
        spec["schedulerTopologyBindings"] = references
    # No labels or annotations: they would make a deployment tool take the binding for its own, and prune it.
    binding = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "ClusterTopologyBinding",
        "metadata": {"name": name_of(old)},
        "spec": spec,
    }
    if errors := validate_cluster_topology_binding(binding).errors:
        raise CommandError(f"its binding would be refused, so mend it first: {'; '.join(map(str, errors))}")
    if run.apply:
        binding = run.client.request("POST", BINDINGS, body=binding)
    run.report(f"clustertopologybinding/{name_of(old)}", f"create with the levels {_shown(levels)}")
    return binding


def check_equal(old: Json, binding: Json) -> None:
    title, theirs = f"the ClusterTopologyBinding {name_of(binding)}", _levels(binding)
    if "deletionTimestamp" in binding["metadata"]:
        raise CommandError(f"{title} is being deleted: run this again once it is gone")
    # Where a domain of unknown width goes is for the binding's author to say.
    known = [level for level in theirs if level[0] in _WIDEST_FIRST]
    if sorted(theirs) != sorted(_levels(old)) or known != _ordered(old):
        wanted = _levels(old) if _unknown_domains(old) else _ordered(old)
        raise CommandError(
            f"{title} exists with the levels {_shown(theirs)}, not {_shown(wanted)}, and is left as it is: "
            "make the two agree, or delete the binding"
        )
    for reference in _references(old):
        if reference not in binding["spec"].get("schedulerTopologyBindings", ()):
            raise CommandError(
                f"{title} exists without the topology {reference.get('topologyReference')} of "
                f"{reference.get('schedulerName')}: add it to spec.schedulerTopologyBindings"
            )


def _levels(found: Json) -> list[tuple[str, str]]:
    levels = found.get("spec", {}).get("levels") or ()
    return [(str(level.get("domain", "")), str(level.get("key", ""))) for level in levels]


def _ordered(old: Json) -> list[tuple[str, str]]:
    return [level for domain in _WIDEST_FIRST for level in _levels(old) if level[0] == domain]


def _unknown_domains(old: Json) -> list[str]:
    return [repr(domain) for domain, _ in _levels(old) if domain not in _WIDEST_FIRST]


def _references(old: Json) -> list[Json]:
    return list(old.get("spec", {}).get("schedulerTopologyReferences") or ())


def _shown(levels: list[tuple[str, str]]) -> str:
    return ", ".join(f"{domain}={key}" for domain, key in levels)
