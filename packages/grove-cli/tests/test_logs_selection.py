"""Which pods `grove logs` selects."""

from unittest import mock

from grove_api import labels
from grovectl.commands.logs.selection import select_pods


def test_a_set_replica_includes_its_replaced_pods():
    def pod(name, replica, *, has_label):
        own = {labels.SET_REPLICA_INDEX: str(replica)} if has_label else {}
        return {"metadata": {"name": name, "labels": own}, "spec": {"subdomain": f"app-{replica}"}}

    pods = [pod("new", 1, has_label=True), pod("failed", 1, has_label=False), pod("other", 0, has_label=True)]
    cluster = mock.Mock()
    cluster.resolve.return_value = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": "app"},
    }
    cluster.read.return_value = pods
    selection = select_pods(cluster, "default", "app", 1, None)
    assert labels.SET_REPLICA_INDEX not in selection.query.selector
    assert selection.pods == pods[:2]
