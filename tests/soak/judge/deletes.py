"""Rule: Grove deletes a serving unit only for a reason in the gate's table, and within the budgets of that reason.

The operator acts on a cache. So a delete is accepted if it was right for the state of any moment in the last `LAG`,
except that Grove's own deletes always count against it at once. `left` is how many of the role's units still serve.
"""

from soak.judge.account import Account
from soak.judge.objects import is_preempted, role_specs, strategy_of, termination_delay
from soak.judge.verdict import Rule

_RECOVERY_SECONDS = 125
"""How long after a rank has failed `RecreateReplica` may recreate a replica that is whole again."""


class Deletes(Rule):
    name = "wrong delete"

    def __init__(self, state, verdict):
        super().__init__(state, verdict)
        self._account = Account(state)
        self._marked = {}
        """By UID, why the PodCliques of a set replica that has begun to go may follow."""

    def observe(self, change):
        self._account.observe(change)
        if not change.set_key:
            if change.kind == "Pod" and change.cause == "grove" and change.old.node and not change.old.clique:
                self._judge_plain_pod(change.new)
            return
        roles = self.state.roles[change.set_key]
        for role in change.roles_before.values():
            units = roles[role.key].units if role.key in roles else {}
            serving = {name for name, unit in units.items() if unit.is_serving}
            lost = [unit for unit in role.units.values() if unit.is_serving and unit.name not in serving]
            for count, unit in enumerate(lost, 1):
                self._judge_loss(change, role, unit, role.serving - count)
        self._account.note_breaches(roles.values())

    def each_second(self):
        self._account.each_second()

    def _judge_loss(self, change, role, unit, left):
        if change.cause == "grove":
            reason = (
                self._marked.get(unit.cliques[0].uid)
                or (change.kind == "Pod" and self._preemption(change.new))
                or self._rollback(role, unit)
                or self._update(role, unit, left, change.roles_before.values())
                or self._removal(role, unit, left)
                or self._recovery(role, unit, left)
                or self._of_set_replica(role, change.roles_before.values())
            )
            if not reason:
                self._report(role, unit, left, "was serving, and Grove deleted it")
                return
            self.verdict.accepted[reason] += 1
            if reason == "preemption":
                self._account.has_failed.add(role.key)
            return
        if change.cause == "eviction":
            was_down = self._account.has_started_during_eviction(role, unit, change.old)
            if was_down or self._is_within_disruption_budget(role, left):
                self.verdict.accepted["drain"] += 1
            else:
                self._report(role, unit, left, "was evicted beyond its disruptionBudget")
        self._account.note_loss(role, change.cause)

    def _judge_plain_pod(self, pod):
        if self._preemption(pod):
            self.verdict.accepted["preemption"] += 1
        else:
            self.fail(
                f"{pod.namespace}/{pod.name}", "is no set's, and Grove deleted it for nothing more important"
            )

    # The reasons. Each returns its name if it excuses the delete.

    def _preemption(self, pod):
        return "preemption" if is_preempted(pod) and self._account.is_in_the_way(pod) else ""

    def _rollback(self, role, unit):
        return (
            "rollback" if all(self._account.is_in_unbound_placement(role, pod) for pod in unit.pods) else ""
        )

    def _update(self, role, unit, left, all_roles):
        for pcs, spec in self._account.recent_specs(role):
            strategy = pcs["spec"].get("updateStrategy", {})
            # A pause lets a Coherent step finish.
            is_paused = strategy.get("paused") and strategy_of(pcs) != "Coherent"
            is_replaced = unit.version != spec.version or (
                strategy_of(pcs) == "Coherent" and self._account.is_in_abandoned_anchor(role, unit, pcs)
            )
            is_due = is_replaced and strategy_of(pcs) != "OnDelete" and not is_paused
            is_held = self._is_held(role, unit, all_roles, spec.partition, strategy.get("partition", 0))
            if role.set_key in self._account.without_origin and unit.version != spec.version:
                updated = [each for each in role.units.values() if each.version == spec.version]
                is_held = self._old_units(role, updated) <= spec.partition and not unit.is_surge
            if is_due and not is_held and self._is_within_budgets(role, spec, left):
                return "update"
        return ""

    def _is_held(self, role, unit, all_roles, partition_of_role, partition_of_set):
        """Says whether a partition keeps the unit. A unit that is missing pods may be of the stable version too."""
        stable = self._account.stable.get(role.set_key, {})
        if role.name not in stable or unit.version != stable[role.name].version or unit.is_surge:
            return False

        def newer(of):
            return [
                u for u in of.units.values() if of.name in stable and not u.version <= stable[of.name].version
            ]

        old_replicas = {each.replica for each in all_roles} - {
            each.replica for each in all_roles if newer(each)
        }
        is_replica_held = role.replica in old_replicas and len(old_replicas) <= partition_of_set
        return is_replica_held or self._old_units(role, newer(role)) <= partition_of_role

    def _old_units(self, role, newer):
        """Returns how many units are old, given the `newer` ones. A surge unit that is ending replaces none."""
        ordinary = [each for each in newer if not (each.is_surge or self._account.was_surge(role, each))]
        return max(self._account.recent_sizes(role)) - len(ordinary)

    def _removal(self, role, unit, left):
        account = self._account
        if any(role.name not in role_specs(pcs) for pcs in self.state.recent_specs(role.set_key)):
            return "removed role"
        # A scale-in removes the least healthy first, so it leaves a whole size serving.
        is_least_healthy = account.unavailable(role, left) <= 0 or account.has_just_started(role, unit)
        if is_least_healthy and account.spend_scale_in(role):
            return "scale-in"
        specs = account.recent_specs(role)
        has_surge_ended = account.was_surge(role, unit) and any(
            self._is_within_budgets(role, spec, left) for _, spec in specs
        )
        is_surplus = left >= role.size and role.key not in account.wrongly_shrunk
        return "surplus" if has_surge_ended or is_surplus else ""

    def _recovery(self, role, unit, left):
        failed_at = self._account.rank_failed_at.get(unit.cliques[0].uid)
        is_whole = all(each.ready == each.size for each in unit.cliques)
        is_due = failed_at is not None and (
            not is_whole or failed_at >= self.state.working - _RECOVERY_SECONDS
        )
        is_asked = any(spec.recreates_replicas for _, spec in self._account.recent_specs(role))
        return "recovery" if is_due and is_asked and self._is_within_disruption_budget(role, left) else ""

    def _of_set_replica(self, role, all_roles):
        """Returns why the whole set replica may go, and lets its other cliques follow."""
        specs = self.state.recent_specs(role.set_key)
        staying = {each.replica for each in all_roles if any(c.uid not in self._marked for c in each.cliques)}
        if len(staying) > min(pcs["spec"]["replicas"] for pcs in specs):
            reason = "scale-in"
        elif self._account.is_due_for_termination(role, min(map(termination_delay, specs))):
            reason = "gang termination"
        else:
            return ""
        self._marked |= {
            c.uid: reason for each in all_roles if each.replica == role.replica for c in each.cliques
        }
        return reason

    # The budgets.

    def _is_within_budgets(self, role, spec, left):
        if self._account.unavailable(role, left) > spec.max_unavailable:
            return False
        return not spec.disruption_budget or self._is_within_disruption_budget(role, left)

    def _is_within_disruption_budget(self, role, left):
        """The API server counts evictions one by one, so no eviction can have gone unseen."""
        budgets = [spec.disruption_budget for _, spec in self._account.recent_specs(role)]
        unavailable = self._account.unavailable(role, left, may_miss_evictions=False)
        return None in budgets or unavailable <= max(budgets, default=role.size)

    def _report(self, role, unit, left, what):
        details = f"{left} of {role.size} still serve"
        for pcs, spec in self._account.recent_specs(role)[-1:]:
            details += f", it is {'up to date' if unit.version == spec.version else 'outdated'}"
            details += f" under {pcs['spec'].get('updateStrategy')}, maxUnavailable is {spec.max_unavailable}"
            details += f", the disruptionBudget {spec.disruption_budget} and the partition {spec.partition}"
        self.fail(f"{role.set_key.partition('/')[0]}/{unit.name}", f"{what}: {details}")
