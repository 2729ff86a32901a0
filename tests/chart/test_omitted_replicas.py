"""A user's own chart that stops setting a set's `replicas`."""

import json

from harness.workloads import Workloads, clique, pod_clique_set


def test_an_upgrade_that_drops_replicas_keeps_the_count(helm, cluster, namespace, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    body = pod_clique_set(clique("a"), replicas=2)

    def upgrade():
        (tmp_path / "templates" / "set.yaml").write_text(json.dumps(body, indent=1))
        helm.run("upgrade", "--install", "app", tmp_path, "-n", namespace, "--kubeconfig", cluster.kubeconfig)

    upgrade()
    del body["spec"]["replicas"]
    upgrade()
    assert Workloads(cluster, namespace).get("pcs", "app")["spec"]["replicas"] == 2
