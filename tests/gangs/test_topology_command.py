"""`grove topology` on a cluster whose gangs the operator and kube-scheduler have placed."""

import json
import sys

import pytest
import yaml

from grovectl.main import main
from harness.gangs import IN_ONE_RACK, RACK, workers

BINDINGS = "/apis/grove.io/v1alpha1/clustertopologybindings"


@pytest.fixture
def topology(cluster, monkeypatch, capsys):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(*args, code=0, kubeconfig=cluster.kubeconfig):
        """What it printed: the answer, or else the error."""
        monkeypatch.setattr(sys, "argv", ["grove", "topology", "--kubeconfig", str(kubeconfig), *args])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == code, err
        assert not (code and out)
        return err if code else out

    return run


def test_it_shows_the_room_that_gang_admission_sees(cluster, user, site, topology):
    taken = site.rack("block-0/rack-0", 2, 2)
    shared, cordoned = site.rack("block-1/rack-0", 4, 8)
    site.cordon(cordoned)
    cluster.request("PATCH", "/api/v1/nodes/node-5", {"metadata": {"labels": {RACK: None}}})
    user.intrude(shared)
    user.submit("big", workers(5), topologyConstraint=IN_ONE_RACK)
    user.waits("big-0", saying="block-0/rack-0, has 4 free")
    user.submit("app", workers(4), topologyConstraint=IN_ONE_RACK)
    user.runs("app", 4)
    user.condition("pg", "app-0", "Scheduled", "True")
    user.waits("big-0", saying="needs 5 nvidia.com/gpu in one rack")

    found = json.loads(topology("-o", "json"))
    racks = {
        "/".join(each["path"][1:]): (each["used"], each["free"], each["unavailable"])
        for each in found["domains"]
        if each["level"] == "rack"
    }
    assert racks == {"block-0/rack-0": (4, 0, 0), "block-1/rack-0": (1, 3, 8), "spare/spare": (0, 0, 0)}
    assert [(n["name"], n["missingLabel"]) for n in found["nodes"] if n["missingLabel"]] == [("node-5", RACK)]
    app, big = found["gangs"]
    assert (app["nodes"], app["path"], app["waiting"]) == (taken, ["zone-0", "block-0", "rack-0"], None)
    assert (big["bound"], big["pods"], big["path"]) == (0, 5, None)
    assert yaml.safe_load(topology("sandbox", "-o", "yaml"))["domains"] == found["domains"]

    text = topology()
    assert "\x1b" not in text
    assert "/app-0  4 nvidia.com/gpu  on 2 nodes in rack zone-0/block-0/rack-0\n" in text
    assert "/big-0  0/5 pods bound  " in text
    assert "needs 5 nvidia.com/gpu in one rack" in text
    [row] = [line for line in text.splitlines() if f"host {cordoned}" in line]
    assert row.split()[-4:] == ["0", "0", "8", "cordoned"]


def test_flags_and_the_choice_of_binding(cluster, site, topology):
    assert "host node-3" not in topology("--resource", "cpu")
    assert "host node-3" in topology("--resource", "cpu", "--all")
    assert "no node has gpu: pass --resource with one of nvidia.com/gpu, cpu" in topology(
        "--resource", "gpu", code=1
    )
    other = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "ClusterTopologyBinding",
        "metadata": {"name": "racks"},
    }
    cluster.request("POST", BINDINGS, other | {"spec": {"levels": [{"domain": "rack", "key": RACK}]}})
    try:
        assert topology(code=1) == "error: there are 2 ClusterTopologyBindings: name one of racks, sandbox\n"
        assert "└── node node-0 and 5 alike" in topology("racks")
    finally:
        cluster.request("DELETE", f"{BINDINGS}/racks")


def test_denied_access_is_one_line(cluster, topology, tmp_path):
    config = yaml.safe_load(cluster.kubectl("config", "view", "--flatten", "--minify").stdout)
    config["users"][0]["user"] = {"token": cluster.kubectl("create", "token", "default").stdout.strip()}
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    [line] = topology(code=1, kubeconfig=tmp_path / "config").splitlines()
    assert "is forbidden" in line
    assert "ask for a ClusterRole that may list nodes, pods" in line
