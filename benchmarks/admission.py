"""How long the webhook takes to admit a set of 10 cliques: `make bench-admission`.

It starts a sandbox of its own and asks that sandbox's `grove-webhook` as the API server does: one review at a
time, over one kept TLS connection. An admission is a defaulting call and a validating call.

The set has 4 scaling groups, and each pod spec has 20 variables, probes, resources and a volume. A validating review
has 40 kB for a create and 80 kB for an update of every image. The API server's own work is not counted. The webhook's
work is CPU-bound, so busy cores or a low CPU limit raise the times.
"""

import argparse
import base64
import copy
import json
import math
import ssl
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from grovectl.sandbox.api import Server
from grovectl.sandbox.cluster import Sandbox

Json = dict[str, Any]

TARGET_MS = 20
WARM_UP = 50
SETS = "/apis/grove.io/v1alpha1/namespaces/default/podcliquesets"
BINDINGS = "/apis/grove.io/v1alpha1/clustertopologybindings"
REGISTRATION = (
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/podcliqueset-validating-webhook"
)
BINDING = {
    "apiVersion": "grove.io/v1alpha1",
    "kind": "ClusterTopologyBinding",
    "metadata": {"name": "fabric"},
    "spec": {"levels": [{"domain": "rack", "key": "topology.grove.io/rack"}]},
}


def clique(name: str) -> Json:
    """With the pod spec of an inference engine, since the cost follows the size."""
    probe = {"httpGet": {"path": "/health", "port": 8000}, "periodSeconds": 10, "failureThreshold": 60}
    container = {
        "name": "engine",
        "image": "engine:1",
        "args": [f"--option-{index}=value" for index in range(10)],
        "env": [{"name": f"SETTING_{index}", "value": "value"} for index in range(20)],
        "ports": [{"name": "http", "containerPort": 8000}],
        "resources": {"requests": {"cpu": "16", "memory": "128Gi"}, "limits": {"nvidia.com/gpu": "8"}},
        "readinessProbe": probe,
        "livenessProbe": probe,
        "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}],
    }
    pod = {
        "containers": [container],
        "volumes": [{"name": "shm", "emptyDir": {"medium": "Memory"}}],
        "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists"}],
    }
    return {"name": name, "spec": {"roleName": name, "replicas": 2, "podSpec": pod}}


def pod_clique_set(**template: Any) -> Json:
    groups = {name: [f"{name}-leader", f"{name}-worker"] for name in ("encode", "prefill", "decode", "draft")}
    names = ["frontend", "router", *(member for members in groups.values() for member in members)]
    template["cliques"] = [clique(name) for name in names]
    template["podCliqueScalingGroups"] = [
        {"name": name, "cliqueNames": members, "replicas": 2} for name, members in groups.items()
    ]
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": "llm", "namespace": "default"},
        "spec": {"replicas": 2, "template": template},
    }


def review(manifest: Json, stored: Json | None = None) -> bytes:
    request = {
        "uid": "benchmark",
        "kind": {"group": "grove.io", "version": "v1alpha1", "kind": "PodCliqueSet"},
        "operation": "UPDATE" if stored else "CREATE",
        "namespace": "default",
        "name": "llm",
        "object": manifest,
        "oldObject": stored,
    }
    envelope = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    return json.dumps(envelope, separators=(",", ":")).encode()


def cases(api: Server) -> dict[str, tuple[bytes, bytes]]:
    """The reviews for the defaulting and the validating route. A dry run supplies the defaulted set."""
    api.request("POST", BINDINGS, BINDING)
    plain = pod_clique_set()
    packed = pod_clique_set(topologyConstraint={"topologyName": "fabric", "pack": {"required": "rack"}})
    stored, packed_stored = (api.request("POST", f"{SETS}?dryRun=All", each) for each in (plain, packed))
    edited = copy.deepcopy(stored)
    for entry in edited["spec"]["template"]["cliques"]:
        entry["spec"]["podSpec"]["containers"][0]["image"] = "engine:2"
    return {
        "create": (review(plain), review(stored)),
        "update": (review(edited, stored), review(edited, stored)),
        "create, reading a binding": (review(packed), review(packed_stored)),
    }


@contextmanager
def running_sandbox() -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="grove-bench-") as folder:
        sandbox = Sandbox(Path(folder).resolve())
        sandbox.state.claim()
        sandbox.state.operator_config.write_text("topologyAwareScheduling: {enabled: true}\n")
        try:
            sandbox.up(node_count=1)
            yield sandbox
        finally:
            sandbox.down()


def connect(api: Server) -> HTTPSConnection:
    target = api.request("GET", REGISTRATION)["webhooks"][0]["clientConfig"]
    trust = ssl.create_default_context(cadata=base64.b64decode(target["caBundle"]).decode())
    return HTTPSConnection(urlsplit(target["url"]).netloc, context=trust, timeout=10)


def milliseconds(connection: HTTPSConnection, route: str, body: bytes) -> float:
    started = time.perf_counter()
    connection.request("POST", f"/webhooks/{route}", body, {"Content-Type": "application/json"})
    reply = connection.getresponse().read()
    elapsed = time.perf_counter() - started
    if not json.loads(reply).get("response", {}).get("allowed"):
        raise SystemExit(f"{route} refused the benchmark's set, so its time means nothing: {reply.decode()}")
    return 1000 * elapsed


def percentile(samples: list[float], rank: int) -> float:
    return sorted(samples)[math.ceil(len(samples) * rank / 100) - 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000, help="admissions timed for each case")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    with running_sandbox() as sandbox, closing(connect(sandbox.api())) as connection:
        print(
            f"p50 / p99 in ms, of {rounds} admissions. The target for both routes is a p99 under {TARGET_MS}."
        )
        print(f"{'':26}{'review':>8}{'defaulting':>15}{'validating':>15}{'both':>15}")
        for case, (first, second) in cases(sandbox.api()).items():
            pairs = [
                (
                    milliseconds(connection, "default-podcliqueset", first),
                    milliseconds(connection, "validate-podcliqueset", second),
                )
                for _ in range(WARM_UP + rounds)
            ][WARM_UP:]
            columns = [a for a, _ in pairs], [b for _, b in pairs], [a + b for a, b in pairs]
            cells = (f"{percentile(column, 50):.1f} / {percentile(column, 99):.1f}" for column in columns)
            print(f"{case:26}{len(second) / 1000:5.0f} kB" + "".join(f"{cell:>15}" for cell in cells))


if __name__ == "__main__":
    main()
