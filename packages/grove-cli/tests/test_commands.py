"""`apply`, `wait` and `tree` on a cluster without an operator, where the tests write the status."""

import json
import subprocess
import sys
import threading

import pytest

from grove_api import labels
from grovectl.main import COMMANDS, root_command
from grovectl.sandbox_state import no_proxy_with_loopback
from harness.waiting import eventually

SET = """
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata: {name: demo}
spec:
  replicas: 1
  template:
    cliques:
      - name: a
        spec: {roleName: a, replicas: 1, podSpec: {containers: [{name: a, image: a}]}}
"""


def config_map(name, value="1", **metadata):
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, **metadata}}
    return json.dumps({**body, "data": {"key": value}}) + "\n---\n"


@pytest.fixture
def on_plane(grove, control_plane, scratch):
    return lambda *args, **rest: grove(*args, "--kubeconfig", control_plane.kubeconfig, "-n", scratch, **rest)


@pytest.fixture
def report(on_plane, control_plane, scratch):
    """Creates the set `demo`, and writes its status as an operator would."""
    assert on_plane("apply", "-f", "-", stdin=SET).code == 0

    def write(available, message="", generation=1, errors=()):
        now = "2026-01-01T00:00:00Z"
        condition = {"type": "Available", "status": str(available), "reason": "Test", "message": message}
        status = {
            "observedGeneration": generation,
            "availableReplicas": int(available),
            "conditions": [{**condition, "observedGeneration": generation, "lastTransitionTime": now}],
            "lastErrors": [{"code": "ERR_TEST", "description": text, "observedAt": now} for text in errors],
        }
        path = f"/apis/grove.io/v1alpha1/namespaces/{scratch}/podcliquesets/demo/status"
        control_plane.request("PATCH", path, {"status": status})

    return write


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "grovectl", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"aiohttp", "cryptography", "kubernetes", "pydantic", "rattler", "rich", "yaml"}


def test_completing_a_command_imports_nothing_heavy():
    program = f"""
import sys
from grovectl.commands.completion import complete
from grovectl.main import root_command
for name in {list(COMMANDS)}:
    complete(root_command(), [name, "-"])
print(*sys.modules)
"""
    printed = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "--until-ready" in printed
    assert not printed & {"aiohttp", "cryptography", "kubernetes", "pydantic", "rattler", "rich"}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_list_of_commands_has_the_first_sentence_of_their_help(name):
    _, summary = COMMANDS[name]
    assert root_command().get_command(None, name).get_short_help_str(limit=200) == summary


def test_version(grove):
    assert grove("--version").out.startswith("grove 0.")


@pytest.mark.parametrize("timeout", ["soon", "-1s", "nan", "inf"])
def test_a_bad_duration_is_a_usage_error(grove, timeout):
    outcome = grove("wait", "demo", f"--timeout={timeout}")
    assert outcome.code == 2
    assert "not a duration such as" in outcome.err


def test_without_any_cluster_the_error_names_both_ways_out(grove):
    assert (
        grove("tree").err == "error: no cluster is configured: pass --kubeconfig, or run `grove sandbox up`\n"
    )


@pytest.mark.parametrize("way", ["variable", "home"])
def test_a_configured_cluster_wins_over_the_sandbox(grove, control_plane, monkeypatch, tmp_path, way):
    (tmp_path / "sandbox").mkdir()
    (tmp_path / "sandbox" / "kubeconfig").touch()
    if way == "variable":
        monkeypatch.setenv("KUBECONFIG", str(control_plane.kubeconfig))
    else:
        (tmp_path / "home" / ".kube").mkdir(parents=True)
        (tmp_path / "home" / ".kube" / "config").write_text(control_plane.kubeconfig.read_text())
    outcome = grove("tree", "-n", "kube-public")
    assert (outcome.code, outcome.err) == (0, "")


def test_an_unknown_context_is_one_line(on_plane):
    outcome = on_plane("tree", "--context=elsewhere")
    assert outcome.code == 1
    assert len(outcome.err.splitlines()) == 1
    assert "elsewhere" in outcome.err


def test_apply_takes_any_kind_even_one_that_it_has_just_defined(on_plane, control_plane, scratch):
    group = f"{scratch}.example.com"
    manifests = f"""
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: widgets.{group}}}
spec:
  group: {group}
  scope: Cluster
  names: {{kind: Widget, plural: widgets}}
  versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]
---
{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: w}}}}
---
{config_map("c")}"""
    outcome = on_plane("apply", "-f", "-", stdin=manifests)
    control_plane.kubectl("delete", "crd", f"widgets.{group}", "--wait=false")
    assert outcome.code == 0, outcome.err
    assert outcome.out.splitlines()[1:] == [f"widget.{group}/w applied", "configmap/c applied"]
    assert outcome.err.startswith("Applying to https://127.0.0.1:")
    assert control_plane.request("GET", f"/api/v1/namespaces/{scratch}/configmaps/c")["data"] == {"key": "1"}


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (SET.replace("image:", "imgae:") + "---\n", "imgae: field not declared"),
        (SET.replace("PodCliqueSet", "PodCliqueSte") + "---\n", "no kind PodCliqueSte in grove.io/v1alpha1"),
        (SET.replace("v1alpha1", "v9") + "---\n", "no kind PodCliqueSet in grove.io/v9"),
        (config_map("a", namespace="other"), "metadata.namespace is other, but --namespace is"),
    ],
    ids=["field", "kind", "version", "namespace"],
)
def test_apply_reports_a_refusal_and_goes_on(on_plane, manifest, message):
    outcome = on_plane("apply", "-f", "-", stdin=manifest + config_map("next"))
    assert (outcome.code, outcome.out) == (1, "configmap/next applied\n")
    assert message in outcome.err


def test_apply_takes_over_another_tools_field_only_when_forced(on_plane, control_plane, scratch):
    control_plane.kubectl("create", "configmap", "a", "--from-literal=key=theirs", "-n", scratch)
    assert "pass --force-conflicts" in on_plane("apply", "-f", "-", stdin=config_map("a")).err
    assert on_plane("apply", "-f", "-", "--force-conflicts", stdin=config_map("a")).code == 0


def test_wait_returns_once_the_set_turns_available(on_plane, report):
    report(False)
    later = threading.Timer(0.3, report, [True])
    later.start()
    outcome = on_plane("wait", "demo", "--timeout=20s")
    later.join()
    assert (outcome.code, outcome.out) == (0, "podcliqueset.grove.io/demo is available\n")


def test_wait_says_what_was_missing(on_plane, report):
    assert "check that it is running" in on_plane("wait", "demo", "--timeout=0").err
    report(False, "clique a has 0 of 1 pods ready", errors=["quota exceeded"])
    outcome = on_plane("wait", "demo", "--timeout=100ms")
    assert outcome.code == 1
    assert outcome.err.endswith("not available after 0.1s: clique a has 0 of 1 pods ready; quota exceeded\n")


def test_wait_ignores_a_verdict_on_an_earlier_generation(on_plane, report):
    report(True)
    on_plane("apply", "-f", "-", stdin=SET.replace("image: a", "image: b"))
    assert "has not reported on generation 2" in on_plane("wait", "demo", "--timeout=0").err


@pytest.mark.parametrize("is_edited", [False, True])
def test_wait_goes_by_the_count_after_a_move_back_to_the_go_operator(
    on_plane, report, control_plane, scratch, is_edited
):
    report(True)
    if is_edited:
        on_plane("apply", "-f", "-", stdin=SET.replace("image: a", "image: b"))
    path = f"/apis/grove.io/v1alpha1/namespaces/{scratch}/podcliquesets/demo/status"
    for available in (0, 1):
        status = {"observedGeneration": 1 + is_edited, "availableReplicas": available}
        control_plane.request("PATCH", path, {"status": status})
        outcome = on_plane("wait", "demo", "--timeout=0")
        assert (outcome.code, "0 of 1 replicas" in outcome.err) == (1 - available, not available)


def test_rollout_status_ignores_a_condition_that_the_go_operator_has_left_behind(
    on_plane, control_plane, scratch
):
    for image in "a", "b":
        on_plane("apply", "-f", "-", stdin=SET.replace("image: a", f"image: {image}"))
    condition = {"type": "UpdateInProgress", "status": "True", "reason": "Progressing", "message": ""}
    condition |= {"observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z"}
    status = {"observedGeneration": 2, "availableReplicas": 1, "conditions": [condition]}
    path = f"/apis/grove.io/v1alpha1/namespaces/{scratch}/podcliquesets/demo/status"
    control_plane.request("PATCH", path, {"status": status})
    outcome = on_plane("rollout", "status", "demo", "--timeout=0")
    assert outcome.code == 0, outcome.err


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "127.0.0.1"),
        ({"NO_PROXY": "example.com"}, "example.com,127.0.0.1"),
        ({"no_proxy": "127.0.0.1,example.com"}, "127.0.0.1,example.com"),
        ({"no_proxy": "*"}, "*"),
    ],
)
def test_the_sandbox_is_exempt_from_the_proxy_beside_the_users_own_exemptions(environment, expected):
    assert no_proxy_with_loopback(environment) == expected


@pytest.mark.parametrize("command", ["wait", "tree"])
def test_a_missing_set_is_an_error_at_once(on_plane, scratch, command):
    assert f"no PodCliqueSet typo in namespace {scratch}" in on_plane(command, "typo").err


def test_text_from_the_cluster_is_only_text(on_plane, report):
    report(False, errors=["[red]a[/oops] :smile: \x1b]0;title\x07\nnext"])
    spelt_out = r"[red]a[/oops] :smile: \x1b]0;title\x07 next"
    assert spelt_out in on_plane("tree").out
    assert spelt_out in on_plane("wait", "demo", "--timeout=0").err


def test_tree_shows_what_holds_each_pod_back(on_plane, report, control_plane, scratch):
    report(True)
    shared = labels.common("demo") | {labels.SET_REPLICA_INDEX: "0", labels.POD_GANG: "demo-0"}
    containers = [{"name": "a", "image": "a"}]
    clique = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodClique",
        "metadata": {"name": "demo-0-a", "labels": shared},
        "spec": {"roleName": "a", "replicas": 4, "podSpec": {"containers": containers}},
    }
    control_plane.request("POST", f"/apis/grove.io/v1alpha1/namespaces/{scratch}/podcliques", clique)
    specs = {
        0: {"nodeName": "node-0"},
        1: {"nodeName": "node-1", "containers": [{"name": "a", "image": "never-ready"}]},
        2: {"schedulingGates": [{"name": labels.SCHEDULING_GATE}]},
        10: {"nodeSelector": {"no": "such"}},
    }
    for index, spec in specs.items():
        own = shared | {labels.CLIQUE: "demo-0-a", labels.POD_INDEX: str(index)}
        pod = {"metadata": {"name": f"p{index}", "labels": own}, "spec": {"containers": containers, **spec}}
        control_plane.request("POST", f"/api/v1/namespaces/{scratch}/pods", pod)
    picture = """\
set demo  1/1 available
└── replica 0
    └── gang demo-0  Pending
        └── clique demo-0-a  1/4 ready
            ├── pod p0  Ready  node-0
            ├── pod p1  NotReady  node-1
            ├── pod p2  Gated
            └── pod p10  Unschedulable
"""
    eventually(lambda: on_plane("tree", "demo").out == picture)

    watched = on_plane("tree", "--watch", "--timeout=1.1s")
    assert (watched.code, watched.out) == (0, picture)
    unready = on_plane("tree", "--until-ready", "--timeout=0")
    assert unready.code == 1
    assert "demo: clique demo-0-a has 1 of 4 pods ready" in unready.err
