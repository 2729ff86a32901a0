"""A set gives its author no claim template of another namespace that RBAC denies them."""

import json

import pytest

from harness.waiting import eventually
from harness.workloads import clique, pod_clique_set


@pytest.fixture
def library(cluster):
    """A namespace in which the group `readers` may get the template `nic`, and no other."""
    with cluster.namespace() as name:
        role = ("--verb=get", "--resource=resourceclaimtemplates.resource.k8s.io", "--resource-name=nic")
        cluster.kubectl("-n", name, "create", "role", "nic", *role)
        cluster.kubectl("-n", name, "create", "rolebinding", "nic", "--role=nic", "--group=readers")
        yield name


def test_only_who_may_read_a_template_may_name_it(user, library):
    def kubectl(*arguments, **options):
        return user.cluster.kubectl("-n", user.namespace, *arguments, **options)

    def apply(template, *identity, image="server:1"):
        sharing = [{"name": template, "namespace": library, "scope": "AllReplicas"}]
        body = pod_clique_set(clique("a", container={"image": image}), replicas=0, resourceSharing=sharing)
        return kubectl("--as=tenant", *identity, "apply", "-f", "-", input=json.dumps(body), check=False)

    kubectl("create", "role", "sets", "--verb=*", "--resource=podcliquesets.grove.io")
    kubectl("create", "rolebinding", "sets", "--role=sets", "--user=tenant")

    refusal = f'you may not read the ResourceClaimTemplate "nic" in "{library}"'
    eventually(lambda: refusal in apply("nic").stderr)
    assert "you may not read" in apply("other", "--as-group=readers").stderr
    eventually(lambda: apply("nic", "--as-group=readers").returncode == 0)

    assert "configured" in apply("nic", image="server:2").stdout
    assert "you may not read" in apply("other").stderr
