import pytest

from grove_operator.model import digests
from grove_operator.model.template_reader import TemplateError, read_template


def clique(name="worker", container=None, pod=None, **fields):
    pod_spec = {"containers": [{"name": "main", "image": "engine:1", **(container or {})}], **(pod or {})}
    return {"name": name, "spec": {"roleName": name, "replicas": 2, "podSpec": pod_spec}, **fields}


def digest(*cliques, **template):
    return read_template({"cliques": list(cliques), **template}).digest


def limits(**amounts):
    return {"resources": {"limits": amounts}}


def claim(**spec):
    return {"volumes": [{"name": "v", "ephemeral": {"volumeClaimTemplate": {"spec": spec}}}]}


def resource_variable(**more):
    return {"env": [{"name": "CPU", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", **more}}}]}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (clique(container=limits(cpu="0.5")), clique(container=limits(cpu="500m"))),
        (clique(container=limits(memory="1Gi")), clique(container=limits(memory=1073741824))),
        (clique(container=limits(cpu="1e3")), clique(container=limits(cpu="1k"))),
        (clique(container={"resources": {}}), clique()),
        (clique(container={"resources": {"requests": {}}, "args": [], "tty": False}), clique()),
        (clique(container={"env": [{"name": "A", "value": ""}]}), clique(container={"env": [{"name": "A"}]})),
        (clique(container=resource_variable(divisor="0")), clique(container=resource_variable())),
        (clique(pod={"hostNetwork": False, "nodeSelector": {}, "securityContext": {}}), clique()),
        (clique(pod={"restartPolicy": "Always", "terminationGracePeriodSeconds": 30}), clique()),
        (clique(labels={}, annotations={}), clique()),
        (clique(labels={"a": "1", "b": "2"}), clique(labels={"b": "2", "a": "1"})),
    ],
)
def test_spelling_does_not_count(one, other):
    assert digest(one) == digest(other)


@pytest.mark.parametrize(
    "changed",
    [
        clique(container={"image": "engine:2"}),
        clique(container={"args": [""]}),
        clique(container=limits(cpu=0)),
        clique(container={"securityContext": {"allowPrivilegeEscalation": False}}),
        clique(pod={"securityContext": {"runAsUser": 0}}),
        clique(pod={"automountServiceAccountToken": False}),
        clique(pod={"terminationGracePeriodSeconds": 0}),
        clique(pod={"nodeSelector": {"gpu": ""}}),
        clique(pod={"priorityClassName": "high"}),
        clique(labels={"tier": ""}),
        clique(annotations={"restartAt": "now"}),
        clique("other"),
    ],
)
def test_what_reaches_a_pod_counts(changed):
    assert digest(changed) != digest(clique())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"volumes": [{"name": "v", "emptyDir": {}}]}, {"volumes": [{"name": "v"}]}),
        (claim(storageClassName=""), claim()),
        ({"volumes": [{"name": "a"}, {"name": "b"}]}, {"volumes": [{"name": "b"}, {"name": "a"}]}),
    ],
)
def test_meaningful_emptiness_and_list_order_count(one, other):
    assert digest(clique(pod=one)) != digest(clique(pod=other))


def test_the_order_of_cliques_and_all_counts_are_not_hashed():
    larger = clique("b")
    larger["spec"]["replicas"] = 9
    group = {"name": "g", "cliqueNames": ["a"], "replicas": 3}
    reordered = digest(larger, clique("a"), terminationDelay="1m", podCliqueScalingGroups=[group])
    assert digest(clique("a"), clique("b")) == reordered


def test_exchanging_two_cliques_names_is_a_change():
    new = {"image": "engine:2"}
    assert digest(clique("a"), clique("b", new)) != digest(clique("b"), clique("a", new))


def test_the_sets_priority_class_counts():
    assert digest(clique(), priorityClassName="high") != digest(clique())


def test_digests_of_stored_templates_never_move():
    """If this fails, an upgrade would restart every pod: make a new scheme instead."""
    template = read_template({"cliques": [clique(container=limits(cpu="0.5"), labels={"tier": "gpu"})]})
    assert (template.cliques["worker"].digest, template.digest) == (
        "g1rph3lt2ryxxlty5s",
        "g1tdbjw3u4wt4pgecd",
    )
    assert digests.is_ours(template.digest)
    assert not digests.is_ours("5d8c7b9f64c4f7b8d9c")


@pytest.mark.parametrize(
    ("template", "path"),
    [
        ({"cliques": [clique()], "terminationDelay": "1d"}, "spec.template.terminationDelay"),
        (
            {"cliques": [clique()], "podCliqueScalingGroups": [{"name": "g", "cliqueNames": ["wroker"]}]},
            r"podCliqueScalingGroups\[0\].cliqueNames: no clique is named 'wroker'",
        ),
        ({}, "spec.template.cliques"),
    ],
)
def test_an_unreadable_template_names_the_field(template, path):
    with pytest.raises(TemplateError, match=path):
        read_template(template)
