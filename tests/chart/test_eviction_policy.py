"""The chart's admission policy on a real API server, which cannot reach the release's webhook."""

import json

import pytest

from grove_api import labels
from harness.disruptions import FORBIDDEN, evict
from harness.waiting import eventually
from harness.workloads import Workloads

NOT_FOUND = 404
"""No pod exists here, so this is the answer to an eviction that admission has allowed."""


def add_budget(user, name, selector):
    own = {labels.MANAGED_BY: labels.OPERATOR, labels.COMPONENT: labels.Component.DISRUPTION_BUDGET}
    user.create("pdb", {"metadata": {"name": name, "labels": own}, "spec": {"selector": selector}})


def selecting(*indices):
    return {"matchExpressions": [{"key": labels.GROUP_REPLICA_INDEX, "operator": "In", "values": indices}]}


@pytest.mark.slow
def test_it_refuses_only_what_a_groups_budget_leaves_out_and_does_so_after_a_reinstall(helms, plane):
    helm = helms(4)
    with plane.namespace() as namespace:
        user, where = (
            Workloads(plane, namespace),
            ("--kubeconfig", plane.kubeconfig, "--namespace", namespace),
        )

        def answer(name):
            return evict(user, {"metadata": {"name": name}})

        # Argo CD applies what Helm renders, and leaves these behind.
        kept = [each for each in helm.render(None, namespace) if "budget-watch" in each["metadata"]["name"]]
        plane.kubectl(
            "apply", "--filename=-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": kept})
        )
        add_budget(user, "app-0-router", {"matchLabels": {labels.CLIQUE: "app-0-router"}})
        for group in ("app-0-first", "app-0-second"):
            helm.run("install", "grove", helm.chart, "--skip-crds", *where)
            try:
                add_budget(user, group, selecting("1"))
                eventually(lambda group=group: answer(f"{group}-10-w-abcde") == FORBIDDEN)
                others = (
                    f"{group}-1-w-abcde",
                    f"{group}-cache-0",
                    "app-0-router-0-w-abcde",
                    "web-0-g-0-w-abcde",
                )
                assert {answer(name) for name in others} == {NOT_FOUND}
            finally:
                helm.run("uninstall", "grove", *where)
            eventually(lambda group=group: answer(f"{group}-10-w-abcde") == NOT_FOUND)
