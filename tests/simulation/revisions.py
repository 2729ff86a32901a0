"""The invariant that no unit changes its revision except by an update's step, judged by the true state of the world.

A revision is an image and, for a member, the size that the template gave it. The replacement of a unit is a step if:

- it takes the newest template while the update is not paused and its set replica has the turn, and
- fewer units than the budget have been moved to that template without having served since.

The second rule is what keeps a broken template from spreading.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from grove_api import kinds, labels
from simulation.components import component_of, image_of, is_member, is_spare, place_of, roles_of
from simulation.world import active, name, owner, ready, terminating, uid

STUCK_AFTER = 60
"""An old unit that has been down for this long may be replaced beyond the budget if new ones could depend on it."""


@dataclass
class Unit:
    """A standalone pod with its replacements, or a group replica."""

    revision: dict = field(default_factory=dict)
    """By the clique's name in the template."""
    vacated: float = math.inf
    """The resourceVersion at which it lost its pod or a clique, until it is whole again."""
    down_since: float = -math.inf
    """When it stopped serving. Infinite while it serves."""
    is_on_trial: bool = False
    """A step has moved it, and it has not served since."""
    may_be_gone: bool = False
    """A scale-in may have removed it, so that what takes its place is a new unit."""


class RevisionAuditor:
    def __init__(self, sim):
        self.sim, self.world = sim, sim.world
        self.steps = self.kept = 0
        """How many units were replaced by a step, and how many old ones came back as they were."""
        self._units = defaultdict(dict)
        """By the component's name, and then by pod UID or replica index."""
        self._sets = []
        """The versions of the set that the operator may still act on, each with its position in the log."""
        self._open = {}
        """The last resourceVersion at which a step could be taken, by set replica, clique and revision."""
        self._largest_budgets = defaultdict(int)
        """A step that was taken stands, even if the budget is lowered before the new pods are created."""
        self._lost_images = set()
        self.world.observers.append(self._changed)

    def _changed(self, resource, old, new):
        is_ours = self.sim.process.is_writing
        if resource is kinds.SET:
            self._set_changed(old, new)
        if is_ours:
            self._note_possible_steps()
        if owner(old or new) in (None, "stranger"):
            return
        if resource is kinds.REVISION and new is None and not is_ours:
            self._lost_images |= {revision[0] for _, _, revision in self._open} | self._images()
        elif resource is kinds.POD:
            self._pod_changed(old, new)
        elif resource in (kinds.CLIQUE, kinds.GROUP):
            self._child_changed(resource, old, new)

    def _images(self):
        units = (unit for units in self._units.values() for unit in units.values())
        return {revision[0] for unit in units for revision in unit.revision.values()}

    def _set_changed(self, old, new):
        if new:
            self._sets.append((len(self.world.log[kinds.SET]), new))
        if old is None or new is None:
            self._units.clear()
        elif new["spec"]["replicas"] < old["spec"]["replicas"]:
            for units in self._units.values():
                _mark_maybe_gone(units)

    def _possible_sets(self):
        """Returns the version of the set that the operator had heard of as it planned, and all later ones."""
        found = []
        for position, pcs in reversed(self._sets):
            found.append(pcs)
            if self.sim.process.had_heard(kinds.SET, position):
                break
        return found

    def _note_possible_steps(self):
        for pcs in self._possible_sets():
            spec = pcs["spec"]
            strategy = spec.get("updateStrategy", {})
            if strategy.get("type") == "OnDelete" or spec.get("suspend"):
                self._units.clear()  # What comes back then is meant to be new.
            turns = pcs.get("status", {}).get("updateProgress", {}).get("currentlyUpdating", ())
            assert len(turns) <= 1, "two set replicas have the turn"
            for turn in () if strategy.get("paused") else turns:
                for clique in spec["template"]["cliques"]:
                    image = image_of(clique["spec"]["podSpec"])
                    for revision in ((image,), (image, clique["spec"]["replicas"])):
                        self._open[turn["replicaIndex"], clique["name"], revision] = self.world.version

    def _child_changed(self, resource, old, new):
        is_deleted = old and not terminating(old) and (new is None or terminating(new))
        is_component = resource is kinds.GROUP or not is_member(old or new)
        if is_component:
            if is_deleted and (
                resource is kinds.GROUP or not self.sim.process.is_writing or self._is_removed(old)
            ):
                self._units.pop(name(old), None)  # What a user deletes comes back as a scale-out does.
            elif is_deleted:
                for unit in self._units[name(old)].values():
                    self._vacate(unit)
            elif old and new and new["spec"]["replicas"] < old["spec"]["replicas"]:
                _mark_maybe_gone(self._units[name(old)])
            return
        component = component_of(self.sim, resource, old or new)
        if component is None:
            return
        (index, key), units = place_of(old or new), self._units[component.name]
        if is_deleted and index in units:
            self._vacate(units[index])
        elif new and not terminating(new):
            self._member_stored(component, index, key, new)
        self._note_serving(component)

    def _is_removed(self, clique):
        templates = (pcs["spec"]["template"] for pcs in self._possible_sets())
        return any((place_of(clique)[1], False) not in roles_of(each) for each in templates)

    def _member_stored(self, component, index, key, clique):
        units = self._units[component.name]
        size = clique["metadata"].get("annotations", {}).get(labels.TEMPLATE_REPLICAS)
        revision = image_of(clique["spec"]["podSpec"]), int(size)
        if index in component.spares:
            units[index] = Unit(may_be_gone=True)
        unit = units.setdefault(index, Unit())
        if unit.may_be_gone and unit.vacated < math.inf:
            unit = units[index] = Unit()
        # OnDelete changes a member and leaves its pods. Giving it their image back replaces nothing.
        if key in unit.revision and {image_of(pod["spec"]) for pod in component.pods(clique)} == {
            revision[0]
        }:
            unit.revision[key] = revision[0], unit.revision[key][1]
        if unit.revision.get(key, revision) != revision and unit.revision[key][0] not in self._lost_images:
            self._judge(component, name(clique), unit, key, revision)
        elif unit.vacated < math.inf:
            self.kept += self._is_old(component, key, revision)
        unit.revision[key] = revision

    def _pod_changed(self, old, new):
        was_active, is_active = bool(old and active(old)), bool(new and active(new))
        if was_active == is_active and bool(old and ready(old)) == bool(new and ready(new)):
            return
        pod = old or new
        component = component_of(self.sim, kinds.POD, pod)
        if component is None:
            return
        units = self._units[component.name]
        if component.is_group and old is None:
            clique = self.world.get(kinds.CLIQUE, pod["metadata"]["ownerReferences"][0]["name"])
            unit = units.get(place_of(clique)[0])
            assert unit is None or image_of(pod["spec"]) == image_of(clique["spec"]["podSpec"]), (
                f"{name(pod)} has another revision than its replica"
            )
        elif not component.is_group and old is None and not is_spare(pod):
            self._pod_created(component, pod)
        elif not is_active and uid(pod) in units:
            self._vacate(units[uid(pod)])
        self._note_serving(component)

    def _pod_created(self, component, pod):
        """Pods have no identity, so a new one is taken to replace whichever lost one makes it right."""
        units, key, revision = self._units[component.name], component.key, (image_of(pod["spec"]),)
        lost = {each: unit for each, unit in units.items() if unit.vacated < math.inf}
        owed = {
            each: unit
            for each, unit in lost.items()
            if not unit.may_be_gone and unit.revision[key][0] not in self._lost_images
        }
        room = component.live["spec"]["replicas"] - sum(not is_spare(each) for each in component.pods())
        unit = Unit()
        if same := [each for each in owed if owed[each].revision[key] == revision]:
            unit = units.pop(same[0])
            self.kept += self._is_old(component, key, revision)
        elif len(owed) > room >= 0:
            # Of the pods that were lost together, a step takes the newest, which is the canary.
            taken = min(reversed(owed), key=lambda each: (not owed[each].is_on_trial, owed[each].down_since))
            unit = units.pop(taken)
            unit.vacated = min(each.vacated for each in owed.values())
            self._judge(component, name(pod), unit, key, revision)
        unit.revision[key], unit.vacated = revision, math.inf
        units[uid(pod)] = unit

    def _judge(self, component, what, unit, key, revision):
        change = f"{what} moves from {unit.revision[key]} to {revision}"
        last_open = self._open.get((component.set_replica, key, revision), -math.inf)
        # A Coherent step is on record before its units go, and what it has taken is replaced even during a pause.
        is_on_record = (
            last_open > 0
            and component.pcs["metadata"]["name"] + f"-{component.set_replica}"
            in (self.world.objects[kinds.GANG_MAP])
        )
        assert min(unit.vacated, self.world.version) <= last_open or is_on_record, (
            f"{change}, although no update could take that step"
        )
        if not self._may_be_stuck(component, unit) and self._has_heard_of_edits():
            units = self._units[component.name].values()
            on_trial = sum(
                each is not unit
                and each.is_on_trial
                and not each.may_be_gone
                and each.revision.get(key) == revision
                for each in units
            )
            most = max(self._largest_budgets[component.name], _most_on_trial(component))
            assert on_trial < most, f"{change}, although {on_trial} that were moved to it have yet to serve"
            unit.is_on_trial = True
        self.steps += 1

    def _has_heard_of_edits(self):
        specs = [pcs["spec"] for pcs in self._possible_sets()]
        return all(spec == specs[0] for spec in specs)

    def _may_be_stuck(self, component, unit):
        return self.world.now - unit.down_since >= STUCK_AFTER - 1

    def _is_old(self, component, key, revision):
        cliques = (each for each in component.pcs["spec"]["template"]["cliques"] if each["name"] == key)
        return any(image_of(clique["spec"]["podSpec"]) != revision[0] for clique in cliques)

    def _vacate(self, unit):
        unit.vacated = min(unit.vacated, self.world.version)
        unit.down_since = min(unit.down_since, self.world.now)

    def _note_serving(self, component):
        """Notes which units serve, and once the component is at its size, that no scale-in is under way."""
        serving, units = component.serving(), self._units[component.name]
        self._largest_budgets[component.name] = max(
            self._largest_budgets[component.name], _most_on_trial(component)
        )
        for key, unit in units.items():
            if key in serving:
                unit.down_since, unit.is_on_trial = math.inf, False
            else:
                unit.down_since = min(unit.down_since, self.world.now)
        present = (
            component.members().keys() - component.spares
            if component.is_group
            else {uid(pod) for pod in component.pods() if not is_spare(pod)}
        )
        for index in present & units.keys() if component.is_group else ():
            if component.is_whole(index):
                units[index].vacated = math.inf
        size = component.live["spec"]["replicas"]
        if len(present) >= size:
            for key in [key for key in units if key not in present]:
                del units[key]
        if len(present) == size and self._has_its_replicas(component.pcs):
            for key in present & units.keys():
                units[key].may_be_gone = False

    def _has_its_replicas(self, pcs):
        children = self.world.children(kinds.CLIQUE, pcs) + self.world.children(kinds.GROUP, pcs)
        return len({place_of(child)[0] for child in children}) <= pcs["spec"]["replicas"]


def _most_on_trial(component):
    return component.update_budget + component.surge


def _mark_maybe_gone(units):
    for unit in units.values():
        unit.may_be_gone = True
