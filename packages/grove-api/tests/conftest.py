import asyncio
import inspect
from contextlib import ExitStack

import pytest

import grove_api


@pytest.fixture
def manifest():
    """A small set that the schema takes without the webhook's help."""
    pod_spec = {"containers": [{"name": "main", "image": "engine:1"}]}
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": "llm"},
        "spec": {
            "replicas": 1,
            "template": {
                "cliques": [{"name": "worker", "spec": {"roleName": "w", "replicas": 2, "podSpec": pod_spec}}]
            },
        },
    }


@pytest.fixture
def space(control_plane):
    """A fresh namespace on the control plane that has no operator."""
    with control_plane.namespace() as name:
        yield name


@pytest.fixture
def client(control_plane):
    with grove_api.GroveClient(control_plane.kubeconfig) as connected:
        yield connected


class Blocking:
    """Drives an async client from a plain test, so that one test serves both clients."""

    def __init__(self, target, loop):
        self._target, self._loop = target, loop

    def __getattr__(self, name):
        return self._wrap(getattr(self._target, name))

    def _wrap(self, value):
        if isinstance(value, grove_api.AsyncResourceClient):
            return Blocking(value, self._loop)
        if inspect.ismethod(value):
            return lambda *args, **options: self._wrap(value(*args, **options))
        if inspect.iscoroutine(value):
            return self._loop.run_until_complete(value)
        return self._iterate(value) if inspect.isasyncgen(value) else value

    def _iterate(self, items):
        try:
            while (item := self._loop.run_until_complete(anext(items, None))) is not None:
                yield item
        finally:
            if not self._loop.is_closed():
                self._loop.run_until_complete(items.aclose())


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    """Makes clients of one sort, then of the other, and closes them."""
    loop = asyncio.new_event_loop()
    with ExitStack() as stack:
        stack.callback(loop.close)
        stack.callback(lambda: loop.run_until_complete(loop.shutdown_asyncgens()))

        def make(*args, **options):
            if request.param == "async":
                made = Blocking(grove_api.AsyncGroveClient(*args, **options), loop)
            else:
                made = grove_api.GroveClient(*args, **options)
            stack.callback(made.close)
            return made

        yield make
