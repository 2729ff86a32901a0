"""What must hold after every change, and what must hold at rest. Written without the plan's own code."""

from collections import Counter

from grove_api import kinds, labels
from simulation.budgets import BudgetAuditor
from simulation.components import place_of
from simulation.revisions import RevisionAuditor
from simulation.users import SET_NAME
from simulation.world import active, label, name, owner, ready, stamp, uid

BASE_ENTRY = {"epoch": "0", "role": "Anchor"}


def _is_held(pod):
    return {"name": labels.SCHEDULING_GATE} in pod["spec"].get("schedulingGates", ())


def _index(pod):
    return int(label(pod, labels.POD_INDEX))


class Watchman:
    """The operator's view may be stale, so gates are judged by what has ever been true."""

    def __init__(self, sim):
        self.sim, self.world = sim, sim.world
        self.listed, self.placed, self.spares = set(), set(), set()
        self.gangs_that_ran, self.deleted_pods = set(), []
        self.world.observers.append(self._changed)

    def _changed(self, resource, old, new):
        if self.sim.process.is_writing:
            assert owner(old or new) != "stranger", f"wrote to a stranger's {resource.kind}"
        if resource is kinds.GANG and new:
            groups = new["spec"].get("podgroups", ())
            self.listed |= {(name(new), pod["name"]) for group in groups for pod in group["podReferences"]}
        if resource is kinds.GROUP and new:
            indices = new.get("status", {}).get("spareReplicaIndices", ())
            self.spares |= {_scaled_gang(name(new), index, _offset(new)) for index in indices}
        if resource in (kinds.POD, kinds.CLIQUE, kinds.GROUP):
            self._note_placements()
        if resource is kinds.POD and owner(old or new) != "stranger":
            self._pod_changed(old, new)

    def _pod_changed(self, old, new):
        if self.sim.process.is_writing and old and active(old) and not (new and active(new)):
            self.deleted_pods.append(old)
        if new and "nodeName" in new["spec"]:
            self.gangs_that_ran.add(label(new, labels.POD_GANG))
        if new and old is None:
            twins = [p for p in self.world.all(kinds.POD) if owner(p) == owner(new) and active(p)]
            assert [_index(pod) for pod in twins].count(_index(new)) == 1, f"{name(new)} has a twin"
        if new and not _is_held(new) and (old is None or _is_held(old)):
            assert (label(new, labels.POD_GANG), name(new)) in self.listed, f"no gang lists {name(new)}"
            waits = label(new, labels.POD_GANG) not in self.spares | self.gangs_that_ran
            if (base := label(new, labels.BASE_POD_GANG)) and waits:
                self._check_base(base, new)
            for other in self.world.all(kinds.POD):
                is_predecessor = label(other, labels.CLIQUE) == label(new, labels.CLIQUE) and owner(
                    other
                ) != owner(new)
                if is_predecessor and other.get("status", {}).get("phase") != "Failed":
                    gone_at = other["metadata"].get("deletionTimestamp", "never")
                    assert gone_at <= stamp(self.world.now), f"{name(new)} was released beside {name(other)}"

    def _note_placements(self):
        scheduled = Counter(
            owner(p) for p in self.world.all(kinds.POD) if active(p) and "nodeName" in p["spec"]
        )
        for clique in self.world.all(kinds.CLIQUE):
            if scheduled[uid(clique)] >= min(clique["spec"]["replicas"], clique["spec"]["minAvailable"]):
                self.placed.add(name(clique))

    def _check_base(self, base, pod):
        cliques = [
            clique for clique in self.world.all(kinds.CLIQUE) if label(clique, labels.POD_GANG) == base
        ]
        # A clique of a set that was made anew since is not the one that this pod waited for.
        older = [
            c for c in cliques if int(uid(c).removeprefix("uid-")) < int(owner(pod).removeprefix("uid-"))
        ]
        older = [each for each in older if labels.JOINED_AT not in each["metadata"].get("annotations", {})]
        waiting = [name(clique) for clique in older if name(clique) not in self.placed]
        assert not waiting, f"{name(pod)} was released before {waiting}"


class Audits:
    """All that is checked after every change. A seeded scenario makes this before it creates its set."""

    def __init__(self, sim):
        self.watchman = Watchman(sim)
        self.budgets = BudgetAuditor(sim)
        self.revisions = RevisionAuditor(sim)


def check_converged(world):
    stored = world.objects[kinds.SET].get(SET_NAME)
    everything = {
        r: [item for item in world.all(r) if owner(item) != "stranger"]
        for r in list(world.objects)
        if r.namespaced
    }
    if stored is None:
        assert not any(everything.values())
        return
    replicas = [name(service) for service in everything.get(kinds.SERVICE, ())]
    assert len(replicas) == stored["spec"]["replicas"]
    gangs, groups = _expected(world, stored["spec"]["template"], replicas)
    _check_same(groups, world.all(kinds.GROUP))
    _check_same(gangs, everything.get(kinds.GANG, ()))
    cliques = {clique for held in gangs.values() for clique in held}
    cliques |= {
        f"{replica}-{key}" for replica in replicas for key in _standalones(stored["spec"]["template"])
    }
    _check_same(cliques, world.all(kinds.CLIQUE))

    members = {clique: _check_clique(world, world.get(kinds.CLIQUE, clique)) for clique in cliques}
    pods = 0
    for gang, held in gangs.items():
        listed = {g["name"]: g["podReferences"] for g in world.get(kinds.GANG, gang)["spec"]["podgroups"]}
        assert world.get(kinds.GANG, gang)["status"]["phase"] == "Running"
        for clique, share in held.items():
            names = [
                key for key in members[clique] if label(world.get(kinds.POD, key), labels.POD_GANG) == gang
            ]
            assert [pod["name"] for pod in listed.pop(clique, ())] == names
            assert len(names) == (len(members[clique]) if share is None else share)
            pods += len(names)
        assert not listed
    _check_current(world, stored)
    assert pods == len(everything.get(kinds.POD, ()))
    for resource in kinds.OF_A_SET:
        assert world.children(resource, stored), f"no {resource.kind}"
    for resource, items in everything.items():
        for item in items:
            assert (
                resource is kinds.SET or labels.common(SET_NAME).items() <= item["metadata"]["labels"].items()
            )
            if resource in (kinds.SET, kinds.GROUP, kinds.CLIQUE):
                assert item["status"].get("observedGeneration") == item["metadata"]["generation"], name(item)
                assert item["status"].get("replicas", 0) == item["spec"]["replicas"]
                leftovers = ("lastErrors", "recreations", "spareReplicaIndices", "failingSince")
                assert not any(map(item["status"].get, leftovers)), item["status"]
                assert "updateEndedAt" in item["status"].get("updateProgress", ["updateEndedAt"])


def _check_same(expected, items):
    found = sorted(map(name, items))
    assert sorted(expected) == found, f"expected {sorted(expected)}, found {found}"


def _check_current(world, stored):
    if (stored["spec"].get("updateStrategy") or {}).get("type") == "OnDelete":
        return
    templates = {
        clique["name"]: clique["spec"]["podSpec"] for clique in stored["spec"]["template"]["cliques"]
    }
    for clique in world.all(kinds.CLIQUE):
        image = templates[place_of(clique)[1]]["containers"][0]["image"]
        for pod in world.children(kinds.POD, clique):
            assert pod["spec"]["containers"][0]["image"] == image, f"{name(pod)} is old"
            assert label(pod, labels.SPARE) is None


def _standalones(template):
    members = {key for config in template.get("podCliqueScalingGroups", ()) for key in config["cliqueNames"]}
    return [clique["name"] for clique in template["cliques"] if clique["name"] not in members]


def _expected(world, template, replicas):
    """By gang, its cliques: with the number of pods if it has only a share of them."""
    gangs, groups = {}, []
    for replica in replicas:
        gang_map = world.objects[kinds.GANG_MAP].get(replica)
        entries = gang_map["spec"]["entries"] if gang_map else []
        if not gang_map:
            gangs[replica] = dict.fromkeys(f"{replica}-{key}" for key in _standalones(template))
        for entry in entries:
            if shares := {f"{replica}-{key}": count for key, count in entry.get("podCliques", {}).items()}:
                gangs[gang_of(replica, entry)] = shares
        for config in template.get("podCliqueScalingGroups", ()):
            groups.append(group := f"{replica}-{config['name']}")
            listed = [
                (i, e) for e in entries for i in e.get("pcsgReplicaIndices", {}).get(config["name"], ())
            ]
            live = world.get(kinds.GROUP, group)
            labelled = {place_of(c)[0]: label(c, labels.POD_GANG) for c in world.children(kinds.CLIQUE, live)}
            assert len(labelled) == live["spec"]["replicas"], f"{group} has the replicas {sorted(labelled)}"
            assert not gang_map or sorted(index for index, _ in listed) == sorted(labelled), entries
            has_gaps = live["metadata"]["annotations"].keys() & {
                labels.REPLICA_INDICES,
                labels.SCALED_GANG_OFFSET,
            }
            for index in labelled:
                predictable = (
                    {"epoch": "1", "role": "Tail"} if index >= config["minAvailable"] else BASE_ENTRY
                )
                gang = gang_of(replica, dict(listed).get(index, predictable), config, index, _offset(live))
                # After a scale-in that left gaps, or a new minimum, its gang depends on when it was last created.
                held = gangs.setdefault(labelled[index] if has_gaps and not gang_map else gang, {})
                held |= dict.fromkeys(f"{group}-{index}-{clique}" for clique in config["cliqueNames"])
    return gangs, groups


def gang_of(replica, entry, config=None, index=0, offset=None):
    if entry["role"] == "Anchor":
        return replica if entry["epoch"] == "0" else f"{replica}-{entry['epoch']}"
    if entry["epoch"] == "1":
        return _scaled_gang(f"{replica}-{config['name']}", index, offset or config["minAvailable"])
    return f"{replica}-{entry['epoch']}-{config['name']}-{index}"


def _offset(group):
    annotations = group["metadata"].get("annotations", {})
    return int(annotations.get(labels.SCALED_GANG_OFFSET, group["spec"]["minAvailable"]))


def _scaled_gang(group, index, offset):
    return f"{group}-{index - offset}" if index >= offset else f"{group}-r{index}"


def _check_clique(world, clique):
    pods, size = world.children(kinds.POD, clique), clique["spec"]["replicas"]
    assert len(pods) == size == clique["status"]["readyReplicas"] == clique["status"]["updatedReplicas"]
    assert all(map(ready, pods))
    if group := label(clique, labels.GROUP):
        assert sorted(map(_index, pods)) == list(range(size)), f"{name(clique)} has a hole"
        prefix = f"{group}-{label(clique, labels.GROUP_REPLICA_INDEX)}-"
        order = [prefix + key for key in world.get(kinds.GROUP, group)["spec"]["cliqueNames"]]
        offset = sum(
            world.get(kinds.CLIQUE, key)["spec"]["replicas"] for key in order[: order.index(name(clique))]
        )
        assert all(label(pod, labels.GROUP_POD_INDEX) == str(offset + _index(pod)) for pod in pods)
    return sorted(map(name, pods))


async def check_silent(sim):
    """At rest nothing is due, and a new operator finds nothing to write."""
    assert not sim.process.snapshot.state.failures, sim.process.snapshot.state.failures
    assert not sim.process.snapshot.state.unreconciled
    assert not sim.process.snapshot.state.established
    await sim.restart()
    await sim.settle()
    assert sim.process.writes == []
    assert not sim.process.timers
