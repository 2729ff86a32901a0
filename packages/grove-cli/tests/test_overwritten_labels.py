"""The commands in a cluster whose admission policy overwrites `managed-by`."""

import json

from grove_api import labels
from harness.policies import mutating
from harness.workloads import clique, group, name_of, pod_clique_set


def test_the_commands_find_the_parts_of_a_set_and_no_other_pod(run, here):
    def model(image):
        return json.dumps(pod_clique_set(clique("w", container={"image": image}), group("g", "w")))

    with mutating(here, lambda: {"labels": {labels.MANAGED_BY: "platform"}}):
        run("apply", "-f", "-", stdin=model("server:1"))
        pod = name_of(here.ready("app-0-g-0-w-0")["app-0-g-0-w-0"])
        here.settled()
        metadata = {"name": "theirs", "labels": {labels.PART_OF: "app"}}
        here.create("pod", {"metadata": metadata, "spec": {"containers": [{"name": "a", "image": "a"}]}})

        for command in ("tree", "app"), ("tree", "pclq/app-0-g-0-w"), ("get", "pods"):
            shown = run(*command).out
            assert pod in shown
            assert "theirs" not in shown
        assert "with 1 pod" in run("delete", "pcs/app", "--dry-run").err
        assert "deleted (dry run)" in run("delete", f"pod/{pod}", "--dry-run").out
        assert "server:1" in run("rollout", "history", "app").out
        assert labels.MANAGED_BY in run("why", "pg/app-0").out
        assert "restart 1 pod" in run("diff", "-f", "-", stdin=model("server:2"), code=1).out
