"""What `grove validate` and `grove diff` say of pods that the API server would refuse."""

import json
from pathlib import Path

import pytest
import yaml

from grove_api.defaults import default_pod_clique_set
from grove_operator.dryrun import trial_pods
from harness.waiting import eventually
from harness.workloads import clique, group, pod_clique_set

SAMPLES = sorted((Path(__file__).parents[3] / "samples").glob("*.yaml"))
NO_LIMIT = {"resources": {"requests": {"nvidia.com/gpu": 8}}}
REMEDY = "needs a limit of the same amount: set it to 8"
IN_ORDER = {"cliqueStartupType": "CliqueStartupTypeInOrder"}


def text(*entries, **options):
    return yaml.safe_dump(pod_clique_set(*entries, **options))


def errors(outcome):
    return [line for line in outcome.err.splitlines() if line.startswith("error: ")]


def test_validate_names_the_line_the_field_and_the_remedy(grove):
    wrong = text(clique("a", container=NO_LIMIT))
    line = [each.strip() for each in wrong.splitlines()].index("resources:") + 1
    strict, lenient = (
        grove("validate", "-", stdin=wrong),
        grove("validate", "-", "--lenient-pods", stdin=wrong),
    )
    assert (strict.code, lenient.code) == (1, 0)
    assert f":{line}: spec.template.cliques[0].spec.podSpec.containers[0].resources.limits" in strict.out
    assert REMEDY in strict.out
    assert REMEDY in lenient.err


def test_diff_fails_on_a_new_mistake_while_a_stored_set_stays_editable(run):
    wrong = clique("a", container=NO_LIMIT)
    (error,) = errors(run("diff", "-f", "-", stdin=text(wrong, replicas=0), code=2))
    assert REMEDY in error
    assert REMEDY in run("apply", "-f", "-", stdin=text(wrong, replicas=0)).err
    edit = text(wrong, clique("b"), replicas=0)
    assert not errors(run("diff", "-f", "-", stdin=edit, code=1))
    run("apply", "-f", "-", stdin=edit)


def test_a_dry_run_asks_for_each_clique_and_creates_nothing(run, here):
    nobody = {"serviceAccountName": "nobody"}
    entries = clique("a"), clique("b", 0, pod=nobody), clique("c", pod=nobody), group("g", "c", replicas=0)
    wrong = text(*entries, **IN_ORDER)
    run("diff", "-f", "-", stdin=wrong, code=1)
    outcome = run("diff", "-f", "-", "--dry-run-pods", "-o", "json", stdin=wrong, code=2)
    for name, error in zip("bc", errors(outcome), strict=True):
        assert f"the pods of clique {name} would be refused" in error
        assert "create that ServiceAccount" in error
    assert "clique c" in json.loads(outcome.out)["objects"][0]["error"]

    account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: nobody}\n"
    outcome = run("diff", "-f", "-", "--dry-run-pods", stdin=f"{wrong}---\n{account}", code=1)
    assert "a dry run does not create serviceaccount/nobody" in outcome.err
    assert here.all("pod") == here.all("pcs") == []


def test_a_dry_run_passes_what_admission_mends_and_what_only_lacks_quota(run, here):
    default = {"type": "Container", "default": {"nvidia.com/gpu": 8}}
    limits = {"metadata": {"name": "gpus"}, "spec": {"limits": [default]}}
    here.cluster.request("POST", f"/api/v1/namespaces/{here.namespace}/limitranges", limits)
    mended = text(clique("a", container=NO_LIMIT))
    eventually(lambda: run("diff", "-f", "-", "--dry-run-pods", stdin=mended, code=1))
    here.limit({"pods": "0"})
    eventually(lambda: "does not fit" in run("diff", "-f", "-", "--dry-run-pods", stdin=mended, code=1).err)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_there_is_a_pod_to_try_for_every_clique_of_a_sample(sample):
    sets = [each for each in yaml.safe_load_all(sample.read_text()) if each["kind"] == "PodCliqueSet"]
    for manifest in sets:
        manifest["metadata"]["namespace"] = "default"
        pods = trial_pods(default_pod_clique_set(manifest))
        assert pods.keys() == {each["name"] for each in manifest["spec"]["template"]["cliques"]}
        assert not any("app.kubernetes.io/managed-by" in pod["metadata"]["labels"] for pod in pods.values())
