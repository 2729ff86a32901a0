"""What Kueue's manager needs in a cluster in order to run beside it, on loopback."""

import base64
from contextlib import contextmanager

import yaml

from harness.waiting import eventually
from schedulers.models import free_port

_SYSTEM = "/api/v1/namespaces/kueue-system"
_SERVICE, _SECRET = "kueue-webhook-service", "kueue-webhook-server-cert"
_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_REGISTRATIONS = "/apis/admissionregistration.k8s.io/v1"


@contextmanager
def installed(cluster, webhooks, folder):
    """Register the webhooks for pods and for Kueue's own kinds during the block. Yields the configuration's path."""
    port = free_port()
    cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": "kueue-system"}})
    cluster.request("POST", f"{_SYSTEM}/secrets", {"metadata": {"name": _SECRET}})
    spec = {"type": "ExternalName", "externalName": "localhost"}
    cluster.request("POST", f"{_SYSTEM}/services", {"metadata": {"name": _SERVICE}, "spec": spec})
    service = {"namespace": "kueue-system", "name": _SERVICE, "port": port}
    webhook = {
        "clientConfig": {"service": service | {"path": "/convert"}},
        "conversionReviewVersions": ["v1"],
    }
    for plural in ("localqueues", "clusterqueues", "workloads", "cohorts", "multikueueclusters"):
        body = {"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}
        cluster.request("PATCH", f"{_CRDS}/{plural}.kueue.x-k8s.io", body)
    paths = []
    for each in filter(None, yaml.safe_load_all(webhooks.read_bytes())):
        each["metadata"] = {"name": f"kueue-{each['metadata']['name']}"}
        each["webhooks"] = [
            hook for hook in each["webhooks"] if hook["rules"][0]["apiGroups"] in ([""], ["kueue.x-k8s.io"])
        ]
        for hook in each["webhooks"]:
            hook["clientConfig"]["service"] |= service
        cluster.request("POST", path := f"{_REGISTRATIONS}/{each['kind'].lower()}s", each)
        paths.append(f"{path}/{each['metadata']['name']}")
    config = {
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "health": {"healthProbeBindAddress": "127.0.0.1:0"},
        "metrics": {"bindAddress": "0"},
        "webhook": {"host": "127.0.0.1", "port": port, "certDir": str(folder)},
        "leaderElection": {"leaderElect": False},
        "featureGates": {"VisibilityOnDemand": False},
        "integrations": {"frameworks": ["pod"]},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    try:
        yield folder / "config.yaml"
    finally:
        for path in paths:
            cluster.request("DELETE", path)


def wait_until_serving(cluster, folder):
    """Mount the certificate that Kueue issues, as a kubelet would, and wait for the webhooks."""
    files = eventually(lambda: cluster.request("GET", f"{_SYSTEM}/secrets/{_SECRET}").get("data") or False)
    for name in ("tls.key", "tls.crt"):
        (folder / name).write_bytes(base64.b64decode(files[name]))
    flavor = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ResourceFlavor", "metadata": {"name": "trial"}}
    path = "/apis/kueue.x-k8s.io/v1beta2/resourceflavors?dryRun=All"
    eventually(lambda: cluster.request("POST", path, flavor), timeout=90)
