"""Rule: once the events stop and there is room, every set becomes what it asks for, and the operator stops writing."""

from soak.judge.objects import condition, is_terminating, role_specs, strategy_of
from soak.judge.verdict import Rule

QUIET = 17
"""For this long before its end, a run must have no write. That is longer than any retry or deferred status waits."""


class Convergence(Rule):
    name = "no convergence"

    def finish(self):
        history = self.state.history
        found = differences(self.state)
        for subject, message in found:
            self.fail(subject, message)
        late = [each["request"] for each in history.notes["write"] if each["at"] > history.ended - QUIET]
        if late and not found:
            self.fail(
                "the operator", f"went on writing: {len(late)} times in the last {QUIET} s, last {late[-1]}"
            )


def differences(state):
    """Returns (subject, message) for everything that is not yet as the sets ask."""
    found = [(key, message) for key, pcs in state.sets.items() for message in _of_set(state, key, pcs)]
    for key, pcs in state.sets.items():
        specs = role_specs(pcs)
        for role in state.roles[key].values():
            found += ((role.key, message) for message in _of_role(pcs, specs.get(role.name), role))
    known = {pod.uid for roles in state.roles.values() for role in roles.values() for pod in role.pods}
    left = (pod for pod in state.pods.values() if pod.clique and pod.uid not in known)
    return found + [(f"{pod.namespace}/{pod.name}", "is left over") for pod in left]


def _of_set(state, key, pcs):
    status, roles = pcs.get("status", {}), state.roles[key].values()
    replicas = {role.replica for role in roles}
    if len(replicas) != pcs["spec"]["replicas"]:
        yield f"has the replicas {sorted(replicas)}, and asks for {pcs['spec']['replicas']}"
    for index in replicas:
        if lacking := role_specs(pcs).keys() - {role.name for role in roles if role.replica == index}:
            yield f"lacks {sorted(lacking)} in replica {index}"
    if status.get("observedGeneration") != pcs["metadata"]["generation"]:
        yield f"has not observed its generation: {condition(pcs, 'UpdateInProgress').get('message')}"
    if condition(pcs, "Available").get("status") != "True":
        yield f"is not Available: {condition(pcs, 'Available').get('message')}"
    if status.get("lastErrors"):
        yield f"reports {status['lastErrors']}"
    for kind, objects in state.parts[key].items():
        yield from (
            f"has a terminating {kind} {name}" for name, each in objects.items() if is_terminating(each)
        )


def _of_role(pcs, spec, role):
    if spec is None:
        yield "has been removed from the template, and is still there"
        return
    if not role.serving == len(role.units) == role.size:
        yield f"has {len(role.units)} units of which {role.serving} serve, and asks for {role.size}"
    elif any(each.ready != each.size for each in role.cliques):
        yield "has a clique with too few or too many Ready pods"
    outdated = [unit.name for unit in role.units.values() if unit.version != spec.version]
    if outdated and strategy_of(pcs) != "OnDelete":
        yield f"has the outdated {outdated}"
