import pytest

from grove_api.defaults import default_pod_clique_set
from grove_api.validation import needed_facts, validate_pod_clique_set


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
    assert any("whether you may read" in what for what in verdict.unchecked)


@pytest.mark.parametrize("owner", ["T", "group", "front", "worker"])
@pytest.mark.parametrize(
    ("namespace", "error"), [("denied", "Forbidden: you may not read"), ("hidden", "Internal: timed out")]
)
def test_a_new_reference_needs_the_right_to_read_and_a_stored_one_does_not(
    admission, owner, namespace, error
):
    use = sharing(namespace, owner)
    admission.expect(admission.create(use).errors, f"{owner}.resourceSharing[0].namespace: {error}")
    assert admission.update(use, {"spec.replicas": 2}).allowed


@pytest.mark.parametrize(
    "before", [{"metadata.namespace": "team"}, sharing("library")], ids=["added", "retargeted"]
)
def test_an_update_needs_the_right_for_what_it_brings_in(admission, before):
    assert "you may not read" in admission.update(before, sharing("denied")).message


def test_an_allowed_namespace_gives_no_right_to_read(admission):
    assert "you may not read" in admission.create(sharing("denied"), **allowing(["denied"])).message


def test_too_many_templates_are_refused_without_a_lookup(admission):
    entries = [{"name": f"t{index}", "namespace": "library", "scope": "AllReplicas"} for index in range(65)]
    many = {"T.resourceSharing": entries}
    admission.expect(admission.create(many).errors, "T: Too: 65 claim templates")
    assert needed_facts(admission.manifest(many), config=None).templates == ()
