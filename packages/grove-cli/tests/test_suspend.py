"""`grove suspend` and `grove resume`, and what the other commands say of a suspended set."""

import json

import pytest

from grove_api import GroveClient, WaitTimeoutError
from harness.why import explains, heals
from harness.workloads import clique, group, pod_clique_set

GPU = {"resources": {"limits": {"nvidia.com/gpu": "1"}}}


def app(name="app", **spec):
    manifest = pod_clique_set(clique("a"), clique("b", 2, container=GPU), group("g", "b"), name=name)
    manifest["spec"] |= spec
    return json.dumps(manifest)


def test_there_and_back(run, here):
    run("apply", "-f", "-", stdin=app())
    here.settled()
    here.scale("pclq", "app-0-a", 2)
    hosts = here.ready("app-0-a-0", "app-0-a-1", "app-0-g-0-b-0", "app-0-g-0-b-1")
    assert "delete 4 pods, 2 GPUs" in run("diff", "-f", "-", stdin=app(suspend=True), code=1).out
    assert "is not suspended" in run("resume", "app").out
    assert "removes 4 pods (dry run)" in run("suspend", "app", "--dry-run", "--wait").out
    assert "suspend" not in here.get("pcs", "app")["spec"]

    here.patch("pcs", "app", {"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "x"}}})
    done = run("suspend", "pcs/app", "--wait", "--timeout=30s")
    assert "Suspending on https://" in done.err
    assert "managed by Argo CD" in done.err
    assert here.all("pod") == []
    assert "already suspended" in run("suspend", "app").out

    assert run("get", "--no-headers").out.split()[:2] == ["app", "Suspended"]
    tree = run("tree", "app").out
    assert "set app  Suspended" in tree
    assert "gang app-0  Suspended" in tree
    assert "grove resume" in run("wait", "app", "--timeout=0", code=1).err
    assert "it is suspended" in run("rollout", "status", "app", "--watch=false").out
    assert f"grove resume -n {here.namespace} app" in run("rollout", "resume", "app").err
    with (
        GroveClient(here.cluster.kubeconfig) as client,
        pytest.raises(WaitTimeoutError, match="is suspended"),
    ):
        client.pod_clique_sets.wait_available("app", namespace=here.namespace, timeout=0)
    for name in ("app", "pg/app-0", "app-0-g", "app-0-a"):
        explains(here, name, "Suspended", saying="pcs/app is suspended", remedy="grove resume")
    foretold = run("diff", "-f", "-", "--force-conflicts", stdin=app(suspend=False), code=1)
    assert "create 4 pods, 2 GPUs" in foretold.out

    assert "creates 4 pods (dry run)" in run("resume", "app", "--dry-run").out
    assert here.get("pcs", "app")["spec"]["suspend"]
    assert "is available" in run("resume", "app", "--wait", "--timeout=30s").out
    here.ready(*hosts)
    heals(here)


def test_mistakes(run, grove):
    assert "no PodCliqueSet absent" in run("suspend", "absent", code=1).err
    assert "is not a PodCliqueSet" in run("suspend", "pclq/app-0-a", code=2).err
    assert "it is empty" in grove("suspend", "app", "-n", "").err


def test_a_set_that_is_born_suspended(run, grove):
    asleep = app(suspend=True)
    summary = grove("render", "-f", "-", stdin=asleep + app("other")).out
    assert "app: suspended; once resumed, 3 pods, 2 GPUs" in summary
    assert "Total: 3 pods, 2 GPUs, without what is suspended" in summary
    names = grove("render", "-f", "-", "-o", "name", stdin=asleep).out.split()
    assert "podclique.grove.io/app-0-a" in names
    assert not [name for name in names if name.startswith("pod/")]
    assert "2 GPUs once the set is resumed" in run("diff", "-f", "-", stdin=asleep, code=1).out
