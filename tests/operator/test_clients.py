"""A client that judges by the statuses, as NVIDIA Dynamo does, is never told good news early."""

import pytest

from harness.waiting import eventually
from harness.workloads import Moment, clique, group, image_of, name_of

# With the pods in each of their replicas.
COMPONENTS = {("pclq", "app-0-front"): 1, ("pcsg", "app-0-model"): 2}
VERSION = "example.com/version"


def is_observed(found):
    return (
        bool(found) and found.get("status", {}).get("observedGeneration") == found["metadata"]["generation"]
    )


def counts_match(found, *fields):
    return all(found["status"].get(field, 0) == found["spec"]["replicas"] for field in fields)


def looks_ready(moment, kind, name):
    found, ready = moment.get(kind, name), "readyReplicas" if kind == "pclq" else "availableReplicas"
    return is_observed(found) and counts_match(found, "replicas", "updatedReplicas", ready)


def looks_rolled_out(moment, components=COMPONENTS):
    def is_done(found):
        status = found.get("status", {})
        return (
            status.get("currentPodCliqueSetGenerationHash") == target
            and counts_match(found, "replicas", "updatedReplicas")
            and ("updateProgress" not in status or "updateEndedAt" in status["updateProgress"])
        )

    target = moment.status("pcs", "app").get("currentGenerationHash")
    return is_observed(moment.get("pcs", "app")) and all(is_done(moment.get(*key)) for key in components)


def now(user):
    return Moment(
        {(kind, name_of(found)): found for kind in ("pcs", "pcsg", "pclq") for found in user.all(kind)}
    )


def wait_like_a_client(user):
    def is_done():
        moment = now(user)
        return looks_rolled_out(moment) and all(looks_ready(moment, *key) for key in COMPONENTS)

    eventually(is_done)


def entries(image, version, rolling):
    given = {"container": {"image": image}, "annotations": {VERSION: version}}
    model = group("model", "ldr", "wkr", replicas=2, rollingUpdate=rolling)
    return (
        clique("front", 2, minAvailable=1, rolling=rolling, **given),
        clique("ldr"),
        clique("wkr", **given),
        model,
    )


@pytest.mark.parametrize("rolling", [{"maxUnavailable": 1}, {"maxSurge": 1}], ids=["in place", "with spares"])
def test_nothing_looks_ready_or_rolled_out_early(user, rolling):
    with user.recording() as moments:
        user.run(*entries("server:1", "1", rolling))
        wait_like_a_client(user)
        # A restart changes only an annotation, and so no PodClique's generation.
        for image, version in ("server:2", "2"), ("server:2", "3"):
            user.edit(*entries(image, version, rolling))
            wait_like_a_client(user)
        for kind, name in COMPONENTS:
            user.scale(kind, name, 3)
        wait_like_a_client(user)

    rolled_out = set()
    for moment in moments:
        for (kind, name), pods_each in COMPONENTS.items():
            if looks_ready(moment, kind, name):
                assert len(moment.serving(name)) >= moment.get(kind, name)["spec"]["replicas"] * pods_each, (
                    name
                )
        if looks_rolled_out(moment):
            wanted = moment.get("pcs", "app")["spec"]["template"]["cliques"][0]["annotations"][VERSION]
            rolled_out.add(wanted)
            assert {pod["metadata"].get("annotations", {}).get(VERSION, wanted) for pod in moment.pods()} <= {
                wanted
            }
            if wanted != "1":
                assert len(moment.serving()) >= 6
    assert rolled_out == {"1", "2", "3"}


def workers(image):
    return clique("w", 2, minAvailable=1, container={"image": image}), group("model", "w", replicas=2)


def test_after_a_revert_a_set_replica_is_not_updated_while_it_runs_the_abandoned_template(user):
    user.run(*workers("server:1"))
    user.edit(*workers("never-ready"))
    eventually(lambda: "never-ready" in map(image_of, user.pods().values()))
    with user.recording() as moments:
        generation = user.edit(*workers("server:1"))["metadata"]["generation"]
        user.settled()
    reverted = moments[-1].status("pcs", "app")["currentGenerationHash"]
    assert moments[-1].status("pcs", "app")["observedGeneration"] == generation
    for moment in moments:
        status = moment.status("pcs", "app")
        if status["currentGenerationHash"] == reverted and status["updatedReplicas"]:
            assert set(map(image_of, moment.pods())) == {"server:1"}


def test_a_revert_under_on_delete_does_not_look_rolled_out_while_the_abandoned_template_runs(user):
    user.run(*workers("server:1"))
    user.strategy(type="OnDelete")
    user.edit(*workers("server:2"))
    user.settled()
    pod = user.pods()["app-0-model-0-w-0"]
    user.delete("pod", name_of(pod))
    assert image_of(user.replacement(pod)) == "server:2"

    user.edit(*workers("server:1"))
    user.settled()
    assert not looks_rolled_out(now(user), [("pcsg", "app-0-model")])
