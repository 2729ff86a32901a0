"""Exclusive placement still holds after `grove convert`, on the stock kube-scheduler."""

import json
import subprocess
import sys

import yaml

from harness.gangs import GPU, RACK, SAMPLE


def two_pods(replicas):
    container = {"name": "main", "image": "server:1", "resources": {"limits": {GPU: "1"}}}
    templates = {"size": 2, "workerTemplate": {"spec": {"containers": [container]}}}
    return {"replicas": replicas, "leaderWorkerTemplate": templates}


def create_converted(user, kind, metadata, spec):
    binding, _ = yaml.safe_load_all(SAMPLE.read_text())
    original = {"apiVersion": f"{kind.lower()}.x-k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec}
    command = [sys.executable, "-m", "grovectl", "convert", "-f", "-"]
    printed = subprocess.check_output(command, input=json.dumps(binding) + json.dumps(original), text=True)
    _, converted = yaml.safe_load_all(printed)
    user.create("pcs", converted)


def assert_each_has_a_rack_to_itself(user, site, prefixes, size):
    racks = [site.racks_of(user.runs(prefix, size)) for prefix in prefixes]
    assert sorted(map(list, racks)) == [[f"block-0/rack-{index}"] for index in range(len(prefixes))]


def test_each_group_has_a_rack_to_itself(user, site):
    # Without anti-affinity, the first rack would be the tightest fit for all three.
    site.rack("block-0/rack-0", 3, 3)
    site.rack("block-0/rack-1", 8)
    site.rack("block-0/rack-2", 8)
    exclusive = {"annotations": {"leaderworkerset.sigs.k8s.io/exclusive-topology": RACK}}
    create_converted(user, "LeaderWorkerSet", {"name": "a", **exclusive}, two_pods(2))
    create_converted(user, "LeaderWorkerSet", {"name": "b", **exclusive}, two_pods(1))
    assert_each_has_a_rack_to_itself(user, site, ("a-0-model-0", "a-0-model-1", "b-0-model-0"), 2)


def test_each_slice_has_a_rack_to_itself(user, site):
    site.rack("block-0/rack-0", 6, 6)
    site.rack("block-0/rack-1", 16)
    site.rack("block-0/rack-2", 16)
    spec = {
        "roles": [{"name": name, "spec": two_pods(1)} for name in ("prefill", "decode")],
        "placementPolicy": {"type": "ExclusiveTopology", "topology": RACK},
    }
    create_converted(user, "DisaggregatedSet", {"name": "a"}, spec | {"slices": 2})
    create_converted(user, "DisaggregatedSet", {"name": "b"}, spec)
    assert_each_has_a_rack_to_itself(user, site, ("a-0", "a-1", "b-0"), 4)
