"""Which events are sent when. Their delivery is tested on the control plane, in tests/operator."""

from collections import Counter

import msgspec
import pytest

from grove_api import kinds
from grove_operator.controller.events import EventRecorder
from grove_operator.model.actions import Cause, Create
from grove_operator.model.decoding import decoder


class Sent(list):
    async def create(self, resource, namespace, body, *, metadata_only):
        self.append(body)


def record(resource, name):
    metadata = {"namespace": "ns", "name": name, "uid": name, "resourceVersion": "1"}
    return decoder(resource)(msgspec.json.encode({"metadata": metadata, "spec": {}}))


def pod_of(clique):
    cause = Cause(record(kinds.CLIQUE, clique), "ERR_CREATE_POD", "PodCreate")
    return Create(resource=kinds.POD, cause=cause, body={"metadata": {"name": f"{clique}-x"}})


@pytest.mark.parametrize(("sets", "expected"), [(20, {"PodClique": 100}), (21, {"PodCliqueSet": 21})])
async def test_in_a_flood_each_set_gets_one_event_for_each_reason(sets, expected):
    recorder = EventRecorder(sent := Sent())
    for name in map(str, range(sets)):
        for clique in "abcde":
            recorder.succeeded(record(kinds.SET, name), pod_of(f"{name}-{clique}"))
    await recorder.flush()
    assert Counter(event["involvedObject"]["kind"] for event in sent) == expected


async def test_warnings_can_go_ahead_and_the_rest_is_kept():
    recorder, owner = EventRecorder(sent := Sent()), record(kinds.SET, "app")
    recorder.succeeded(owner, pod_of("a"))
    recorder.failed(owner, pod_of("b"), "over quota")
    await recorder.flush(only_warnings=True)
    assert [event["message"] for event in sent] == ["over quota"]
    await recorder.flush()
    assert [event["message"] for event in sent] == ["over quota", "Created Pod a-x"]
