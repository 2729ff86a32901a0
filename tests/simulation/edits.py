"""Edits of a live set's shape. Each takes the simulation and a copy of the set's spec, and changes that copy."""

import copy
from contextlib import suppress

from grove_api import GroveError, kinds
from grove_api.defaults import default_pod_clique_set
from grove_api.rollout.history import read_history
from grove_api.rollout.undo import previous_revision, restored, without_partitions
from grove_api.validation import Facts, validate_pod_clique_set
from simulation.components import roles_of
from simulation.small_sets import role
from simulation.users import SET_NAME

GROUPS = "podCliqueScalingGroups"
CLAIM = {
    "metadata": {"name": "weights"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
_TYPE = {"apiVersion": "grove.io/v1alpha1", "kind": "PodCliqueSet"}
_CLIQUE_NAMES = ("router", "cache", "leader", "worker", "pre", "embed", "rank")
_GROUP_NAMES = ("decode", "prefill", "pool")


def admitted(sim, edit):
    """Returns the set as it would be stored after the edit, or None if admission refuses it or nothing changes."""
    stored = sim.world.get(kinds.SET, SET_NAME)
    manifest, spec = _TYPE | {"metadata": {"name": SET_NAME}}, copy.deepcopy(stored["spec"])
    spec["template"].setdefault(GROUPS, [])
    edit(sim, spec)
    before = manifest | {"spec": stored["spec"]}
    edited = default_pod_clique_set(manifest | {"spec": spec}, stored=before)
    if (
        validate_pod_clique_set(edited, stored=before, facts=Facts()).errors
        or edited["spec"] == stored["spec"]
    ):
        return None
    return stored | {"spec": edited["spec"]}


def store(sim, edited):
    sim.world.patch(
        kinds.SET, SET_NAME, {"spec": _difference(sim.world.get(kinds.SET, SET_NAME)["spec"], edited["spec"])}
    )


def _difference(before, after):
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    return dict.fromkeys(before) | {key: _difference(before.get(key), value) for key, value in after.items()}


def _some(sim, entries):
    entries = list(entries)
    return [sim.random.choice(entries)] if entries else []


def _some_role(sim, spec):
    return _some(sim, roles_of(spec["template"]).values())


def _unused(sim, names, entries):
    return _some(sim, (name for name in names if all(each["name"] != name for each in entries)))


def _new_clique(sim, spec):
    """Adds a clique, which is like the others in what it tolerates, and yields it if a name was free."""
    cliques = spec["template"]["cliques"]
    for key in _unused(sim, _CLIQUE_NAMES, cliques):
        clique = role(key, sim.random.randint(1, 2), minimum=sim.random.choice((1, None)))
        clique["spec"]["podSpec"] = cliques[0]["spec"]["podSpec"] | clique["spec"]["podSpec"]
        cliques.insert(sim.random.randint(0, len(cliques)), clique)
        yield clique


def _drop_cliques(spec, names):
    spec["template"]["cliques"] = [each for each in spec["template"]["cliques"] if each["name"] not in names]
    for clique in spec["template"]["cliques"]:
        if "startsAfter" in clique["spec"]:
            clique["spec"]["startsAfter"] = [
                each for each in clique["spec"]["startsAfter"] if each not in names
            ]


def add_clique(sim, spec):
    for clique in _new_clique(sim, spec):
        clique["rollingUpdate"] = {}


def add_group(sim, spec):
    for key in _unused(sim, _GROUP_NAMES, spec["template"][GROUPS]):
        members = [clique["name"] for clique in _new_clique(sim, spec)]
        group = {
            "name": key,
            "cliqueNames": members,
            "replicas": sim.random.randint(1, 2),
            "rollingUpdate": {},
        }
        spec["template"][GROUPS].append(group)


def remove_role(sim, spec):
    for entry in _some_role(sim, spec):
        spec["template"][GROUPS] = [each for each in spec["template"][GROUPS] if each is not entry]
        _drop_cliques(spec, entry.get("cliqueNames", [entry["name"]]))


def rename_role(sim, spec):
    for entry in _some_role(sim, spec):
        names, entries = (_GROUP_NAMES, GROUPS) if "cliqueNames" in entry else (_CLIQUE_NAMES, "cliques")
        for key in _unused(sim, names, spec["template"][entries]):
            entry["name"] = key


def add_member(sim, spec):
    for group in _some(sim, spec["template"][GROUPS]):
        group["cliqueNames"] += [clique["name"] for clique in _new_clique(sim, spec)]


def drop_member(sim, spec):
    """The member leaves the set, or becomes a standalone clique."""
    for group in _some(sim, spec["template"][GROUPS]):
        key = group["cliqueNames"].pop(sim.random.randrange(len(group["cliqueNames"])))
        if sim.random.random() < 0.6:
            _drop_cliques(spec, [key])
        for clique in spec["template"]["cliques"]:
            clique |= {"rollingUpdate": {}} if clique["name"] == key else {}


def move_into_group(sim, spec):
    for group in _some(sim, spec["template"][GROUPS]):
        for clique in _some(sim, (each for each in roles_of(spec["template"]).values() if "spec" in each)):
            group["cliqueNames"].append(clique["name"])
            for key in ("rollingUpdate", "disruptionBudget"):
                clique.pop(key, None)


def resize_member(sim, spec):
    for clique in _some(sim, (each for each in spec["template"]["cliques"] if "rollingUpdate" not in each)):
        clique["spec"] |= dict.fromkeys(("replicas", "minAvailable"), sim.random.randint(1, 3))


def change_minimum(sim, spec):
    for entry in _some(sim, spec["template"]["cliques"] + spec["template"][GROUPS]):
        sized = entry.get("spec", entry)
        sized["minAvailable"] = sim.random.randint(1, max(1, sized["replicas"]))


def change_role_name(sim, spec):
    sim.random.choice(spec["template"]["cliques"])["spec"]["roleName"] = f"role-{sim.world.version}"


def change_start_order(sim, spec):
    cliques, order = spec["template"]["cliques"], sim.random.choice(("AnyOrder", "InOrder", "Explicit"))
    spec["template"]["cliqueStartupType"] = f"CliqueStartupType{order}"
    sim.random.shuffle(cliques)
    for place, clique in enumerate(cliques):
        earlier = _some(sim, cliques[:place]) if order == "Explicit" else ()
        clique["spec"]["startsAfter"] = [each["name"] for each in earlier]


def change_constraint(sim, spec):
    if not sim.world.all(kinds.TOPOLOGY_BINDING):
        return
    for entry in _some(sim, [spec["template"], *spec["template"]["cliques"], *spec["template"][GROUPS]]):
        if not entry.pop("topologyConstraint", None):
            pack = {sim.random.choice(("required", "required", "preferred")): "rack"}
            entry["topologyConstraint"] = {"topologyName": "site", "pack": pack}


def change_volumes(sim, spec):
    """No volume is ever bound here, which gang scheduling would wait for."""
    clique = sim.random.choice(spec["template"]["cliques"])
    if not sim.world.all(kinds.NODE) and not clique.pop("volumeClaimTemplates", None):
        clique["volumeClaimTemplates"] = [CLAIM]


def change_image(sim, spec):
    for clique in sim.random.choices(spec["template"]["cliques"], k=2):
        clique["spec"]["podSpec"]["containers"][0]["image"] = sim.random.choice(("v0", "v1", "v2", "v3"))


def change_pace(sim, spec):
    for entry in _some_role(sim, spec):
        entry["rollingUpdate"][sim.random.choice(("maxUnavailable", "maxSurge"))] = sim.random.choice(
            ("25%", "50%")
        )


def change_scope(sim, spec):
    if not spec["updateStrategy"].pop("updateScope", None):
        spec["updateStrategy"]["updateScope"] = "AllComponents"


def start_canary(sim, spec):
    paces = [spec["updateStrategy"], *(each["rollingUpdate"] for each in roles_of(spec["template"]).values())]
    sim.random.choice(paces)["partition"] = sim.random.choice((1, 1, 2, "50%", "100%"))
    sim.random.choice((change_image, change_image, change_image, resize_member, add_member, rename_role))(
        sim, spec
    )


def promote(sim, spec):
    spec |= without_partitions(spec)


def undo(sim, spec):
    pcs = sim.world.get(kinds.SET, SET_NAME)
    with suppress(GroveError):
        revision = previous_revision(pcs, read_history(pcs, sim.world.all(kinds.REVISION)))
        spec["template"] = restored(pcs, revision.readable())


EDITS = (
    *[start_canary, undo, rename_role, change_minimum, change_constraint] * 2,
    add_clique,
    add_group,
    remove_role,
    add_member,
    drop_member,
    move_into_group,
    resize_member,
    change_role_name,
    change_start_order,
    change_volumes,
    change_image,
    change_pace,
    change_scope,
    promote,
)
