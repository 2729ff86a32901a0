"""`grove migrate topology` on a real API server, with small stand-ins for the old CRD and KAI's."""

import json
from contextlib import suppress

import pytest
import yaml

from grove_api import GroveClient
from harness.cluster import Refused
from harness.waiting import eventually
from harness.workloads import clique, group, is_ready, name_of, pod_clique_set, uid_of

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
GROVE = "/apis/grove.io/v1alpha1"
OLD, BINDINGS = f"{GROVE}/clustertopologies", f"{GROVE}/clustertopologybindings"
KAI = "/apis/kai.scheduler/v1alpha1/topologies"
OLD_CRD = f"{CRDS}/clustertopologies.grove.io"
OURS = {"labels": {"test": "migrate"}}


def key(domain):
    return "kubernetes.io/hostname" if domain == "host" else f"example.com/{domain}"


def levels(*domains):
    return [{"domain": domain, "key": key(domain)} for domain in domains]


class Site:
    """A cluster as an older release left it."""

    def __init__(self, cluster, namespace, grove):
        self.cluster, self.namespace, self.request, self._grove = cluster, namespace, cluster.request, grove
        self._made = []

    def migrate(self, *flags):
        return self._grove("migrate", "topology", *flags, "--kubeconfig", self.cluster.kubeconfig)

    def define(self, path, kind):
        _, _, api_group, version, plural = path.split("/")
        if self.exists(path):
            return
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {"group": api_group, "scope": "Cluster", "names": {"plural": plural, "kind": kind}}
        spec["versions"] = [{"name": version, "served": True, "storage": True, "schema": schema}]
        eventually(
            lambda: self.request(
                "POST", CRDS, {"metadata": {"name": f"{plural}.{api_group}", **OURS}, "spec": spec}
            )
        )
        eventually(lambda: self.request("GET", path))

    def exists(self, path):
        try:
            return bool(self.request("GET", path))
        except Refused as error:
            if error.status != 404:
                raise
            return False

    def create(self, path, kind, name, spec, **metadata):
        api_version = "/".join(path.split("/")[2:4])
        body = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}
        self._made.append(f"{path}/{name}")
        return self.request("POST", path, body)

    def old(self, name, *domains, **metadata):
        self.define(OLD, "ClusterTopology")
        self._made.append(f"{BINDINGS}/{name}")
        return self.create(OLD, "ClusterTopology", name, {"levels": levels(*domains)}, **metadata)

    def binding(self, name, *domains):
        return self.create(BINDINGS, "ClusterTopologyBinding", name, {"levels": levels(*domains)})

    def kai(self, name, old, *domains):
        self.define(KAI, "Topology")
        owner = {"apiVersion": old["apiVersion"], "kind": old["kind"], "name": name_of(old)}
        owner |= {"uid": uid_of(old), "controller": True}
        spec = {"levels": [{"nodeLabel": key(domain)} for domain in domains]}
        return self.create(KAI, "Topology", name, spec, ownerReferences=[owner])

    def path(self, name, namespace=None):
        return f"{GROVE}/namespaces/{namespace or self.namespace}/podcliquesets/{name}"

    def legacy(self, name, domain="zone", namespace=None, metadata=None, **of_set):
        """`packDomain` at three levels. The CRD lets it in by an update only."""
        path = self.path(name, namespace)
        body = pod_clique_set(clique("a"), clique("b"), group("g", "b"), name=name, metadata=metadata)
        self.request("POST", path.rpartition("/")[0], body)
        self._made.append(path)
        constraints = {
            "": {"packDomain": domain, **of_set},
            "/podCliqueScalingGroups/0": {"packDomain": "rack", "pack": {"preferred": "host"}},
            "/cliques/1": {"packDomain": "host"},
        }
        patch = [
            {"op": "add", "path": f"/spec/template{at}/topologyConstraint", "value": value}
            for at, value in constraints.items()
        ]
        return self.request("PATCH", path, patch, "application/json-patch+json")

    def constraints(self, name, namespace=None):
        template = self.request("GET", self.path(name, namespace))["spec"]["template"]
        owners = (template, template["podCliqueScalingGroups"][0], template["cliques"][1])
        return [owner["topologyConstraint"] for owner in owners]

    def __enter__(self):
        # The command reads all namespaces, and those of earlier tests may not be gone yet.
        for found in self.request("GET", f"{GROVE}/podcliquesets")["items"]:
            if "topologyConstraint" in json.dumps(found["spec"]):
                with suppress(Refused):
                    self.request("DELETE", self.path(name_of(found), found["metadata"]["namespace"]))
        return self

    def __exit__(self, *exception):
        for path in reversed(self._made):
            with suppress(Refused):
                if path.startswith(OLD + "/"):
                    self.request("PATCH", path, {"metadata": {"finalizers": None}})
                self.request("DELETE", path)


def migrated(name):
    packs = ({"required": "zone"}, {"required": "rack", "preferred": "host"}, {"required": "host"})
    return [{"topologyName": name, "pack": pack} for pack in packs]


@pytest.fixture(scope="module")
def plane(control_plane):
    """The API server holds back writes for 2 s after a CRD is made, so the tests share theirs."""
    with control_plane.namespace() as name:
        site = Site(control_plane, name, None)
        site.define(OLD, "ClusterTopology")
        site.define(KAI, "Topology")
        yield control_plane, name
    control_plane.request("DELETE", f"{CRDS}?labelSelector=test%3Dmigrate")


@pytest.fixture
def site(plane, grove):
    with Site(*plane, grove) as made:
        yield made


def test_prune_needs_apply(grove):
    outcome = grove("migrate", "topology", "--prune")
    assert outcome.code == 2
    assert "needs --apply" in outcome.err


def test_the_plan_changes_nothing_and_is_what_apply_does_once(site, scratch):
    topology = site.kai("site", site.old("site", "host", "zone", "rack"), "zone", "rack", "host")
    before = site.legacy("one")
    site.legacy("two", namespace=scratch)

    plan = site.migrate()
    assert plan.code == 0, plan.err
    assert "6 changes planned" in plan.err
    assert site.request("GET", site.path("one")) == before
    assert site.request("GET", f"{KAI}/site") == topology
    assert not site.exists(f"{BINDINGS}/site")

    done = site.migrate("--apply")
    assert (done.code, done.out) == (0, plan.out.replace("plan:", "done:")), done.err
    assert site.request("GET", f"{BINDINGS}/site")["spec"] == {"levels": levels("zone", "rack", "host")}
    assert site.constraints("one") == site.constraints("two", scratch) == migrated("site")
    assert (
        site.request("GET", site.path("one"))["metadata"]["generation"]
        == before["metadata"]["generation"] + 2
    )
    assert site.exists(f"{OLD}/site")

    again = site.migrate("--apply")
    assert (again.code, again.out) == (0, "")
    assert "Nothing to migrate" in again.err


def test_a_different_binding_is_left_alone_and_stops_its_sets_and_the_pruning(site):
    site.old("site", "zone", "rack", "host")
    binding = site.binding("site", "rack", "zone", "host")
    before = site.legacy("one")
    outcome = site.migrate("--apply", "--prune")
    assert outcome.code == 1
    assert "is left as it is" in outcome.err
    assert site.request("GET", f"{BINDINGS}/site") == binding
    assert site.request("GET", site.path("one")) == before
    assert site.exists(f"{OLD}/site")


def test_the_place_of_an_unknown_domain_is_the_users_to_give(site):
    site.old("site", "host", "aisle", "zone")
    outcome = site.migrate("--apply")
    assert outcome.code == 1
    assert "cannot order the level 'aisle'" in outcome.err
    site.binding("site", "zone", "aisle", "host")
    assert site.migrate("--apply").code == 0


def test_several_topologies_need_a_choice_only_for_sets_that_name_none(site):
    for name in ("east", "west"):
        site.old(name, "zone", "rack", "host")
    site.legacy("named", topologyName="east")
    site.legacy("unnamed")
    assert "choose among" in site.migrate("--topology", "north").err
    outcome = site.migrate("--apply")
    assert outcome.code == 1
    assert "several (east, west): pass --topology NAME" in outcome.err
    assert site.migrate("--apply", "--topology", "west").code == 0
    assert site.constraints("named")[0] == migrated("east")[0]
    assert site.constraints("unnamed") == migrated("west")


def test_a_set_that_cannot_be_migrated_stops_only_the_pruning(site):
    site.old("site", "zone", "rack", "host")
    before = site.legacy("bad", "region")
    site.legacy("good")
    outcome = site.migrate("--apply", "--prune")
    assert outcome.code == 1
    assert f"error: podcliqueset/bad in {site.namespace}: " in outcome.err
    assert "has only the domains" in outcome.err
    assert site.request("GET", site.path("bad")) == before
    assert site.constraints("good") == migrated("site")
    assert site.exists(f"{OLD}/site")


def test_a_concurrent_edit_is_kept(site, monkeypatch):
    site.old("site", "zone", "rack", "host")
    site.legacy("one")
    edits = [[{"op": "move", "from": "/spec/template/cliques/1", "path": "/spec/template/cliques/0"}]]
    send = GroveClient.request

    def after_an_edit(client, method, path, **rest):
        if method == "PATCH" and edits:
            site.request("PATCH", path, edits.pop(), "application/json-patch+json")
        return send(client, method, path, **rest)

    monkeypatch.setattr(GroveClient, "request", after_an_edit)
    assert site.migrate("--apply").code == 0
    cliques = site.request("GET", site.path("one"))["spec"]["template"]["cliques"]
    assert [(c["name"], c.get("topologyConstraint")) for c in cliques] == [
        ("b", migrated("site")[2]),
        ("a", None),
    ]


def test_managed_sets_get_a_warning(site):
    site.old("site", "zone", "rack", "host")
    owner = {"apiVersion": "v1", "kind": "Namespace", "name": site.namespace, "controller": True}
    owner["uid"] = uid_of(site.request("GET", f"/api/v1/namespaces/{site.namespace}"))
    site.legacy("argo", metadata={"annotations": {"argocd.argoproj.io/tracking-id": "x"}})
    site.legacy("flux", metadata={"labels": {"kustomize.toolkit.fluxcd.io/name": "x"}})
    site.legacy("owned", metadata={"ownerReferences": [owner]})
    site.legacy("plain")
    warnings = [line for line in site.migrate().err.splitlines() if "will revert" in line]
    managers = [line.partition("managed by ")[2].partition(",")[0] for line in warnings]
    assert managers == ["Argo CD", "Flux", f"the Namespace {site.namespace}"]


def test_a_kai_topology_that_would_be_recreated_is_kept_only_as_an_external_one(site):
    topology = site.kai("site", site.old("site", "zone", "rack"), "rack", "zone")
    outcome = site.migrate("--apply", "--prune")
    assert outcome.code == 1
    assert "would recreate it" in outcome.err
    assert site.request("GET", f"{KAI}/site") == topology
    assert site.exists(f"{OLD}/site")

    external = [{"schedulerName": "kai-scheduler", "topologyReference": "site"}]
    site.request("PATCH", f"{BINDINGS}/site", {"spec": {"schedulerTopologyBindings": external}})
    assert site.migrate("--apply").code == 0
    assert "ownerReferences" not in site.request("GET", f"{KAI}/site")["metadata"]


def test_anothers_finalizer_stops_all_pruning(site):
    site.old("east", "zone")
    site.old("west", "zone", finalizers=["example.com/backup"])
    outcome = site.migrate("--apply", "--prune")
    assert outcome.code == 1
    assert "example.com/backup" in outcome.err
    olds = site.request("GET", OLD)["items"]
    assert ["deletionTimestamp" in old["metadata"] for old in olds] == [False, False]


def test_pruning_removes_groves_finalizers_and_keeps_kais_topology(site):
    held = {"finalizers": ["grove.io/clustertopology"]}
    topology = site.kai("site", site.old("site", "numa", "host", "zone", **held), "zone", "host")
    site.old("stuck", "zone", **held)
    site.request("DELETE", f"{OLD}/stuck")

    outcome = site.migrate("--apply", "--prune")
    assert outcome.code == 0, outcome.err
    assert "KAI takes no level below" in outcome.err
    eventually(lambda: not site.exists(OLD_CRD))
    kept, binding = site.request("GET", f"{KAI}/site"), site.request("GET", f"{BINDINGS}/site")
    assert uid_of(kept) == uid_of(topology)
    assert [(o["uid"], o["controller"]) for o in kept["metadata"]["ownerReferences"]] == [
        (uid_of(binding), True)
    ]
    again = site.migrate("--apply", "--prune")
    assert (again.code, again.out) == (0, "")


@pytest.fixture
def topology_aware(cluster):
    def restart(text):
        cluster.config.write_text(text)
        for component in ("webhook", "operator"):
            cluster.stop(component)
        cluster.sandbox.start("webhook", "operator")

    before = cluster.config.read_text()
    restart(yaml.safe_dump(yaml.safe_load(before) | {"topologyAwareScheduling": {"enabled": True}}))
    yield
    restart(before)


def test_admission_takes_both_updates_and_no_pod_restarts(cluster, topology_aware, namespace, grove):
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    [hook] = [h for h in cluster.request("GET", hooks)["items"] if "validate-podcliqueset" in json.dumps(h)]

    def select(selector):
        patch = [{"op": "replace", "path": "/webhooks/0/objectSelector", "value": selector}]
        cluster.request("PATCH", f"{hooks}/{name_of(hook)}", patch, "application/json-patch+json")

    def pods():
        found = cluster.request("GET", f"/api/v1/namespaces/{namespace}/pods")["items"]
        return {uid_of(pod) for pod in found if is_ready(pod)}

    def settled():
        found = cluster.request("GET", site.path("one"))
        assert found.get("status", {}).get("observedGeneration") == found["metadata"]["generation"]
        assert len(pods()) == 2
        return found["status"]["currentGenerationHash"], pods()

    def is_judged():
        body = json.dumps(pod_clique_set(clique("a"), group("g", "nobody")))
        done = cluster.kubectl("create", "-n", namespace, "--dry-run=server", "-f-", input=body, check=False)
        return "no clique has this name" in done.stderr

    with Site(cluster, namespace, grove) as site:
        site.binding("site", "zone", "rack", "host")
        # An older release admitted the set.
        select({"matchLabels": {"never": "set"}})
        try:
            eventually(lambda: not is_judged())
            site.legacy("one")
        finally:
            select(hook["webhooks"][0]["objectSelector"])
        eventually(is_judged)
        before = eventually(settled)

        outcome = site.migrate("--apply", "--topology", "site")
        assert outcome.code == 0, outcome.err
        assert site.constraints("one") == migrated("site")
        assert eventually(settled) == before
