import pytest

from grove_api.defaults import default_pod_clique_set
from grove_api.validation import validate_pod_clique_set


def sharing(namespace, owner="T"):
    entry = {"name": "gpus", "scope": "AllReplicas", "namespace": namespace}
    return {"metadata.namespace": "team", f"{owner}.resourceSharing": [entry]}


def allowing(namespaces):
    return {"resourceSharing": {"allowedTemplateNamespaces": namespaces}}


@pytest.mark.parametrize("owner", ["T", "group", "front"])
@pytest.mark.parametrize("allowed", [[], ["library"]])
def test_another_namespace_is_refused_in_a_new_set_only(admission, owner, allowed):
    use, config = sharing("private", owner), allowing(allowed)
    expected = f"{owner}.resourceSharing[0].namespace: Forbidden: allowedTemplateNamespaces"
    admission.expect(admission.create(use, **config).errors, expected)
    assert admission.update(use, {"spec.replicas": 2}, **config).allowed


@pytest.mark.parametrize(
    ("namespace", "allowed"), [("", []), ("team", []), ("library", ["library"]), ("private", None)]
)
def test_allowed_namespaces(admission, namespace, allowed):
    assert admission.create(sharing(namespace), **allowing(allowed)).allowed


def test_without_a_configuration_it_is_not_checked(admission):
    verdict = validate_pod_clique_set(default_pod_clique_set(admission.manifest(sharing("private"))))
    assert verdict.allowed
    assert any("templates may come from" in what for what in verdict.unchecked)
