"""Rule: no gang stays half bound, and no replica holds GPUs without serving, beyond the configured times.

A first placement has `bindTimeout`. A replica that has failed has `terminationDelay`. That time does not run while one
of its pods loads for the first time or has a broken image, since the manual gives those as long as they take. Nor
does it run for a unit that has never served while its set is being updated, or for that unit's set replica, or while a
quota would keep a recreation from creating its pods.
"""

from itertools import groupby

from soak.judge.objects import GANG, label, role_specs, termination_delay
from soak.judge.state import BIND_TIMEOUT
from soak.judge.verdict import Rule

_SLACK = 12
_BASE_GANG = "grove.io/base-podgang"


class IdleGpus(Rule):
    name = "idle GPUs"

    def __init__(self, state, verdict):
        super().__init__(state, verdict)
        self._were_ready = set()
        self._restored = set()
        self._were_bound = set()
        """The UIDs of the PodCliques whose group replica, or which themselves, have had their minimum bound."""
        self._have_served = set()
        """The UIDs of the PodCliques whose group replica has served."""
        self._awaited = {}
        """By set replica, while it has a pod with a node, the roles that have yet to be bound."""
        self._placed_gangs = set()
        """The UIDs of the scaled gangs that have been bound after their base gang. They do not wait for it again."""
        self._settled = {}
        """By role, the version that all its units last had while they served."""
        self._fallen = {}
        """By the key of a role that has fallen below its minimum, the UIDs of its set replica's cliques then."""

    def observe(self, change):
        if change.kind == "Pod" and change.new.is_ready:
            self._were_ready.add(change.new.uid)
        if change.kind == "Pod" and change.old is None and self.state.is_set_deleted(change.set_key):
            self._restored.add(change.new.uid)
        roles = self.state.roles[change.set_key] if change.set_key else {}
        for role in roles.values():
            for cliques in _placed_together(role):
                if _is_bound(role, cliques) or self._is_restored(cliques):
                    self._were_bound.update(each.uid for each in cliques)
            self._have_served.update(
                each.uid for u in role.units.values() if u.is_serving for each in u.cliques
            )
            before = change.roles_before.get(role.key)
            if role.serving >= role.minimum or role.size < role.minimum:
                self._fallen.pop(role.key, None)
            elif change.cause and before and before.serving >= before.minimum:
                siblings = (each for each in roles.values() if each.replica == role.replica)
                self._fallen[role.key] = {clique.uid for each in siblings for clique in each.cliques}
        self._note_first_placements(change.set_key, roles.values())

    def each_second(self):
        present = {}
        for key, pcs, roles in self.state.live_sets():
            limit = termination_delay(pcs) + _SLACK
            specs = role_specs(pcs)
            for role in roles:
                if role.name in specs and self._awaits_update(role, specs[role.name].version):
                    self._fallen.pop(role.key, None)
            is_updating = any(
                role.name in specs and self._settled.get(role.key) != specs[role.name].version
                for role in roles
            )
            for role in roles:
                present |= self._half_bound(role)
                present |= self._idle_group_replicas(role, limit, is_updating=is_updating)
            for index, own in _by_replica(roles):
                if awaited := self._awaited.get((key, index), set()) & _in_gangs(
                    own, self._begun_gangs(key, own)
                ):
                    message = f"has had a part of its first gang bound, but not {sorted(awaited)},"
                    present[key, index] = BIND_TIMEOUT + _SLACK, f"{key}-{index}", message
                present |= self._idle_set_replica(own, limit)
        self.fail_if_lasting(present)

    def _note_first_placements(self, key, roles):
        placed = {index: own for index, own in _by_replica(roles) if self._begun_gangs(key, own)}
        self._awaited = {(k, i): names for (k, i), names in self._awaited.items() if k != key or i in placed}
        for index, own in placed.items():
            lacking = {
                r.name
                for r in own
                if sum(unit.is_bound for unit in r.units.values()) < min(r.minimum, r.size)
            }
            if (key, index) not in self._awaited:
                self.verdict.accepted["first placement"] += 1
                # A pod from a backup has no gate, so kube-scheduler binds it without asking Grove.
                if any(pod.uid in self._restored for role in own for pod in role.pods if pod.node):
                    lacking = set()
            self._awaited[key, index] = self._awaited.get((key, index), lacking) & lacking
            if not self._awaited[key, index]:
                scaled = (each for role in own for each in role.cliques if label(each.found, _BASE_GANG))
                uids = {self._gang_uid(key, label(each.found, GANG)) for each in scaled if each.bound}
                self._placed_gangs |= uids - {None}

    def _begun_gangs(self, key, roles):
        """Returns the names of the gangs that have a bound pod, but for the scaled ones that no longer wait."""
        names = {pod.gang for role in roles for pod in role.pods if pod.node}
        return {name for name in names if self._gang_uid(key, name) not in self._placed_gangs}

    def _gang_uid(self, key, name):
        found = self.state.parts[key]["PodGang"].get(name)
        return found["metadata"]["uid"] if found else None

    def _is_restored(self, cliques):
        """A pod from a backup has no gate and is bound by itself, which the manual leaves to gang termination."""
        return any(pod.node and pod.uid in self._restored for each in cliques for pod in each.pods)

    def _half_bound(self, role):
        return {
            cliques[0].uid: (
                BIND_TIMEOUT + _SLACK,
                _name(cliques[0]),
                "and the rest of its gang have been half bound",
            )
            for cliques in _placed_together(role)
            if any(each.bound for each in cliques)
            and not self._were_bound.issuperset(each.uid for each in cliques)
        }

    def _idle_group_replicas(self, role, limit, *, is_updating):
        return {
            ("idle", unit.cliques[0].uid): (
                limit,
                _name(unit.cliques[0]),
                "is in a replica that has held GPUs unused",
            )
            for unit in role.units.values()
            if role.is_group
            and not unit.is_serving
            and (unit.cliques[0].uid in self._have_served or not is_updating)
            and self._were_bound.issuperset(each.uid for each in unit.cliques)
            and any(pod.holds_gpus for pod in unit.pods)
            and not any(map(self._is_starting, unit.pods))
            and not self.state.lacks_quota(_namespace(role), unit.cliques)
        }

    def _idle_set_replica(self, roles, limit):
        present = {clique.uid for role in roles for clique in role.cliques}
        if not any(pod.holds_gpus for role in roles for pod in role.pods) or self.state.lacks_quota(
            _namespace(roles[0]), [clique for role in roles for clique in role.cliques]
        ):
            return {}
        return {
            ("down", role.key): (
                limit,
                role.key,
                "has been below its minimum while its set replica holds GPUs,",
            )
            for role in roles
            if self._fallen.get(role.key, set()) & present and not any(map(self._is_starting, role.pods))
        }

    def _awaits_update(self, role, version):
        units = role.units.values()
        if len(units) >= role.size and all(unit.is_serving and unit.version == version for unit in units):
            self._settled[role.key] = version
        elif any(not unit.version <= version for unit in units):
            self._settled.pop(role.key, None)
        is_untried = any(not any(pod.uid in self._were_ready for pod in unit.pods) for unit in units)
        return self._settled.get(role.key) != version and (is_untried or len(units) < role.size)

    def _is_starting(self, pod):
        return bool(pod.node) and (pod.is_broken or not (pod.uid in self._were_ready or pod.is_crashing))


def _in_gangs(roles, begun):
    """Returns the roles that are in one of the `begun` gangs. A Coherent update gives the changed roles new gangs."""
    return {
        role.name
        for role in roles
        if begun & ({pod.gang for pod in role.pods} or {label(each.found, GANG) for each in role.cliques})
    }


def _placed_together(role):
    return [unit.cliques for unit in role.units.values()] if role.is_group else [role.cliques]


def _is_bound(role, cliques):
    is_whole = not role.is_group or len(cliques) == len(role.found["spec"]["cliqueNames"])
    return is_whole and all(each.bound >= each.needed for each in cliques)


def _by_replica(roles):
    ordered = sorted(roles, key=lambda role: role.replica)
    return [(index, list(own)) for index, own in groupby(ordered, key=lambda role: role.replica)]


def _namespace(role):
    return role.found["metadata"]["namespace"]


def _name(clique):
    return "{namespace}/{name}".format_map(clique.found["metadata"])
