import copy
import re

import pytest

from grove_api.configuration import SCHEDULERS, parse_configuration
from grove_api.defaults import default_pod_clique_set
from grove_api.validation import Facts, Unreadable, needed_facts, validate_pod_clique_set

PLACES = {
    "T": "spec.template",
    "front": "spec.template.cliques[0]",
    "head": "spec.template.cliques[1]",
    "worker": "spec.template.cliques[2]",
    "pod": "spec.template.cliques[0].spec.podSpec",
    "group": "spec.template.podCliqueScalingGroups[0]",
}
CONFIG = {
    "scheduler": {"profiles": [{"name": name} for name in SCHEDULERS]},
    "topologyAwareScheduling": {"enabled": True},
    "network": {"autoMNNVLEnabled": True},
}
BINDINGS = {
    "site": {"spec": {"levels": [{"domain": "zone"}, {"domain": "rack"}, {"domain": "host"}]}},
    "hidden": Unreadable("timed out"),
}
QUEUES = {
    "default": {"status": {"state": "Open"}},
    "batch": {"status": {"state": "Open"}},
    "shut": {"status": {"state": "Closed"}},
    "hidden": Unreadable("timed out"),
}
# Whether the user may read the claim templates of a namespace. In all others the user may.
READABLE = {"denied": False, "hidden": Unreadable("timed out")}


class Admission:
    """Admits variations of one set: the clique `front`, and a group `model` of `head` and `worker`.

    A variation maps paths to values, with None to remove. A path may start with a key of `PLACES`, and
    `scheduler` stands for every clique's `schedulerName`.
    """

    def manifest(self, *variations):
        cliques = [
            {
                "name": name,
                "spec": {
                    "roleName": name,
                    "replicas": n,
                    "podSpec": {"containers": [{"name": "c", "image": "i"}]},
                },
            }
            for name, n in (("front", 2), ("head", 1), ("worker", 3))
        ]
        groups = [{"name": "model", "cliqueNames": ["head", "worker"], "replicas": 2}]
        manifest = {
            "apiVersion": "grove.io/v1alpha1",
            "kind": "PodCliqueSet",
            "metadata": {"name": "llm"},
            "spec": {"replicas": 1, "template": {"cliques": cliques, "podCliqueScalingGroups": groups}},
        }
        for path, value in (change for variation in variations for change in variation.items()):
            if path == "scheduler":
                for clique in cliques:
                    clique["spec"]["podSpec"]["schedulerName"] = value
            else:
                put(manifest, path, copy.deepcopy(value))
        return manifest

    def create(self, variation, **config):
        return self.judge(self.manifest(variation), None, **config)

    def update(self, before, change, **config):
        stored = default_pod_clique_set(self.manifest(before))
        return self.judge(self.manifest(before, change), stored, **config)

    def judge(self, manifest, stored, **settings):
        """As the webhook does, with only the facts that were asked for."""
        config = parse_configuration(CONFIG | settings)
        manifest = default_pod_clique_set(manifest, stored=stored)
        needs = needed_facts(manifest, stored=stored, config=config)
        facts = Facts(
            config=config,
            bindings={name: BINDINGS.get(name) for name in needs.bindings},
            queues={name: QUEUES.get(name) for name in needs.queues},
            readable_templates={each: READABLE.get(each.namespace, True) for each in needs.templates},
            operator_namespace="grove",
            operator_service_account="operator",
        )
        verdict = validate_pod_clique_set(manifest, stored=stored, facts=facts)
        assert verdict.unchecked == []
        return verdict

    def expect(self, problems, expected):
        """`expected` has a line `path: kind[: words of the detail]` for each problem."""
        wanted = [[*line.strip().split(": ", 2), ""][:3] for line in expected.splitlines() if line.strip()]
        assert [(p.path, p.kind.split()[0]) for p in problems] == [
            (full(path), kind) for path, kind, _ in wanted
        ]
        for problem, (_, _, words) in zip(problems, wanted, strict=True):
            assert words in problem.detail


def full(path):
    first, dot, rest = path.partition(".")
    return PLACES.get(first, first) + dot + rest


def put(node, path, value):
    *parents, last = (int(s) if s.isdigit() else s for s in re.findall(r"(?<=\[)[^]]+|[^].[]+", full(path)))
    for step in parents:
        node = node[step] if isinstance(step, int) else node.setdefault(step, {})
    if isinstance(last, int):
        node[last : last + 1] = [] if value is None else [value]
    else:
        node[last] = value


@pytest.fixture(scope="session")
def admission():
    return Admission()
