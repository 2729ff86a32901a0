"""What a pod's own status says about whether it has failed or has been Ready."""

import json

import pytest

from grove_operator.model.decoding.pods import decode_pod

EARLY, LATE = "2027-01-01T00:00:00Z", "2027-01-01T00:10:00Z"
COMPLETED = {"terminated": {"exitCode": 0}}


def decoded(main, *, others=(), init=(), unready_since=EARLY):
    status = {
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": unready_since}],
        "containerStatuses": [{"name": "main", **main}, *({"name": "other", **each} for each in others)],
        "initContainerStatuses": [{"name": "init", **each} for each in init],
    }
    metadata = {"name": "p", "namespace": "n", "uid": "u", "resourceVersion": "1"}
    return decode_pod(False, json.dumps({"metadata": metadata, "spec": {}, "status": status}).encode())


@pytest.mark.parametrize(
    ("main", "more", "has_failed"),
    [
        pytest.param({"started": True}, {}, False, id="a readiness probe that has yet to pass"),
        pytest.param(
            {"restartCount": 9, "lastState": COMPLETED}, {}, True, id="a crash loop with exit code 0"
        ),
        pytest.param({"state": COMPLETED}, {}, True, id="ended and not restarted"),
        pytest.param(
            {}, {"others": [{"ready": True, "restartCount": 1}]}, False, id="a sidecar that is back"
        ),
        pytest.param({}, {"init": [{"restartCount": 2}]}, True, id="an init container that crashes"),
        pytest.param({}, {"init": [{"restartCount": 2, "state": COMPLETED}]}, False, id="and then completes"),
    ],
)
def test_which_pods_have_failed(main, more, has_failed):
    assert decoded(main, **more).unhealthy is has_failed


@pytest.mark.parametrize(
    ("started", "unready_since", "was_ready"),
    [(EARLY, LATE, True), (LATE, EARLY, False), (LATE, LATE, False)],
)
def test_a_pod_that_turned_unready_after_its_start_has_been_ready(started, unready_since, was_ready):
    running = {"state": {"running": {"startedAt": started}}}
    assert decoded(running, unready_since=unready_since).was_ready is was_ready
