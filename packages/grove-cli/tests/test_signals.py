"""What `tree`, `wait`, `get` and `apply` tell beyond a bare count or a bare refusal."""

import json

import pytest
import yaml

from grove_api import ApiError
from grovectl.server_side_apply import problems_of, with_indices
from harness.waiting import eventually
from harness.workloads import clique, group, name_of, pod_clique_set

MODEL = clique("router"), clique("leader"), clique("worker", 2), group("g", "leader", "worker")


def test_a_wide_tree_has_ranks_and_hostnames(run, here):
    here.run(*MODEL)
    pods, wide = here.pods(), run("tree", "--wide").out

    def end_of(hostname):
        (line,) = (line for line in wide.splitlines() if name_of(pods[hostname]) in line)
        return line.partition(pods[hostname]["spec"]["nodeName"])[2]

    assert end_of("app-0-g-0-leader-0") == "  rank 0  app-0-g-0-leader-0.app-0"
    assert end_of("app-0-g-0-worker-1") == "  rank 2  app-0-g-0-worker-1.app-0"
    assert end_of("app-0-router-0") == "  app-0-router-0.app-0"
    assert "rank 2  app-0-g-0-worker-1.app-0" in run("tree", "--wide", "--until-ready").out
    assert "rank" not in run("tree").out


def test_wait_says_that_an_update_is_still_under_way(run, here):
    here.run(clique("a", 2, minAvailable=1))
    assert run("wait", "app").err == ""
    here.edit(clique("a", 2, minAvailable=1, container={"image": "never-ready:1"}))
    here.condition("pcs", "app", "UpdateInProgress", "True")
    outcome = run("wait", "app")
    assert outcome.out.endswith("/app is available\n")
    assert "is still under way" in outcome.err
    assert f"grove rollout status -n {here.namespace} app" in outcome.err


def test_a_set_with_every_model_at_zero_says_so(run, here):
    here.run(*MODEL)
    here.scale("pcsg", "app-0-g", 0)
    words = here.condition("pcs", "app", "ScaledToZero", "True")["message"]
    assert words == "Every model is scaled to 0: g"
    listed = run("get")
    assert listed.out.splitlines()[1].split()[:2] == ["app", "1/1"]
    for said in (listed.err, run("wait", "app").err, run("tree").out, run("describe", "app").out):
        assert words in said
    eventually(lambda: words in run("why", "app").out)


def refusals(run, manifest):
    """Apply the manifest, and return each error with the text of the line that it names."""
    text = yaml.safe_dump(manifest)
    errors = [
        line
        for line in run("apply", "-f", "-", stdin=text, code=1).err.splitlines()
        if line.startswith("error")
    ]
    print(*errors, sep="\n")
    parts = (line.split(": ", 3) for line in errors)
    return [
        (text.splitlines()[int(place.rpartition(":")[2]) - 1].strip(), words) for _, place, _, words in parts
    ]


def test_apply_prints_each_of_the_webhooks_errors_with_its_line(run):
    found = refusals(run, pod_clique_set(clique("a", 1, minAvailable=2), clique("b", 1, minAvailable=3)))
    assert [(line, words.partition(": ")[0]) for line, words in found] == [
        ("minAvailable: 2", "spec.template.cliques[0].spec.minAvailable"),
        ("minAvailable: 3", "spec.template.cliques[1].spec.minAvailable"),
    ]


def test_apply_prints_each_of_the_api_servers_errors(run):
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}}
    found = refusals(run, service | {"spec": {"type": "Odd", "ports": [{"port": 70000, "targetPort": 80}]}})
    assert sorted(line for line, _ in found) == ["- port: 70000", "type: Odd"]
    found = refusals(run, pod_clique_set(clique("a", "many"), replicas="few"))
    assert sorted(line for line, _ in found) == ["replicas: few", "replicas: many"]


def test_apply_prints_each_conflict(run, here):
    def config(value):
        return {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "c"},
            "data": dict.fromkeys("ab", value),
        }

    here.cluster.kubectl(
        "apply", "--server-side", "-n", here.namespace, "-f", "-", input=json.dumps(config("x"))
    )
    remedy = 'conflicts with "kubectl"; pass --force-conflicts to take these fields over'
    assert refusals(run, config("z")) == [("a: z", f"data.a: {remedy}"), ("b: z", f"data.b: {remedy}")]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            'X "x" is invalid: [a: Invalid value: "1, b: Forbidden": no, thanks, c[d/e]: Required value]',
            ['a: Invalid value: "1, b: Forbidden": no, thanks', "c[d/e]: Required value"],
        ),
        ('admission webhook "other" denied the request: no: not today', None),
        ('namespaces "absent" not found', None),
    ],
)
def test_only_a_list_of_field_errors_is_split(message, expected):
    assert [words for _, words in problems_of(ApiError(422, "Invalid", message))] == (expected or [message])


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ('spec.template.cliques[name="leader"].spec.replicas', "spec.template.cliques[1].spec.replicas"),
        ('spec.template.cliques[name="absent"].spec', None),
        ("spec.template.cliques[2].labels[a.b/c]", None),
        ("", None),
    ],
)
def test_an_item_that_an_error_names_is_found_in_the_file(field, expected):
    assert with_indices(field, pod_clique_set(*MODEL)) == (expected or field)
