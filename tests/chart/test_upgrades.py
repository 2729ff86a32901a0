"""Real releases beside a real webhook, which has only the chart's rights."""

import base64
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from grove_webhook._tls import bundles, renewal, secret
from harness.waiting import eventually

pytestmark = pytest.mark.slow

GO_CHART = Path(__file__).with_name("go-chart")
SECRET = "grove-webhook-server-cert"
CONFIGURATIONS = ["/".join(each) for each in bundles.configurations(authorizer=False)]


def test_the_ca_and_the_bundles_outlive_upgrades(helm, plane, webhook, tmp_path):
    with plane.namespace() as namespace:
        where = ("--kubeconfig", plane.kubeconfig, "--namespace", namespace)
        path = f"/api/v1/namespaces/{namespace}/secrets/{SECRET}"

        def trusted():
            return [
                plane.request("GET", each)["webhooks"][0]["clientConfig"].get("caBundle")
                for each in CONFIGURATIONS
            ]

        def is_whole():
            data = plane.request("GET", path)["data"]
            return bool(data["tls.crt"] and data["tls.key"]) and [data["ca.crt"], *trusted()] == [ca] * 4

        helm.run("install", "grove", GO_CHART, *where)
        try:
            names = renewal.names_for(service="grove-operator", namespace=namespace, bind_address="127.0.0.1")
            material = renewal.renew(
                secret.Contents(),
                names=names,
                now=datetime.now(UTC),
                remembered=None,
                in_bundles=[],
                settled=set(),
            )
            plane.request("PUT", path, secret.filled(plane.request("GET", path), SECRET, material))
            ca = base64.b64encode(material.authority.certificate.pem).decode()

            helm.run("upgrade", "grove", helm.chart, *where)
            deployment = plane.request(
                "GET", f"/apis/apps/v1/namespaces/{namespace}/deployments/grove-operator"
            )
            assert "readinessProbe" not in deployment["spec"]["template"]["spec"]["containers"][0]
            with webhook(namespace):
                eventually(is_whole)
                # Helm's label hides the Secret from the webhook's watch. This upgrade also changes a
                # configuration, which is watched, so the test need not wait for the next poll.
                values = {"webhooks": {"podCliqueSetValidationWebhook": {"labels": {"changed": "yes"}}}}
                helm.run("upgrade", "grove", helm.chart, *where, values=values)
                assert trusted() == [ca] * 3
                eventually(is_whole)
            assert plane.request("GET", path)["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "Helm"
            assert "cannot" not in (tmp_path / "log").read_text()

            manifest = json.dumps(helm.render(namespace=namespace).one("Secret"))
            for how in ([], ["--server-side", "--field-manager=helm"]):
                plane.kubectl("apply", *how, "--filename=-", input=manifest)
                assert plane.request("GET", path)["data"]["ca.crt"] == ca
        finally:
            helm.run("uninstall", "grove", *where)
