"""Rule: no status stays untrue for longer than the manual allows a busy operator."""

from soak.judge.objects import condition, is_terminating, role_specs, strategy_of
from soak.judge.verdict import Rule

_LIMIT = 20


class Statuses(Rule):
    name = "untrue status"

    def __init__(self, state, verdict):
        super().__init__(state, verdict)
        self._have_served = set()

    def each_second(self):
        present = {}
        for key, pcs, roles in self.state.live_sets():
            self._have_served.update(
                role.found["metadata"]["uid"] for role in roles if role.serving >= role.minimum
            )
            reports = [*self._of_set(key, pcs, roles), *self._of_gangs(key), *_of_update(pcs, roles)]
            for found, field, reported, truths in [
                *reports,
                *(each for role in roles for each in _of_role(role)),
            ]:
                if reported not in truths:
                    subject = "{kind} {metadata[namespace]}/{metadata[name]}".format_map(found)
                    message = f"has reported {field} as {reported}, where {truths[0]} is true,"
                    present[found["metadata"]["uid"], field, reported] = _LIMIT, subject, message
        self.fail_if_lasting(present)

    def _of_set(self, key, pcs, roles):
        """While a role is being added or removed, a replica may be counted with it or without it."""
        wanted, first = (
            role_specs(pcs).keys(),
            role_specs(self.state.recent_specs(key, float("inf"))[0]).keys(),
        )
        surely = possibly = 0
        for index in {role.replica for role in roles}:
            own = [role for role in roles if role.replica == index]
            down = [role for role in own if role.serving < role.minimum]
            surely += not down and wanted <= {role.name for role in own}
            possibly += not any(
                role.name in first
                or (role.name in wanted and role.found["metadata"]["uid"] in self._have_served)
                for role in down
            )
        counts = list(range(surely, possibly + 1))
        yield pcs, "availableReplicas", pcs.get("status", {}).get("availableReplicas", 0), counts
        truths = [count >= pcs["spec"]["replicas"] for count in counts]
        yield pcs, "Available", condition(pcs, "Available").get("status") == "True", truths

    def _of_gangs(self, key):
        pods = {pod.name: pod for role in self.state.roles[key].values() for pod in role.pods}
        for gang in self.state.parts[key]["PodGang"].values():
            groups = [
                (
                    each["minReplicas"],
                    [pods[ref["name"]] for ref in each["podReferences"] if ref["name"] in pods],
                )
                for each in gang["spec"].get("podgroups", ())
            ]
            if any(own for _, own in groups) and not is_terminating(gang):
                is_ready = all(sum(pod.is_ready for pod in own) >= least for least, own in groups)
                yield gang, "Ready", condition(gang, "Ready").get("status") == "True", [is_ready]


def _of_role(role):
    if role.is_group:
        yield (
            role.found,
            "availableReplicas",
            role.found.get("status", {}).get("availableReplicas", 0),
            [role.serving, min(role.serving, role.size)],
        )
    for clique in role.cliques:
        status = clique.found.get("status", {})
        yield (
            clique.found,
            "replicas",
            status.get("replicas", 0),
            [len(clique.pods), sum(not pod.is_surge for pod in clique.pods)],
        )
        yield clique.found, "readyReplicas", status.get("readyReplicas", 0), _counts(clique, clique.ready)
        yield (
            clique.found,
            "scheduledReplicas",
            status.get("scheduledReplicas", 0),
            _counts(clique, clique.bound),
        )


def _counts(clique, count):
    """Surge pods stand in for other pods, and need not be counted beyond the size."""
    return [count, min(count, clique.size)]


def _of_update(pcs, roles):
    specs, is_running = (
        role_specs(pcs),
        condition(pcs, "UpdateInProgress").get("status") in ("True", "Unknown"),
    )
    units = [(unit, specs[role.name]) for role in roles if role.name in specs for unit in role.units.values()]
    if strategy_of(pcs) != "OnDelete" and any(not unit.version <= spec.version for unit, spec in units):
        yield pcs, "UpdateInProgress", is_running, [True]
    strategy = pcs["spec"].get("updateStrategy", {})
    is_held = (
        strategy.get("paused") or strategy.get("partition") or any(spec.partition for spec in specs.values())
    )
    is_whole = len(roles) == len(specs) * pcs["spec"]["replicas"] and all(
        role.name in specs and role.serving == len(role.units) == role.size for role in roles
    )
    if is_whole and not is_held and all(unit.version == spec.version for unit, spec in units):
        yield pcs, "UpdateInProgress", is_running, [False]
        yield (
            pcs,
            "updatedReplicas",
            pcs.get("status", {}).get("updatedReplicas", 0),
            [pcs["spec"]["replicas"]],
        )
