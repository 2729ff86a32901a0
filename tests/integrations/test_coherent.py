"""KAI's and Volcano's PodGroups follow the gangs of a Coherent update."""

import pytest

from harness.coherent import NEW, anchors, coherent_set, gang_of, hostnames, model, tally
from harness.waiting import eventually
from harness.workloads import image_of

pytestmark = pytest.mark.slow

SIZES = {"front": 2, "prefill": 2, "decode": 3}


@pytest.mark.parametrize(
    ("kind", "scheduler", "parts", "annotation"),
    [
        ("kai", "kai-scheduler", "subGroups", "pod-group-name"),
        ("volcano", "volcano", "subGroupPolicy", "scheduling.k8s.io/group-name"),
    ],
    ids=["kai", "volcano"],
)
def test_each_new_gang_has_a_pod_group_for_its_own_pods(user, kind, scheduler, parts, annotation):
    def entries(*image):
        made = model(*image, sizes=SIZES)
        for entry in made:
            if "spec" in entry:
                entry["spec"]["podSpec"]["schedulerName"] = scheduler
        return made

    def minimums(spec):
        return {part["name"]: part.get("minMember", part.get("subGroupSize")) for part in spec[parts]}

    user.create("pcs", coherent_set(*entries(), metadata={"labels": {"kai.scheduler/queue": "team"}}))
    user.place(*hostnames(SIZES))
    user.settled()
    with user.recording(kind) as moments:
        user.edit(*entries(NEW))
        eventually(lambda: tally(user.place(*hostnames(SIZES)).values(), NEW) == SIZES, timeout=90)
        user.settled()
    pods = user.pods().values()
    user.has(kind, *set(map(gang_of, pods)))
    assert minimums(user.get(kind, "app-0")["spec"]) == {"app-0-cache": 1}
    opened = anchors(user)
    assert len(opened) == 2

    for pod in (pod for pod in pods if image_of(pod) == NEW):
        gang = gang_of(pod)
        assert pod["metadata"]["annotations"][annotation] == gang
        cliques = {p["metadata"]["labels"]["grove.io/podclique"]: 1 for p in pods if gang_of(p) == gang}
        assert len(cliques) == (3 if gang in opened else 1)
        # A scheduler that ever saw less than the whole minimum could place half an anchor.
        specs = [found["spec"] for moment in moments if (found := moment.get(kind, gang))]
        for spec in (*specs, user.get(kind, gang)["spec"]):
            assert (minimums(spec), spec["minMember"]) == (cliques, len(cliques))
