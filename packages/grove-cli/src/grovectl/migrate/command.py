"""The order of the work. A plan takes the same path as a real run, without the writes."""

from grove_api import GroveClient
from grovectl import output
from grovectl.errors import CommandError
from grovectl.installation import read_pages
from grovectl.migrate import cluster, kai, sets
from grovectl.migrate.bindings import ensure_binding
from grovectl.migrate.cluster import Json
from grovectl.migrate.prune import prune
from grovectl.migrate.run import Run
from grovectl.workloads import name_of


def migrate_topology(client: GroveClient, *, apply: bool, remove_old: bool, topology: str | None) -> bool:
    """Says whether every object was, or can be, migrated."""
    output.note(f"{'Migrating' if apply else 'Reading'} {client.server}")
    run = Run(client, apply)
    crd = cluster.read_old_crd(client)
    olds = read_pages(client, cluster.old_path(crd)) if crd else []
    bindings = cluster.read_bindings(client, crd)
    old_names = [name_of(old) for old in olds]
    if topology is not None and topology not in (known := {*old_names, *bindings}):
        raise CommandError(
            f"--topology: no ClusterTopology or ClusterTopologyBinding is called {topology}: "
            + (f"choose among {', '.join(sorted(known))}" if known else "create the binding first")
        )

    choices = sets.Choices(_migrate_objects(run, olds, bindings), [topology] if topology else old_names)
    for found in filter(sets.needs_migration, read_pages(client, f"{cluster.GROVE}/podcliquesets")):
        with run.attempt(sets.title(found)):
            sets.migrate_set(run, found, choices)
    if crd and remove_old and not run.failures:
        prune(run, crd)
    _summarise(run, old_crd_stays=crd is not None and (not remove_old or run.failures > 0))
    return not run.failures


def _migrate_objects(run: Run, olds: list[Json], existing: dict[str, Json]) -> dict[str, Json]:
    """The bindings that sets can be pointed at afterwards."""
    usable = dict(existing)
    topologies = cluster.read_kai_topologies(run.client) if olds else []
    for old in olds:
        name = name_of(old)
        with run.attempt(f"clustertopology/{name}"):
            usable[name] = ensure_binding(run, old, usable.pop(name, None))
            for topology in topologies:
                if kai.is_owned_by(topology, old):
                    with run.attempt(kai.title(topology)):
                        kai.hand_over(run, topology, old, usable[name])
    return usable


def _summarise(run: Run, *, old_crd_stays: bool) -> None:
    changes = output.count(run.changes, "change")
    if run.changes:
        output.note(f"{changes} made." if run.apply else f"{changes} planned, none made: pass --apply.")
    elif not run.failures:
        output.note("Nothing to migrate.")
    if run.failures:
        stays = " The old CRD stays until then." if old_crd_stays else ""
        output.note(f"{output.count(run.failures, 'error')}: mend what is named, and run this again.{stays}")
    elif old_crd_stays:
        output.note(f"Pass --apply --prune to remove the CRD {cluster.OLD_CRD} and its objects as well.")
