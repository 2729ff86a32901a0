import base64
import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from grove_api import ApiError, kinds
from grove_operator.dryrun import Change
from grovectl.commands.doctor import dependencies, report, takeover, webhooks
from grovectl.commands.doctor.context import Finding
from harness.waiting import eventually
from harness.workloads import clique, pod_clique_set


def has(outcome, level, subject, text):
    assert re.search(rf"^{level} +{subject} +.*{text}", outcome.out, re.MULTILINE), outcome.out + outcome.err


def test_on_the_sandbox_it_finds_all_well_until_the_webhook_stops(grove, cluster, namespace):
    well = grove("doctor", "--kubeconfig", cluster.kubeconfig)
    has(well, "ok", "Kubernetes", "is supported")
    has(well, "ok", "operator", "sandbox")
    has(well, "ok", "CRDs", "all 6")
    has(well, "ok", "leader", "")
    has(well, "ok", "webhooks", "PodCliqueSet")
    has(well, "ok", "webhooks", "ClusterTopologyBinding")
    has(well, "ok", "certificates", "the CA")
    has(well, "ok", "certificates", "the Secret")
    assert "grove-doctor" not in cluster.kubectl("get", "pcs,ct", "-A").stdout

    cluster.stop("webhook")
    try:
        ill = grove("doctor", "--kubeconfig", cluster.kubeconfig)
    finally:
        cluster.start("webhook")
    assert ill.code == 1
    has(ill, "failed", "webhooks", "no PodCliqueSet can be written")
    assert "grove sandbox up" in ill.out


def test_a_takeover_check_lists_what_would_be_made_and_makes_nothing(grove, control_plane, scratch):
    sets = f"/apis/grove.io/v1alpha1/namespaces/{scratch}/podcliquesets"
    created = control_plane.request("POST", sets, pod_clique_set(clique("worker", 2, minAvailable=2)))
    seen = grove("doctor", "--takeover", "--kubeconfig", control_plane.kubeconfig)
    assert seen.code == 0, seen
    has(seen, "ok", "workloads", r"would create \d+ ")
    has(seen, "ok", "CRDs", "podcliquesets.grove.io has every field")
    assert control_plane.request("GET", f"{sets}/app") == created


def test_it_warns_of_sets_under_kai_that_have_one_name(grove, control_plane, scratch, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("scheduler: {profiles: [{name: kai-scheduler}]}")
    body = pod_clique_set(clique("worker", pod={"schedulerName": "kai-scheduler"}), name="same")
    with control_plane.namespace() as other:
        for namespace in (scratch, other):
            control_plane.request(
                "POST", f"/apis/grove.io/v1alpha1/namespaces/{namespace}/podcliquesets", body
            )
        seen = grove("doctor", "--config", config, "--kubeconfig", control_plane.kubeconfig)
    has(seen, "warning", "schedulers", "the sets .*/same, .*/same have one name")


def test_it_finds_what_a_set_needs_and_the_cluster_lacks(grove, control_plane, scratch, tmp_path):
    for name, scheduler in (("gang", "volcano"), ("stray", "lpx-scheduler")):
        body = pod_clique_set(clique("worker", pod={"schedulerName": scheduler}), name=name)
        control_plane.request("POST", f"/apis/grove.io/v1alpha1/namespaces/{scratch}/podcliquesets", body)
    target = {"apiVersion": "grove.io/v1alpha1", "kind": "PodClique", "name": "worker"}
    hpa = {"metadata": {"name": "worker"}, "spec": {"scaleTargetRef": target, "maxReplicas": 2}}
    control_plane.request("POST", f"/apis/autoscaling/v2/namespaces/{scratch}/horizontalpodautoscalers", hpa)
    config = tmp_path / "config.yaml"
    config.write_text("scheduler: {profiles: [{name: volcano}]}")

    seen = grove("doctor", "--config", config, "--kubeconfig", control_plane.kubeconfig)
    assert seen.code == 1
    has(seen, "failed", "schedulers", "volcano is used by .* is not installed")
    has(seen, "failed", "schedulers", "lpx-scheduler is used by .* not enabled")
    has(seen, "warning", "metrics", "metrics.k8s.io does not answer")
    has(seen, "failed", "webhooks", "podcliqueset-defaulting-webhook is missing")
    has(seen, "warning", "webhooks", "Binding unchecked-evictions.grove.io is missing")
    assert "they answer" not in seen.out


def test_checks_without_permission_say_so_and_the_rest_go_on(grove, control_plane, scratch, tmp_path):
    token = control_plane.kubectl("create", "token", "default", "-n", scratch).stdout.strip()
    own = control_plane.kubeconfig.read_text()
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(own.replace(control_plane.sandbox.credentials.token("admin"), token))

    def ask():
        seen = grove("doctor", "--kubeconfig", kubeconfig)
        for subject in ("operator", "CRDs", "leader", "webhooks", "certificates", "schedulers", "metrics"):
            has(seen, "warning", subject, "lack of permission")
        return seen

    assert eventually(ask).code == 0


@pytest.mark.parametrize(
    ("version", "level"),
    [
        ("v1.29.15-eks-036c24b", "failed"),
        ("v1.9.0", "failed"),
        ("v1.30.0-gke.1043002", "ok"),
        ("v1.100.1+k3s1", "ok"),
        (None, "warning"),
    ],
)
def test_the_version_of_kubernetes(version, level):
    assert [each.level for each in dependencies.check_kubernetes(version)] == [level]


OURS = "pcs.defaulting.webhooks.grove.io"


@pytest.mark.parametrize(
    ("webhook", "cause", "ready", "is_blocked"),
    [
        (OURS, "context deadline exceeded", 1, True),
        (OURS, "dial tcp 192.0.2.1:9443: i/o timeout", 1, True),
        (OURS, "dial tcp 192.0.2.1:9443: connect: no route to host", 1, True),
        (OURS, "Address is not allowed", 1, True),
        (OURS, "context deadline exceeded", 0, False),
        (OURS, "tls: failed to verify certificate: x509: certificate signed by unknown authority", 1, False),
        (OURS, 'no endpoints available for service "grove-operator"', 1, False),
        ("policy.example.com", "context deadline exceeded", 1, False),
    ],
)
def test_the_network_is_blamed_only_if_our_ready_webhook_is_not_reached(webhook, cause, ready, is_blocked):
    def refuse(*args, **options):
        call = 'failed to call webhook: Post "https://grove-operator.ops.svc:9443/webhooks/a?timeout=10s"'
        raise ApiError(500, "InternalError", f'failed calling webhook "{webhook}": {call}: {cause}')

    ctx = SimpleNamespace(
        cluster=SimpleNamespace(namespace="default", client=SimpleNamespace(request=refuse)),
        deployment={"spec": {"template": {"spec": {}}}, "status": {"readyReplicas": ready}},
        config_if_readable=None,
        logs=lambda component: "read the log",
    )
    [finding] = webhooks.check_reachable(ctx, kinds.SET)
    assert finding.level == "failed"
    assert ("hostNetwork" in finding.remedy) == is_blocked


def test_ten_thousand_pods_fit_a_screen_with_those_that_go_first():
    changes = {
        ("team", f"s{i}"): [
            Change("update", "PodClique", f"s{i}-0-a", f"field{i}"),
            Change("note", "PodClique", f"s{i}-0-b", "differs"),
            *(Change("update", "Pod", f"s{i}-{j}", "metadata.labels") for j in range(100)),
        ]
        for i in range(100)
    }
    changes["team", "s99"].append(Change("delete", "Pod", "last", deletes_pods=True))
    findings = list(takeover.summarise(changes))
    assert len(findings) < 15
    assert findings[0][:2] == ("warning", "deletes or replaces pods: would delete 1 Pod (team/last)")
    assert any("would update 10000 Pods" in finding.text for finding in findings)
    assert findings[-1].text == "and 93 more, of PodClique"


def test_text_from_the_cluster_cannot_drive_the_terminal(capsys):
    assert not report("leader", [Finding("failed", "\x1b[2Jheld\nok", "\x07")])
    assert capsys.readouterr().out.split() == ["failed", "leader", r"\x1b[2Jheld", "ok", "->", r"\x07"]


def certificate(age, left):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=a"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(
        name,
        name,
        key.public_key(),
        1,
        (now - timedelta(age)).replace(tzinfo=None),
        (now + timedelta(left)).replace(tzinfo=None),
    )
    pem = builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    return webhooks._certificates(base64.b64encode(pem).decode())[0]


@pytest.mark.parametrize(
    ("age", "left", "level"),
    [(1, 364, "ok"), (345, 20, "warning"), (4, 3, "ok"), (366, -1, "failed"), (-1, 300, "warning")],
)
def test_a_certificate_is_judged_by_the_time_that_it_has_left(age, left, level):
    assert webhooks._validity("it", certificate(age, left), "renew").level == level


def test_a_ca_of_the_same_name_is_not_the_signer():
    one, other = certificate(1, 9), certificate(1, 9)
    assert webhooks._trusts([other, one], [one])
    assert not webhooks._trusts([other], [one])
