"""A sandbox in which the schedulers from the folder `GROVE_SCHEDULERS` run. Each listens on loopback only."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml

from harness import third_party
from harness.cluster import running
from harness.gangs import NODES, SAMPLE, Site
from harness.waiting import eventually
from schedulers import kueue_setup
from schedulers.models import User, free_port

FOLDER = Path(os.environ.get("GROVE_SCHEDULERS", "")).resolve()
PROGRAMS = {
    "kai": ("scheduler", "binder"),
    "volcano": ("scheduler", "webhook-manager"),
    "kueue": ("manager", "webhooks.yaml"),
}

collect_ignore_glob = [] if os.environ.get("GROVE_SCHEDULERS") else ["*"]


def crds_of(product):
    return [yaml.safe_load(file.read_bytes()) for file in sorted((FOLDER / product / "crds").glob("*.yaml"))]


def need(product):
    """Skip the test, and name what is missing, unless the folder has this scheduler's programs and CRDs."""
    wanted = (*PROGRAMS[product], "crds/*.yaml")
    if missing := [f"{product}/{each}" for each in wanted if not any((FOLDER / product).glob(each))]:
        pytest.skip(f"{FOLDER} lacks {', '.join(missing)}")


@pytest.fixture(scope="package")
def cluster():
    with running(grove=True, nodes=NODES) as whole:
        components = ("controller-manager", "webhook", "operator")
        for component in components:
            whole.stop(component)
        third_party.install(whole, *(crd for product in PROGRAMS for crd in crds_of(product)))
        third_party.configure(
            whole, scheduler=third_party.ALL_SCHEDULERS, topologyAwareScheduling={"enabled": True}
        )
        whole.sandbox.start(*components)
        binding, _ = yaml.safe_load_all(SAMPLE.read_text())
        User(whole, "").create("ct", binding)
        yield whole


@contextmanager
def started(cluster, logs, program, *flags):
    variables = {"KUBECONFIG": str(cluster.kubeconfig), "DEBUG_SOCKET_DIR": str(logs), "HOME": str(logs)}
    with (logs / f"{Path(program).name}.log").open("w") as log:
        process = subprocess.Popen([FOLDER / program, *flags], env=variables, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def kai(request, tmp_path_factory):
    """Runs KAI, which evicts a PodGroup that is short of pods after 3 s. Yields the CRD of its PodGroups."""
    need("kai")
    cluster, logs = request.getfixturevalue("cluster"), tmp_path_factory.mktemp("kai")
    for name in ("kai-scheduler", "kai-resource-reservation"):
        cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
    User(cluster, "").kai_queue("department")
    with ExitStack() as stack:
        flags = (
            "--listen-address=127.0.0.1:0",
            "--plugin-server-port=0",
            "--default-staleness-grace-period=3s",
        )
        stack.enter_context(started(cluster, logs, "kai/scheduler", *flags, "--schedule-period=300ms"))
        flags = ("--metrics-bind-address=0", "--health-probe-bind-address=0")
        stack.enter_context(started(cluster, logs, "kai/binder", *flags))
        yield next(crd for crd in crds_of("kai") if crd["spec"]["names"]["kind"] == "PodGroup")


@pytest.fixture(scope="module")
def volcano(request, tmp_path_factory):
    need("volcano")
    cluster, logs = request.getfixturevalue("cluster"), tmp_path_factory.mktemp("volcano")
    flags = (f"--kubeconfig={cluster.kubeconfig}", "--leader-elect=false", "--cache-dumper=false")
    with (
        started(cluster, logs, "volcano/scheduler", *flags, "--schedule-period=300ms"),
        volcanos_webhook(cluster, logs),
    ):
        yield


@contextmanager
def volcanos_webhook(cluster, logs):
    """Runs the webhook that gives a PodGroup its namespace's queue, with the API server's own certificate."""
    credentials, port = cluster.sandbox.credentials, free_port()
    url, group = f"https://127.0.0.1:{port}", "scheduling.volcano.sh"
    hook = {
        "name": "mutatepodgroup.volcano.sh",
        "clientConfig": {"url": f"{url}/podgroups/mutate"},
        "rules": [
            {"operations": ["CREATE"], "apiGroups": [group], "apiVersions": ["*"], "resources": ["podgroups"]}
        ],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
    name = "volcano-admission-service-podgroups-mutate"
    cluster.request("POST", path, {"metadata": {"name": name}, "webhooks": [hook]})
    flags = (
        *(
            f"--kubeconfig={cluster.kubeconfig}",
            "--enabled-admission=/podgroups/mutate",
            f"--webhook-url={url}",
        ),
        *("--listen-address=127.0.0.1", f"--port={port}", f"--ca-cert-file={credentials.authority}"),
        f"--tls-cert-file={credentials.serving / 'tls.crt'}",
        f"--tls-private-key-file={credentials.serving / 'tls.key'}",
    )
    trial = {"apiVersion": f"{group}/v1beta1", "kind": "PodGroup", "metadata": {"name": "trial"}, "spec": {}}
    try:
        with started(cluster, logs, "volcano/webhook-manager", *flags):
            eventually(
                lambda: cluster.request(
                    "POST", User(cluster, "default").path("volcano") + "?dryRun=All", trial
                )
            )
            yield
    finally:
        cluster.request("DELETE", f"{path}/{name}")


@pytest.fixture(scope="module")
def kueue(request, tmp_path_factory):
    """Runs Kueue with its pod integration and its webhooks."""
    need("kueue")
    cluster, logs = request.getfixturevalue("cluster"), tmp_path_factory.mktemp("kueue")
    with (
        kueue_setup.installed(cluster, FOLDER / "kueue" / "webhooks.yaml", logs) as config,
        started(cluster, logs, "kueue/manager", f"--config={config}", "--zap-log-level=2"),
    ):
        kueue_setup.wait_until_serving(cluster, logs)
        yield


@pytest.fixture
def site(cluster):
    site = Site(cluster)
    site.clear()
    return site


@pytest.fixture
def user(cluster, site):
    with cluster.namespace() as name:
        user = User(cluster, name)
        yield user
    eventually(lambda: not user.all("pod"))
