import pytest

from grove_api.configuration import OperatorConfiguration
from grove_api.defaults import default_pod_clique_set
from grove_api.validation import Facts, validate_pod_clique_set

HOME = {"metadata.namespace": "grove"}
SECRET = "grove-webhook-server-cert"
NAMED = {"name": SECRET}


def volume(**source):
    return {"pod.volumes": [{"name": "v", **source}]}


USES = {
    "pod.serviceAccountName": {"pod.serviceAccountName": "operator"},
    "pod.serviceAccount": {"pod.serviceAccount": "operator"},
    "pod.volumes[0].secret.secretName": volume(secret={"secretName": SECRET}),
    "pod.volumes[0].projected.sources[0].secret.name": volume(projected={"sources": [{"secret": NAMED}]}),
    "pod.volumes[0].csi.nodePublishSecretRef.name": volume(csi={"nodePublishSecretRef": NAMED}),
    "pod.volumes[0].flexVolume.secretRef.name": volume(flexVolume={"secretRef": NAMED}),
    "pod.imagePullSecrets[0].name": {"pod.imagePullSecrets": [NAMED]},
    "pod.containers[0].env[0].valueFrom.secretKeyRef.name": {
        "pod.containers[0].env": [{"name": "KEY", "valueFrom": {"secretKeyRef": NAMED}}]
    },
    "pod.initContainers[0].envFrom[0].secretRef.name": {
        "pod.initContainers": [{"name": "i", "envFrom": [{"secretRef": NAMED}]}]
    },
}


@pytest.mark.parametrize(("path", "use"), USES.items(), ids=USES)
def test_a_use_is_refused_only_there_and_only_when_new(admission, path, use):
    admission.expect(admission.create(HOME | use).errors, f"{path}: Forbidden")
    admission.expect(admission.update(HOME, use).errors, f"{path}: Forbidden")
    assert admission.update(HOME | use, {"spec.replicas": 2}).allowed
    assert admission.create(use).allowed


def test_other_accounts_and_secrets_are_free(admission):
    use = {"pod.serviceAccountName": "mine"} | volume(secret={"secretName": "mine"}, configMap=NAMED)
    assert admission.create(HOME | use).allowed


def test_a_set_may_not_be_named_after_either(admission):
    admission.expect(
        admission.create(HOME | {"metadata.name": "operator"}).errors, "metadata.name: Forbidden"
    )
    verdict = admission.create(HOME, server={"webhooks": {"secretName": "llm-ic-sat"}})
    admission.expect(verdict.errors, "metadata.name: Forbidden: Secret")


def test_a_stored_use_may_be_respelt_but_not_spread(admission):
    stored = HOME | {"pod.serviceAccount": "operator"} | volume(secret={"secretName": SECRET})
    assert admission.update(
        stored, {"pod.serviceAccountName": "operator", "pod.volumes[0].name": "w"}
    ).allowed
    assert not admission.update(stored, {"head.spec.podSpec.serviceAccount": "operator"}).allowed


def test_naming_no_account_uses_the_default_one(admission):
    manifest = admission.manifest(
        HOME, {f"{c}.spec.podSpec.serviceAccountName": "a" for c in ("head", "worker")}
    )
    facts = Facts(
        config=OperatorConfiguration(), operator_namespace="grove", operator_service_account="default"
    )
    verdict = validate_pod_clique_set(default_pod_clique_set(manifest), facts=facts)
    admission.expect(verdict.errors, "pod.serviceAccountName: Forbidden")
