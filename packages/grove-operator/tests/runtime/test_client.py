import asyncio
import json
from enum import StrEnum

import pytest
from prometheus_client import REGISTRY

from grove_api.kube.resource import APIResource
from grove_operator.runtime.client import Client
from grove_operator.runtime.credentials import Credentials
from grove_operator.runtime.errors import ApiError, Conflict, NotFound, NotLeader, NotServed, Unreachable

CONFIG_MAPS = APIResource("v1", "ConfigMap", "configmaps")
SERVICES = APIResource("v1", "Service", "services")
NAMESPACES = APIResource("v1", "Namespace", "namespaces", namespaced=False)


def named(name, **fields):
    return {"metadata": {"name": name}, **fields}


async def test_an_object_is_created_read_patched_and_deleted(credentials, namespace):
    class Colour(StrEnum):
        RED = "red"

    async with Client(credentials, name="tester", qps=100, burst=100) as client:
        created = await client.create(CONFIG_MAPS, namespace, named("a", data={"x": Colour.RED, "y": "1"}))
        assert await client.get(CONFIG_MAPS, namespace, "a") == created
        patched = json.loads(await client.patch(CONFIG_MAPS, namespace, "a", {"data": {"y": None}}))
        assert patched["data"] == {"x": "red"}
        assert [entry["manager"] for entry in patched["metadata"]["managedFields"]] == ["tester"]
        await client.delete(CONFIG_MAPS, namespace, "a", uid=patched["metadata"]["uid"])
        with pytest.raises(NotFound, match='configmaps "a" not found') as missing:
            await client.get(CONFIG_MAPS, namespace, "a")
        assert not isinstance(missing.value, NotServed)
        for version in ("v1", "example.com/v1"):
            with pytest.raises(NotServed):
                await client.get(APIResource(version, "Unknown", "unknowns"), namespace, "a")


async def test_a_reply_can_be_metadata_only(client, namespace):
    body = named("a", data={"x": "1"})
    reply = json.loads(await client.create(CONFIG_MAPS, namespace, body, metadata_only=True))
    assert reply.keys() == {"apiVersion", "kind", "metadata"}


async def test_a_strategic_patch_merges_lists_and_a_subresource_is_reached(client, namespace):
    await client.create(SERVICES, namespace, named("a", spec={"clusterIP": "None"}))
    for kind, strategic, expected in [("A", False, {"A"}), ("B", True, {"A", "B"}), ("C", False, {"C"})]:
        condition = {
            "type": kind,
            "status": "True",
            "reason": "R",
            "lastTransitionTime": "2025-01-01T00:00:00Z",
        }
        body = {"status": {"conditions": [condition]}}
        reply = await client.patch(SERVICES, namespace, "a", body, subresource="status", strategic=strategic)
        assert {condition["type"] for condition in json.loads(reply)["status"]["conditions"]} == expected


async def test_refusals_carry_the_servers_words(client, namespace):
    await client.create(CONFIG_MAPS, namespace, named("a"))
    with pytest.raises(Conflict) as taken:
        await client.create(CONFIG_MAPS, namespace, named("a"))
    assert (taken.value.reason, taken.value.ambiguous) == ("AlreadyExists", False)
    with pytest.raises(ApiError, match=r"metadata\.name") as invalid:
        await client.create(CONFIG_MAPS, namespace, named("Not A Name"))
    assert (invalid.value.code, invalid.value.reason) == (422, "Invalid")


async def test_a_delete_spares_another_object_of_that_name(client, namespace):
    created = await client.create(CONFIG_MAPS, namespace, named("a"))
    with pytest.raises(Conflict):
        await client.delete(CONFIG_MAPS, namespace, "a", uid="its-predecessor")
    assert await client.get(CONFIG_MAPS, namespace, "a") == created


async def test_an_empty_name_never_addresses_the_collection(client, proxy, namespace):
    with pytest.raises(ValueError, match="needs a name"):
        await client.delete(CONFIG_MAPS, namespace, "", uid="any")
    assert proxy.seen == []


@pytest.mark.parametrize(("verb", "remains"), [("POST", True), ("DELETE", False)])
async def test_a_lost_reply_is_ambiguous_and_not_retried(
    client, proxy, control_plane, namespace, verb, remains
):
    uid = json.loads(await client.create(CONFIG_MAPS, namespace, named("old")))["metadata"]["uid"]
    proxy.seen.clear()
    proxy.lose_reply(verb)
    if verb == "POST":
        name, write = "new", client.create(CONFIG_MAPS, namespace, named("new"))
    else:
        name, write = "old", client.delete(CONFIG_MAPS, namespace, "old", uid=uid)
    with pytest.raises(Unreachable) as lost:
        await write
    assert lost.value.ambiguous
    assert proxy.count(verb) == 1
    stored = control_plane.request("GET", CONFIG_MAPS.path(namespace))["items"]
    assert (name in [item["metadata"]["name"] for item in stored]) is remains


async def test_a_server_error_is_ambiguous_and_not_retried(client, proxy, namespace):
    proxy.refuse("POST", 502)
    with pytest.raises(ApiError, match="HTTP 502: refused by the proxy") as failed:
        await client.create(CONFIG_MAPS, namespace, named("a"))
    assert failed.value.ambiguous
    assert proxy.count("POST") == 1


async def test_the_server_gives_up_before_we_do(connect, proxy, namespace):
    client = await connect(timeout=0.6)
    proxy.hold("POST")
    began = asyncio.get_running_loop().time()
    with pytest.raises(Unreachable, match="no answer in time") as failed:
        await client.create(CONFIG_MAPS, namespace, named("a"))
    assert failed.value.ambiguous
    assert proxy.seen[0].query["timeout"] == "600ms"
    assert asyncio.get_running_loop().time() - began > 0.8


async def test_a_write_that_found_no_server_is_not_ambiguous(credentials, unused_tcp_port):
    nowhere = Credentials(f"https://127.0.0.1:{unused_tcp_port}", credentials.identity, namespace="default")
    async with Client(nowhere, name="tester", qps=1, burst=1) as client:
        with pytest.raises(Unreachable, match=f"POST https://127.0.0.1:{unused_tcp_port}/api/v1/") as failed:
            await client.create(CONFIG_MAPS, "default", named("a"))
    assert not failed.value.ambiguous


async def test_retry_after_is_honoured(client, proxy, namespace):
    def throttled():
        return REGISTRY.get_sample_value("rest_client_requests_total", {"method": "POST", "code": "429"}) or 0

    proxy.refuse("POST", 429, retry_after=1)
    before, began = throttled(), asyncio.get_running_loop().time()
    await client.create(CONFIG_MAPS, namespace, named("a"))
    assert asyncio.get_running_loop().time() - began >= 1
    assert (proxy.count("POST"), throttled() - before) == (2, 1)


async def test_a_throttled_delete_is_not_sent_again(client, proxy, namespace):
    created = json.loads(await client.create(CONFIG_MAPS, namespace, named("a")))
    proxy.refuse("DELETE", 429, retry_after=0)
    with pytest.raises(ApiError) as failed:
        await client.delete(CONFIG_MAPS, namespace, "a", uid=created["metadata"]["uid"])
    assert (failed.value.code, proxy.count("DELETE")) == (429, 1)


@pytest.mark.parametrize(("status", "attempts"), [(429, 6), (401, 2)])
async def test_repeats_are_bounded(client, proxy, namespace, status, attempts):
    proxy.refuse("POST", status, times=100, retry_after=0)
    with pytest.raises(ApiError) as failed:
        await client.create(CONFIG_MAPS, namespace, named("a"))
    assert (failed.value.code, failed.value.ambiguous, proxy.count("POST")) == (status, False, attempts)


async def test_a_throttled_kind_holds_up_nothing_else(connect, proxy, namespace, spawn):
    client = await connect(qps=0.001, burst=1)
    await client.create(CONFIG_MAPS, namespace, named("a"))
    waiting = spawn(client.create(CONFIG_MAPS, namespace, named("b")))
    await client.get(NAMESPACES, "", namespace)
    await client.lease_request("GET", CONFIG_MAPS.path(namespace, "a"), timeout=5)
    async with client.watch(CONFIG_MAPS, {}, silence=5) as chunks:
        assert await anext(chunks)
    assert not waiting.done()
    assert proxy.count("POST") == 1


async def test_a_follower_reads_but_does_not_write(client, proxy, namespace):
    client.may_write = lambda: False
    for write in (
        client.create(CONFIG_MAPS, namespace, named("a")),
        client.patch(CONFIG_MAPS, namespace, "a", {}),
        client.delete(CONFIG_MAPS, namespace, "a", uid="any"),
    ):
        with pytest.raises(NotLeader):
            await write
    await client.get(NAMESPACES, "", namespace)
    assert [request.verb for request in proxy.seen] == ["GET"]


@pytest.mark.parametrize("burst", [pytest.param(1, id="rate-limited"), pytest.param(9, id="in-aiohttp")])
async def test_leadership_lost_on_the_way_out_stops_a_write(connect, proxy, namespace, spawn, burst):
    client = await connect(qps=1, burst=burst)
    await client.create(CONFIG_MAPS, namespace, named("a"))
    # A second connection has to be opened if the first is busy, and that takes some turns of the loop.
    async with client.watch(CONFIG_MAPS, {}, silence=5):
        write = spawn(client.create(CONFIG_MAPS, namespace, named("b")))
        await asyncio.sleep(0)
        client.may_write = lambda: False
        with pytest.raises(NotLeader):
            await write
    with pytest.raises(NotFound):
        await client.get(CONFIG_MAPS, namespace, "b")
    assert proxy.count("POST") == 1
