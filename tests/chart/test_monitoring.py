"""The dashboard and the alerts ask only for series that Grove exports, and Prometheus' own promtool runs them."""

import json
import re
import subprocess

import pytest
from prometheus_client import REGISTRY

import grove_operator.controller.metrics
import grove_operator.runtime.metrics  # noqa: F401 - importing registers the metrics.
import grove_webhook._metrics
from grove_operator.controller.set_metrics import FAMILIES
from harness.promtool import fetch_promtool

SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_count", "_sum"]}
ADDED_BY_PROMETHEUS = {"namespace", "exported_namespace", "service", "endpoint", "le"}
WORDS_OF_PROMQL = {"absent", "histogram_quantile", "increase", "label_replace", "max", "rate", "sum"}
WORDS_OF_PROMQL |= {"and", "by", "on", "unless"}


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
    return series | {name: set(labels) for name, (labels, _) in FAMILIES.items()}


def check(expression, exported, scope):
    known = set(ADDED_BY_PROMETHEUS)
    for name, matchers in re.findall(r"(\w+)\{(.*?)\}", expression):
        assert name in exported, expression
        # A set's series have its own namespace.
        assert matchers.startswith(scope.split(", ")[-1] if name in FAMILIES else scope), expression
        known |= exported[name] | {name}
    words = re.findall(r"[a-z]\w*", re.sub(r'".*?"|\[.*?\]|offset \w+', "", expression))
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
    assert operator == {"port": "metrics", "path": "/metrics", "scheme": "http", "honorLabels": True}
    assert (webhook["port"], webhook["scheme"]) == ("webhooks", "https")
    assert webhook["tlsConfig"]["serverName"] == "renamed.grove-system.svc"


@pytest.fixture
def promtool(rendered, tmp_path):
    """Runs promtool on one file, beside the chart's rules in `rules.json`."""
    (tmp_path / "rules.json").write_text(json.dumps(rendered.one("PrometheusRule")["spec"]))

    def run(verb, content=None):
        if content:
            (tmp_path / "input.json").write_text(json.dumps(content))
        command = [fetch_promtool(), verb, "rules", "input.json" if content else "rules.json"]
        done = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "SUCCESS" in done.stdout

    return run


def test_promtool_accepts_the_rules_and_the_dashboards_queries(promtool, rendered):
    promtool("check")
    dashboard = json.loads(rendered.one("ConfigMap", "grove-operator-dashboard")["data"]["grove.json"])
    expressions = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    rules = [
        {"record": f"query_{index}", "expr": expression.replace("$__rate_interval", "5m")}
        for index, expression in enumerate(expressions)
    ]
    promtool("check", {"groups": [{"name": "dashboard", "rules": rules}]})


# Desired and available replicas, desired and available replicas of its role, scaled to 0, idle GPUs, update.
SETS = {
    "healthy": (2, 2, 4, 4, 0, 0, "none"),
    "down": (2, 0, 4, 0, 0, 16, "none"),
    "degraded": (2, 2, 4, 3, 0, 0, "none"),
    "suspended": (0, 0, 0, 0, 0, 0, "none"),
    "at-zero": (0, 0, 0, 0, 1, 0, "none"),
    "models-at-zero": (1, 0, 0, 0, 1, 0, "none"),
    "updating": (2, 2, 4, 3, 0, 8, "progressing"),
    "stalled": (1, 1, 1, 1, 0, 0, "stalled"),
}


def series_of(name, values, place, pod):
    desired, available, role_desired, role_available, at_zero, idle, state = values
    own = f'{place}, name="{name}", service="renamed", pod="{pod}"'
    role = f'{own}, kind="PodCliqueScalingGroup", role="decode"'
    return {
        f"grove_set_desired_replicas{{{own}}}": desired,
        f"grove_set_available_replicas{{{own}}}": available,
        f"grove_set_scaled_to_zero{{{own}}}": at_zero,
        f"grove_set_gpus_not_serving{{{own}}}": idle,
        f'grove_set_update_state{{{own}, state="{state}"}}': 1,
        f"grove_role_desired_replicas{{{role}}}": role_desired,
        f"grove_role_available_replicas{{{role}}}": role_available,
    }


@pytest.mark.parametrize(
    "place",
    ['namespace="{}"', 'namespace="grove-system", exported_namespace="{}"'],
    ids=["labels honoured", "namespace renamed"],
)
def test_the_alerts_name_the_set_and_spare_those_that_are_off_on_purpose(promtool, place):
    series = series_of("down", SETS["healthy"], place.format("other"), "old")
    # For minutes after a failover, Prometheus may have the series of both leaders.
    for pod in ("old", "new"):
        for name, values in SETS.items():
            series |= series_of(name, values, place.format("team"), pod)

    def fires(alert, minute, name, summary, description, severity="warning", **more):
        labels = {"namespace": "team", "name": name, "severity": severity, **more}
        expected = {"exp_labels": labels, "exp_annotations": {"summary": summary, "description": description}}
        return [
            {"alertname": alert, "eval_time": f"{minute - 1}m", "exp_alerts": []},
            {"alertname": alert, "eval_time": f"{minute}m", "exp_alerts": [expected]},
        ]

    why = "Run `grove why -n team {}`".format
    checks = [
        *fires(
            "GroveSetDown",
            10,
            "down",
            "team/down is down: none of its replicas is available.",
            f"{why('down')}.",
            "critical",
        ),
        *fires(
            "GroveRoleDegraded",
            30,
            "degraded",
            "team/degraded lacks 1 of its replicas of decode.",
            f"{why('degraded')}.",
            kind="PodCliqueScalingGroup",
            role="decode",
        ),
        *fires(
            "GroveGPUsNotServing",
            60,
            "down",
            "team/down holds 16 GPUs that serve nothing.",
            f"{why('down')}, or free them with `grove suspend`.",
        ),
        *fires(
            "GroveRolloutStalled",
            1,
            "stalled",
            "The update of team/stalled is past its progress deadline.",
            "Correct the template, or run `grove rollout undo -n team stalled`.",
        ),
    ]
    counts = []
    for alert, minute in ("GroveRoleDegraded", 150), ("GroveGPUsNotServing", 180):
        firing = f'count(ALERTS{{alertname="{alert}", alertstate="firing", name="updating"}})'
        counts += [
            {"expr": firing, "eval_time": f"{minute - 1}m", "exp_samples": []},
            {"expr": firing, "eval_time": f"{minute}m", "exp_samples": [{"labels": "{}", "value": 1}]},
        ]
    given = [{"series": name, "values": f"{value}+0x180"} for name, value in series.items()]
    test = {"interval": "1m", "input_series": given, "alert_rule_test": checks, "promql_expr_test": counts}
    promtool("test", {"rule_files": ["rules.json"], "evaluation_interval": "1m", "tests": [test]})
