"""A suggested command names the namespace of its object."""

from unittest import mock

import pytest

from grovectl import options
from grovectl.informer import wait_until_deleted


@pytest.mark.parametrize(
    ("command", "spec", "hint"),
    [
        ("rollout pause", {}, "rollout resume"),
        ("rollout resume", {"updateStrategy": {"paused": True}}, "rollout status"),
        ("rollout resume", {"suspend": True}, "resume"),
        ("resume", {"updateStrategy": {"paused": True}}, "rollout resume"),
    ],
)
def test_hints_about_a_set(grove, monkeypatch, command, spec, hint):
    pcs = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": "llm", "namespace": "prod", "uid": "1", "resourceVersion": "1"},
        "spec": {"template": {"cliques": []}, **spec},
    }
    connection = mock.Mock()
    connection.read.return_value = [pcs]
    connection.client.request.return_value = pcs
    monkeypatch.setattr(options, "connect", lambda *_: connection)
    assert f"`grove {hint} -n prod llm`" in grove(*command.split(), "-n", "prod", "llm").err


@pytest.mark.parametrize(
    ("kind", "metadata", "arguments"),
    [
        ("PodCliqueSet", {"namespace": "prod"}, "-n prod podcliqueset.grove.io/llm"),
        ("ClusterTopologyBinding", {}, "clustertopologybinding.grove.io/llm"),
    ],
)
def test_the_hint_about_an_object_that_is_still_terminating(kind, metadata, arguments):
    obj = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": kind,
        "metadata": {"name": "llm", "uid": "1", "deletionTimestamp": "2026-01-01T00:00:00Z", **metadata},
    }
    connection = mock.Mock()
    connection.read.return_value = [obj]
    why = wait_until_deleted(connection, obj, 0)
    assert why == f"it is terminating; see `grove why {arguments}`"
