"""`grove validate`, as a user with no cluster runs it."""

import json
import sys
from pathlib import Path

import pytest

from grove_api.crds import custom_resource_definitions

SAMPLES = Path(__file__).parents[3] / "samples"
SET = """\
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: demo
spec:
  replicas: 1
  template:
    cliques:
      - name: a
        spec:
          replicas: 2
          podSpec:
            containers:
              - name: main
                image: server
                resources: {limits: {nvidia.com/gpu: 8, cpu: 0.5}}
"""
CLIQUE = "spec.template.cliques[0]"
CONTAINER = f"{CLIQUE}.spec.podSpec.containers[0]"
PACKED = SET + "    topologyConstraint: {topologyName: site, pack: {required: rack}}\n"
BINDING = """\
apiVersion: grove.io/v1alpha1
kind: ClusterTopologyBinding
metadata: {name: site}
spec:
  levels: [{domain: rack, key: example.com/rack}]
"""
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"


def in_container(line):
    return f"{SET}                {line}\n"


def in_namespace(name, text=SET):
    return text.replace("name: demo", f"name: demo\n  namespace: {name}")


@pytest.fixture
def validate(grove, tmp_path, monkeypatch):
    """Checks `text` as set.yaml. Each keyword is another file."""
    monkeypatch.chdir(tmp_path)

    def run(text, *flags, **files):
        for name, content in {"set": text, **files}.items():
            (tmp_path / f"{name}.yaml").write_text(content)
        return grove("validate", "set.yaml", *flags)

    return run


def test_the_samples_are_valid(grove):
    outcome = grove("validate", "-R", SAMPLES)
    assert outcome.code == 0, outcome.out
    assert "podcliqueset.grove.io/llm is valid\n" in outcome.out


@pytest.mark.parametrize(
    ("text", "start", "words"),
    [
        (SET.replace("image", "imgae"), f"15: {CONTAINER}.imgae", "did you mean image?"),
        (SET.replace("containers", "container"), f"13: {CLIQUE}.spec.podSpec.container:", "containers?"),
        (SET.replace("cliques", "Cliques"), "8: spec.template.Cliques", "did you mean cliques?"),
        (in_container("limits: {}"), f"17: {CONTAINER}.limits", "belongs under resources"),
        (SET.replace("name: demo", "nmae: demo"), "4: metadata.nmae", "did you mean name?"),
        (SET.replace("name: demo", "labels: {}"), "3: metadata.name", "is required"),
        (SET.replace("name: demo", "name: 7"), "4: metadata.name", "put it in quotes"),
        (in_namespace("Prod"), "5: metadata.namespace", "lower-case"),
        (SET.replace("replicas: 2", "replicas: '2'"), f"11: {CLIQUE}.spec.replicas", "remove the quotes"),
        (SET.replace("replicas: 1", "replicas: 3000000000"), "6: spec.replicas", "3000000000"),
        (SET.replace("replicas: 1", "replicas: -1"), "6: spec.replicas", "-1"),
        (in_container("env: [{name: A, value: on}]"), f"17: {CONTAINER}.env[0].value", "put it in quotes"),
        (in_container("env: [{name: A}, {name: A}]"), f"17: {CONTAINER}.env[1].name", "also in env[0]"),
        (in_container("args: [a, null]"), f"17: {CONTAINER}.args[1]", "not null"),
        (in_container("args: a"), f"17: {CONTAINER}.args", "must be a list"),
        (SET.replace("0.5", "2 cores"), f"16: {CONTAINER}.resources.limits[cpu]", "a quantity such as"),
        (SET + "    cliqueStartupType: InOrder", "17: spec.template.cliqueStartupType", "must be one of"),
        (SET + "          minAvailable: 3", f"17: {CLIQUE}.spec.minAvailable", "replicas"),
        (SET.replace("PodCliqueSet", "PodCliqeSet"), "2: kind", "did you mean PodCliqueSet?"),
        (SET.replace("PodCliqueSet", "Workload"), "2: kind", "use one of PodCliqueSet"),
        (SET.replace("v1alpha1", "v1"), "1: apiVersion", "grove.io/v1alpha1 or grove.io/v1beta1"),
        (SET.replace("grove.io", "groove.io"), "1: apiVersion", "must be grove.io/"),
        (SET.replace("grove.io/v1alpha1", "apps/v1"), "1: apiVersion", "must be grove.io/"),
        (
            BINDING + "  schedulerTopologyBindings:\n  - {schedulerName: absent, topologyReference: a}",
            "7: spec.schedulerTopologyBindings[0].schedulerName",
            "not enabled",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_one_mistake_is_one_line(validate, text, start, words):
    outcome = validate(text)
    (line,) = outcome.out.splitlines()
    assert line.startswith(f"set.yaml:{start}")
    assert words in line
    assert outcome.code == 1


def test_a_mistake_under_an_anchor_is_reported_once(validate):
    text = SET.replace("podSpec:", "podSpec: &pod").replace("image", "imgae")
    (line,) = validate(text + "      - {name: b, spec: {roleName: b, podSpec: *pod}}").out.splitlines()
    assert line.startswith("set.yaml:15:")


def test_no_problem_hides_another(validate):
    both = SET.replace("image", "imgae") + "          minAvailable: 3\n"
    outcome = validate(f"a:\n\tb: 1\n---\n{both}", "absent.yaml", "good.yaml", good=BINDING)
    places = [line.split()[0] for line in outcome.out.splitlines()]
    assert places == [
        *("set.yaml:2:", "set.yaml:18:", "set.yaml:20:", "absent.yaml:"),
        "clustertopologybinding.grove.io/site",
    ]
    assert outcome.err.endswith("2 Grove objects checked, 4 errors\n")


def test_other_kinds_are_skipped_even_without_a_name(grove):
    others = f"{CONFIG_MAP}---\napiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
    outcome = grove("validate", "-f", "-", stdin=f"{others}---\n{SET}")
    assert (outcome.code, outcome.out) == (0, "podcliqueset.grove.io/demo is valid\n")
    assert "2 of other kinds skipped" in outcome.err


@pytest.mark.parametrize(("text", "end"), [("", "set.yaml\n"), (CONFIG_MAP, "set.yaml, only ConfigMap\n")])
def test_finding_no_grove_object_is_an_error(validate, text, end):
    outcome = validate(text)
    assert outcome.code == 1
    assert f"error: no Grove object in {end}" in outcome.err


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (SET.replace("replicas: 2", "replicas: 0"), f"11: warning: {CLIQUE}.spec.replicas: 0 in a template"),
        (SET.replace("server", "'{{ .Values.image }}'"), f"15: warning: {CONTAINER}.image: this looks like"),
        (f"{SET}---\n{SET}", "21: warning: metadata.name: also defined at set.yaml:1"),
    ],
    ids=["zero", "template", "twice"],
)
def test_a_warning_does_not_fail(validate, text, warning):
    outcome = validate(text)
    assert outcome.code == 0
    assert f"set.yaml:{warning}" in outcome.err


@pytest.mark.parametrize(
    ("text", "line", "path"),
    [
        (in_container("ports: [{containerPort: 3000000000}]"), 17, f"{CONTAINER}.ports[0].containerPort"),
        (SET.replace("main", "Main"), 14, f"{CONTAINER}.name"),
    ],
    ids=["overflow", "container"],
)
def test_what_no_pod_can_have_is_an_error_unless_it_is_stored_already(validate, text, line, path):
    new = validate(text)
    assert (new.code, "warning:" in new.err) == (1, False)
    assert f"set.yaml:{line}: {path}: " in new.out
    kept = validate(text, "--against", "old.yaml", old=text)
    assert kept.code == 0
    assert f"set.yaml:{line}: warning: {path}: " in kept.err


def test_a_broken_rule_is_reported_once_for_all_aliases(validate):
    anchored = SET.replace("podSpec:", "podSpec: &pod").replace("main", "Main")
    outcome = validate(anchored + "      - {name: b, spec: {roleName: b, podSpec: *pod}}\n")
    assert (outcome.out + outcome.err).count('"Main"') == 1


def test_defaults_follow_the_manifests_own_version(validate):
    against = ("--against", "old.yaml")
    one = SET + "          autoScalingConfig: {minReplicas: 1, maxReplicas: 9}\n"
    assert validate(one, *against, old=SET.replace("v1alpha1", "v1beta1")).code == 0
    assert f"set.yaml:17: {CLIQUE}.spec.autoScalingConfig.minReplicas" in validate(one, *against, old=SET).out


@pytest.mark.parametrize(
    ("old", "new", "flags", "operation"),
    [
        (SET, SET, (), "update"),
        (in_namespace("a"), SET, (), "update"),
        (SET, in_namespace("a"), (), "update"),
        (in_namespace("a"), in_namespace("b"), (), "create"),
        (in_namespace("a"), SET, ("-n", "b"), "create"),
        (f"{in_namespace('a')}---\n{in_namespace('b')}", SET, (), "create"),
        (f"{in_namespace('a')}---\n{in_namespace('b')}", SET, ("-n", "b"), "update"),
        (SET.replace("demo", "other"), SET, (), "create"),
    ],
    ids=range(8),
)
def test_against_pairs_by_kind_namespace_and_name(validate, old, new, flags, operation):
    report = json.loads(validate(new, "--against", "old.yaml", "-o", "json", *flags, old=old).out)
    assert [found["operation"] for found in report["objects"]] == [operation]
    assert any("--against has no" in entry["message"] for entry in report["unchecked"]) == (
        operation == "create"
    )


def test_missing_facts_are_named_and_given_ones_are_used(validate):
    alone = validate(PACKED)
    assert alone.code == 0
    assert "not checked: the topology domains" in alone.err
    assert "needs the operator's configuration" in alone.err

    flags = ("binding.yaml", "--config", "config.yaml")
    enabled = "topologyAwareScheduling: {enabled: true}"
    whole = validate(PACKED, *flags, binding=BINDING, config=enabled)
    assert whole.code == 0
    assert "not checked" not in whole.err
    assert "set.yaml:17:" in validate(PACKED.replace("rack", "row"), *flags).out
    assert "topology-aware scheduling is off" in validate(PACKED, *flags, config="").out


@pytest.mark.parametrize(("status", "code"), [("", 0), ("status: {state: Closed}", 1)])
def test_a_queue_beside_the_set_is_used(validate, status, code):
    queue = f"apiVersion: scheduling.volcano.sh/v1beta1\nkind: Queue\nmetadata: {{name: default}}\n{status}"
    outcome = validate(f"{SET}            schedulerName: volcano\n---\n{queue}")
    assert outcome.code == code
    assert "Queue" not in outcome.err


def test_a_bad_configuration_is_reported_with_the_rest(validate):
    outcome = validate(SET.replace("image", "imgae"), "--config", "config.yaml", config="logLevel: 3")
    assert [line.split()[0] for line in outcome.out.splitlines()] == ["config.yaml:", "set.yaml:15:"]


def test_the_json_form(validate):
    text = SET.replace("  replicas: 1", "  replica: 1") + f"---\n{CONFIG_MAP}---\nwords"
    outcome = validate(text, "-o", "json", "--config", "config.yaml", config="")
    demo = {"apiVersion": "grove.io/v1alpha1", "kind": "PodCliqueSet", "namespace": None, "name": "demo"}
    other = {"apiVersion": "v1", "kind": "ConfigMap", "namespace": None, "name": "other"}
    report = json.loads(outcome.out)
    assert all(error.pop("message") for error in report["errors"])
    assert report == {
        "valid": False,
        "errors": [
            {"file": "set.yaml", "line": 6, "object": demo, "path": "spec.replica"},
            {"file": "set.yaml", "line": 22, "object": None, "path": None},
        ],
        "warnings": [],
        "unchecked": [],
        "objects": [{"file": "set.yaml", "line": 1, "object": demo, "operation": "create", "valid": False}],
        "skipped": [{"file": "set.yaml", "line": 18, "object": other}],
    }
    assert (outcome.code, outcome.err) == (1, "")


@pytest.mark.parametrize("form", ["text", "json"])
def test_text_from_a_file_cannot_act_on_the_terminal(validate, form):
    outcome = validate(SET + '"\\e[2J\\x9b\\nforged": 1', "-o", form)
    assert "[2J" in outcome.out
    assert not {"\x1b", "\x9b"} & set(outcome.out + outcome.err)
    assert "\nforged" not in outcome.out


def test_a_terminal_that_lacks_a_letter_gets_it_spelt_out(validate):
    sys.stdout.reconfigure(encoding="ascii")
    assert "r\\xe9plicas: unknown field" in validate(SET + '"r\\xe9plicas": 1').out


@pytest.mark.parametrize("arguments", [(), ("-", "--against", "-"), ("a.yaml", "-o", "xml")])
def test_wrong_usage_exits_2(grove, arguments):
    assert grove("validate", *arguments).code == 2


def test_the_crds_use_no_keyword_that_the_check_does_not_know():
    def keywords(schema):
        yield from (f"format {schema[key]}" if key == "format" else key for key in schema)
        parts = [schema[key] for key in ("items", "additionalProperties") if key in schema]
        for part in (*parts, *schema.get("properties", {}).values()):
            yield from keywords(part)

    versions = [version for crd in custom_resource_definitions() for version in crd["spec"]["versions"]]
    used = {word for version in versions for word in keywords(version["schema"]["openAPIV3Schema"])}
    assert {word.removeprefix("x-kubernetes-") for word in used} <= {
        *("type", "properties", "items", "additionalProperties", "required", "default", "nullable", "enum"),
        *("pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
        *("format int32", "format int64", "format date-time", "int-or-string", "anyOf"),
        *("list-type", "list-map-keys", "map-type", "preserve-unknown-fields", "validations", "description"),
    }


@pytest.mark.parametrize(("namespace", "is_refused"), [("team", False), ("other", True)])
def test_rules_see_the_namespace_of_the_flag(validate, namespace, is_refused):
    sharing = "  template:\n    resourceSharing: [{name: gpus, namespace: team, scope: AllReplicas}]\n"
    config = "resourceSharing: {allowedTemplateNamespaces: []}"
    outcome = validate(
        SET.replace("  template:\n", sharing), "-n", namespace, "--config", "config.yaml", config=config
    )
    assert ("allowedTemplateNamespaces" in outcome.out) == is_refused
