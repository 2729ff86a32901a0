"""The cliques, their roles, their groups and their start order."""

from graphlib import CycleError, TopologicalSorter

from grove_api.validation._findings import INVALID, REQUIRED, Finding, Findings, repeats
from grove_api.validation._node import shorten
from grove_api.validation._workload import Clique, Context, Workload

_MOST_CYCLES = 5


def check_structure(workload: Workload, context: Context) -> Findings:
    cliques, groups = workload.cliques, workload.groups
    if not cliques:
        yield Finding(workload.template["cliques"], REQUIRED, "add at least one clique")
    yield from repeats((clique.node["name"] for clique in cliques), "give each clique a name of its own")
    yield from repeats(
        (clique.spec["roleName"] for clique in cliques), "give each clique its own roleName", anywhere=True
    )
    yield from repeats((group.node["name"] for group in groups), "give each group a name of its own")

    members = []
    for group in groups:
        listed = group.node["cliqueNames"]
        if not listed.entries:
            yield Finding(listed, REQUIRED, "list at least one clique, or remove the group")
        members += listed.entries
    for member in members:
        if member.text not in workload.clique_named:
            yield Finding(member, INVALID, "no clique has this name", workload.clique_named)
    yield from repeats(members, "a clique can be listed only once, and in only one group")


def check_start_order(workload: Workload, context: Context) -> Findings:
    if workload.template["cliqueStartupType"].text != "CliqueStartupTypeExplicit":
        return
    for clique in workload.cliques:
        entries = clique.spec["startsAfter"].entries
        for entry in entries:
            if not entry.text.strip():
                yield Finding(entry, REQUIRED, "name a clique, or remove the entry")
            elif entry.text == clique.name:
                yield Finding(entry, INVALID, "a clique cannot start after itself: remove the entry")
            elif entry.text not in workload.clique_named:
                yield Finding(entry, INVALID, "no clique has this name", workload.clique_named)
        yield from repeats(entries, "list each clique once")
    yield from _check_cycles(workload.clique_named)


def _check_cycles(cliques: dict[str, Clique]) -> Findings:
    waits_for = {
        name: [e.text for e in clique.spec["startsAfter"].entries if e.text in cliques and e.text != name]
        for name, clique in cliques.items()
    }
    for _ in range(_MOST_CYCLES):
        try:
            TopologicalSorter(waits_for).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
        else:
            return
        order = " after ".join(map(shorten, cycle))
        detail = f"these cliques would wait for each other for ever, so remove one entry: {order}"
        yield Finding(cliques[cycle[0]].spec["startsAfter"], INVALID, detail)
        for name in cycle:
            waits_for[name] = []
