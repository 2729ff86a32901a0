"""`config.*` against the operator's own model, so that a new setting cannot be forgotten."""

import json
from typing import Literal, get_args, get_origin

import pytest
from pydantic import BaseModel

from grove_api.configuration import OperatorConfiguration, parse_configuration

# For the settings where not just any other value of the type will do.
CHOSEN = {
    "leaderElection.leaseDuration": "1m30s",
    "leaderElection.renewDeadline": "40s",
    "leaderElection.retryPeriod": "500ms",
    "brakes.period": "10m",
    "runtimeClientConnection.qps": 12.5,
    "debugging.pprofBindHost": "::1",
    "limits.bytesPerSet": 2**40,
    "authorizer.exemptServiceAccountUserNames": ["system:serviceaccount:a:b"],
    "resourceSharing.allowedTemplateNamespaces": [],
    "scheduler.defaultProfileName": "volcano",
    "scheduler.profiles": [
        {"name": "volcano", "config": {"nested": {"answer": "yes", "lines": "a\nb\n"}}},
        {"name": "default-scheduler", "config": {}},
    ],
}


def settings(section, path=()):
    """The path, field and value of each."""
    for name, field in type(section).model_fields.items():
        value, here = getattr(section, name), (*path, field.serialization_alias or name)
        if isinstance(value, BaseModel):
            yield from settings(value, here)
        elif here not in (("apiVersion",), ("kind",)):
            yield here, field, value


def another(path, field, value):
    if (name := ".".join(path)) in CHOSEN:
        return CHOSEN[name]
    if get_origin(field.annotation) is Literal:
        return next(choice for choice in get_args(field.annotation) if choice != value)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1000
    assert isinstance(value, str), f"add a value for {name} to CHOSEN"
    return value + path[-1].lower()


def test_every_setting_reaches_the_operator(render, defaults):
    usual, given = parse_configuration(defaults.config), {}
    for path, field, value in settings(usual):
        section = given
        for key in path[:-1]:
            section = section.setdefault(key, {})
        section[path[-1]] = another(path, field, value)
    loaded = parse_configuration(render({"config": given}).config)
    assert loaded == parse_configuration(given)
    for (path, _, before), (_, _, after) in zip(settings(usual), settings(loaded), strict=True):
        assert before != after, path


def test_the_schema_knows_every_setting(helms):
    schema = json.loads((helms(4).chart / "values.schema.json").read_text())
    for path, _, _ in settings(OperatorConfiguration()):
        node = schema
        for key in ("config", *path):
            if "$ref" in node:
                node = schema["definitions"][node["$ref"].rpartition("/")[2]]
            assert key in node["properties"], f"add config.{'.'.join(path)} to values.schema.json"
            node = node["properties"][key]


def test_the_defaults_are_the_operators_but_for_those_of_the_go_chart(defaults):
    ours = {path: value for path, _, value in settings(OperatorConfiguration())}
    differing = {
        ".".join(path): value
        for path, _, value in settings(parse_configuration(defaults.config))
        if value != ours[path]
    }
    assert [each.name for each in differing.pop("scheduler.profiles")] == [
        "default-scheduler",
        "kai-scheduler",
    ]
    assert len(differing.pop("authorizer.exemptServiceAccountUserNames")) == 5
    assert differing == {
        "runtimeClientConnection.burst": 150,
        "leaderElection.enabled": True,
        "leaderElection.resourceNamespace": "grove-system",
        "server.webhooks.port": 9443,
        "server.healthProbes.port": 9444,
        "server.metrics.port": 9445,
        "controllers.podCliqueSet.concurrentSyncs": 3,
        "controllers.podClique.concurrentSyncs": 3,
        "controllers.podCliqueScalingGroup.concurrentSyncs": 3,
    }


def test_the_configmap_is_renamed_by_a_change_of_configuration_alone(render, defaults):
    def mounted(rendered):
        name = rendered.one("ConfigMap")["metadata"]["name"]
        assert {"name": "operator-config", "configMap": {"name": name}} in rendered.pod["volumes"]
        return name

    assert mounted(render({"config": {"logLevel": "debug"}})) != mounted(defaults)
    assert mounted(render({"replicaCount": 3, "configMap": {"labels": {"a": "b"}}})) == mounted(defaults)


@pytest.mark.parametrize(
    ("key", "value"), [("gangScheduling", "true"), ("bindTimeout", 30), ("bindTimeout", "0s")]
)
def test_a_malformed_setting_of_gang_admission_is_refused(helm, key, value):
    values = {"config": {"scheduler": {"profiles": [{"name": "default-scheduler", "config": {key: value}}]}}}
    refused = helm.run("template", "grove", helm.chart, values=values, check=False)
    assert refused.returncode
    assert key in refused.stderr
