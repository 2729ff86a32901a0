"""The dashboard and the alerts ask only for series that Grove exports."""

import json
import re

import pytest
from prometheus_client import REGISTRY

import grove_operator.controller.metrics
import grove_operator.runtime.metrics  # noqa: F401 - importing registers the metrics.
import grove_webhook._metrics

SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_count", "_sum"]}
ADDED_BY_PROMETHEUS = {"namespace", "service", "endpoint", "le"}
WORDS_OF_PROMQL = {"absent", "by", "histogram_quantile", "increase", "max", "rate", "sum"}


@pytest.fixture(scope="module")
def rendered(render, everything):
    return render(everything | {"service": {"name": "renamed"}})


@pytest.fixture(scope="module")
def exported():
    """The labels of each series."""
    series = {"up": set(), "process_resident_memory_bytes": set()}
    for registry in (REGISTRY, grove_webhook._metrics.REGISTRY):
        # A family with labels has no sample until it is used, so only its collector knows them.
        for collector in registry._collector_to_names:
            for family in collector.collect():
                for suffix in SUFFIXES.get(family.type, ()):
                    series[family.name + suffix] = set(getattr(collector, "_labelnames", ()))
    return series


def check(expression, exported, scope):
    known = set(ADDED_BY_PROMETHEUS)
    for name, matchers in re.findall(r"(\w+)\{(.*?)\}", expression):
        assert name in exported, expression
        assert scope in matchers, expression
        known |= exported[name] | {name}
    words = re.findall(r"[a-z]\w*", re.sub(r'".*?"|\[.*?\]', "", expression))
    assert set(words) - WORDS_OF_PROMQL <= known, expression


def test_the_alerts(rendered, exported):
    rules = [rule for group in rendered.one("PrometheusRule")["spec"]["groups"] for rule in group["rules"]]
    assert rules
    for rule in rules:
        check(rule["expr"], exported, 'namespace="grove-system", service="renamed"')


def test_the_dashboard(rendered, exported):
    dashboard = json.loads(rendered.one("ConfigMap", "grove-operator-dashboard")["data"]["grove.json"])
    expressions = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    for expression in expressions:
        check(expression, exported, 'service="$service"')
    shown = set(re.findall(r"\w+(?=\{)", " ".join(expressions)))
    assert {name for name in exported if re.fullmatch(r"grove_.*(?<!_count)(?<!_sum)", name)} <= shown


def test_both_containers_are_scraped(rendered):
    operator, webhook = rendered.one("ServiceMonitor")["spec"]["endpoints"]
    assert operator == {"port": "metrics", "path": "/metrics", "scheme": "http"}
    assert (webhook["port"], webhook["scheme"]) == ("webhooks", "https")
    assert webhook["tlsConfig"]["serverName"] == "renamed.grove-system.svc"
