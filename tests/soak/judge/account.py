"""The judge's own account of what has happened to each role, from which it tells what excuses a delete."""

import re
from collections import defaultdict
from math import inf

from soak.judge.objects import is_preempted, role_specs
from soak.judge.state import LAG

_SCALE_IN_SECONDS = 15
"""How long after a role has shrunk its units may go for that reason."""
_ANCHOR = re.compile(r".*-\d{19}")
"""The name of a Coherent step's anchor ends in a time in nanoseconds."""
_STEP_SECONDS = 5
"""How long after a Coherent step was planned its gang may be created."""
_ROUNDING = 1.5
"""Statuses have times in whole seconds."""


class Account:
    """Times are in working time, unless a docstring says otherwise."""

    def __init__(self, state):
        self._state = state
        self._sizes = defaultdict(list)
        """By role, each size and the time from which it held."""
        self._scale_ins = defaultdict(list)
        """By role, one time for each unit that a scale-in may still remove."""
        self.wrongly_shrunk = set()
        """The roles whose present size is lower than the one before, although nobody asked for that."""
        self._losses = defaultdict(list)
        """By role, the time and cause of each unit that stopped serving through no delete of Grove's."""
        self._serving_since = {}
        self._surge_until = {}
        self._breaches = {}
        """By role, the Unix time since which it has been below its minimum, and the time at which it last was."""
        self.has_failed = set()
        """The roles in which something has failed since all their units served."""
        self._restored = set()
        """The UIDs of the pods that were restored from a backup."""
        self.rank_failed_at = {}
        """By the UID of a PodClique, when its group replica last lost a pod or had one restart."""
        self.stable = {}
        """By set, its roles as they were asked for when it was last up to date and lacked no unit."""
        self.without_origin = set()
        """The sets that have had outdated units ever since they were created."""
        self._nominations = defaultdict(dict)
        """By node and priority, the last time at which a set's pod was nominated there."""
        self._preempted_nodes = defaultdict(dict)
        """By gang or plain pod, the nodes on which its pods were told of a preemption, and when."""
        self._bound = set()
        """The namespace and name of each pod that has had a node."""
        self._anchors = {}
        """By set and name, the versions of the set from which an anchor may have been made,
        and when it first reported that it was ready."""

    def observe(self, change):
        state = self._state
        if change.kind == "PodGang" and change.new and change.set_key:
            self._note_gang(change)
        if change.kind == "PodCliqueSet" and change.old is None:
            # Only its status says where an update began, so a set that is created again cannot tell.
            self.stable.pop(change.set_key, None)
            self.without_origin.add(change.set_key)
        if change.kind == "Pod":
            self._note_pod(change)
        roles = state.roles[change.set_key].values() if change.set_key else ()
        for role in roles:
            self._note_size(role)
            # A pod that is restored from a backup has lost its node, and may find no other.
            if any(pod.uid in self._restored and not pod.node for pod in role.pods):
                self.has_failed.add(role.key)
            before = change.roles_before.get(role.key)
            for unit in (each for each in (before or role).units.values() if each.is_surge):
                self._surge_until[role.key, unit.name] = state.working
            for name in (name for name, unit in role.units.items() if unit.is_serving):
                if not (before and name in before.units and before.units[name].is_serving):
                    self._serving_since[role.key, name] = state.working
        if change.kind == "Pod" and change.cause in ("failure", "eviction"):
            self._note_failure(change)

    def _note_pod(self, change):
        state = self._state
        if change.old is None and state.is_set_deleted(change.set_key):
            self._restored.add(change.new.uid)
        self._note_nominations()
        if change.new.node:
            self._bound.add((change.new.namespace, change.new.name))
        if is_preempted(change.new) and change.old and change.old.is_active:
            self._preempted_nodes[_victim(change.new)][change.new.node] = state.working

    def each_second(self):
        self._note_nominations()
        for key, pcs, roles in self._state.live_sets():
            self.note_breaches(roles)
            specs, units = role_specs(pcs), [(role, unit) for role in roles for unit in role.units.values()]
            if all(sum(not u.is_surge for u in role.units.values()) >= role.size for role in roles) and all(
                r.name in specs and u.is_serving and u.version == specs[r.name].version for r, u in units
            ):
                self.stable[key] = specs
            if all(u.version <= specs[r.name].version for r, u in units if r.name in specs):
                self.without_origin.discard(key)

    def note_loss(self, role, cause):
        self._losses[role.key].append((self._state.working, cause))

    def note_breaches(self, roles):
        """A recovery that is too short for the operator to see does not end a breach."""
        state = self._state
        for role in roles:
            since, last = self._breaches.get(role.key, (state.now, -inf))
            if role.serving < role.minimum:
                self._breaches[role.key] = since, state.working
            elif state.working - last > LAG:
                self._breaches.pop(role.key, None)
                if role.serving >= role.size:
                    self.has_failed.discard(role.key)

    def is_due_for_termination(self, role, delay):
        """Says whether a failure has kept any role of this one's set replica below its minimum for `delay`."""
        state = self._state
        return any(
            key.startswith(f"{role.set_key}-{role.replica}-")
            and key in self.has_failed
            and state.now - since >= delay - _ROUNDING
            and last >= state.working - LAG
            for key, (since, last) in self._breaches.items()
        )

    def is_in_the_way(self, pod):
        """Says whether a more important pod has been nominated for a node that this victim or its gang has to leave."""
        nodes = self._preempted_nodes[_victim(pod)]
        return any(
            priority > pod.priority and last >= told_at - LAG
            for node, told_at in nodes.items()
            for priority, last in self._nominations[node].items()
            if told_at >= self._state.working - _SCALE_IN_SECONDS
        )

    def is_in_abandoned_anchor(self, role, unit, pcs):
        """Says whether the unit is in a Coherent step's gang that was not ready before a later edit changed pods."""
        candidates, ready_at = self._anchors.get((role.set_key, unit.pods[0].gang), ((), -inf))
        earlier = (
            each for each in candidates if role.name in each and each[role.name].version == unit.version
        )
        specs = role_specs(pcs)
        is_changed = any(
            each[name].version != specs[name].version for each in earlier for name in each.keys() & specs
        )
        return is_changed and ready_at >= self._state.working - LAG

    def is_in_unbound_placement(self, role, pod):
        """Says whether the pod's gang is rolling back a placement of it, of which another pod has never had a node."""
        names = self._state.being_rolled_back(role.set_key, pod.gang)
        return pod.name in names and any((pod.namespace, name) not in self._bound for name in names)

    def spend_scale_in(self, role):
        """Returns whether a scale-in still had a unit to remove."""
        oldest = self._state.working - _SCALE_IN_SECONDS
        left = [at for at in self._scale_ins[role.key] if at >= oldest]
        self._scale_ins[role.key] = left[1:]
        return bool(left)

    def has_just_started(self, role, unit):
        """Says whether the operator may not have seen yet that the unit serves."""
        return self._serving_since.get((role.key, unit.name), -inf) >= self._state.working - LAG

    def has_started_during_eviction(self, role, unit, pod):
        """Says whether the unit began to serve after the eviction was sent, or in the outage in which it was."""
        history = self._state.history
        sent = history.working_time(history.evicted_since[pod.uid])
        return self._serving_since.get((role.key, unit.name), -inf) >= sent

    def was_surge(self, role, unit):
        """Says whether it is a surge unit, or has just been one: a group takes it off its list before deleting it."""
        return self._surge_until.get((role.key, unit.name), -inf) >= self._state.working - LAG

    def unavailable(self, role, left, *, may_miss_evictions=True):
        """Returns the fewest unavailable units that the operator can have counted, if `left` of them serve."""
        unseen = sum(
            at >= self._state.working - LAG and (may_miss_evictions or cause != "eviction")
            for at, cause in self._losses[role.key]
        )
        return min(self.recent_sizes(role)) - left - unseen

    def recent_sizes(self, role):
        sizes = self._sizes[role.key]
        ends = [*(since for since, _ in sizes[1:]), inf]
        return [
            size for (_, size), until in zip(sizes, ends, strict=True) if until >= self._state.working - LAG
        ]

    def recent_specs(self, role, seconds=LAG):
        """Returns each recent version of the set that has the role, with what it asks of the role."""
        found = (
            (pcs, role_specs(pcs).get(role.name)) for pcs in self._state.recent_specs(role.set_key, seconds)
        )
        return [(pcs, spec) for pcs, spec in found if spec]

    def _note_gang(self, change):
        key, state = (change.set_key, change.new["metadata"]["name"]), self._state
        if change.old is None and _ANCHOR.fullmatch(key[1]):
            self._anchors[key] = [*map(role_specs, state.recent_specs(change.set_key, _STEP_SECONDS))], inf
        if key in self._anchors and change.new.get("status", {}).get("lastReady"):
            candidates, ready_at = self._anchors[key]
            self._anchors[key] = candidates, min(ready_at, state.working)

    def _note_nominations(self):
        for pod in self._state.pods.values():
            if pod.is_active and pod.owner and pod.nominated and not pod.node:
                self._nominations[pod.nominated][pod.priority] = self._state.working

    def _note_size(self, role):
        sizes = self._sizes[role.key]
        if sizes and sizes[-1][1] == role.size:
            return
        self.wrongly_shrunk.discard(role.key)
        if sizes and role.size < sizes[-1][1]:
            if self._is_asked_for(role):
                self._scale_ins[role.key] += [self._state.working] * (sizes[-1][1] - role.size)
            else:
                self.wrongly_shrunk.add(role.key)
        sizes.append((self._state.working, role.size))

    def _is_asked_for(self, role):
        """Says whether a user, an autoscaler or an edit of the template asked for the role's present size."""
        history, now = self._state.history, self._state.now
        ever = {spec.replicas for _, spec in self.recent_specs(role, inf)}
        lately = {spec.replicas for _, spec in self.recent_specs(role, _SCALE_IN_SECONDS)}
        return (
            (len(ever) > 1 and role.size in lately)
            or history.is_noted("scaled", now - 60, now, role=role.key, replicas=role.size)
            or history.is_autoscaled(role.key, role.size, now)
        )

    def _note_failure(self, change):
        old, new = change.old, change.new
        for role in change.roles_before.values():
            for unit in (
                each for each in role.units.values() if any(pod.uid == old.uid for pod in each.pods)
            ):
                self.has_failed.add(role.key)
                if not new.is_active or new.restarts > old.restarts:
                    self.rank_failed_at |= {each.uid: self._state.working for each in unit.cliques}


def _victim(pod):
    return pod.namespace, pod.gang or pod.uid
