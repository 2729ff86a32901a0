"""Prometheus metrics. The request series keep the names that dashboards for the Go operator query."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

REQUESTS = Counter(
    "controller_runtime_webhook_requests_total",
    "Admission requests, by HTTP status. A refusal is a 200 too.",
    ["webhook", "code"],
    registry=REGISTRY,
)
LATENCY = Histogram(
    "controller_runtime_webhook_latency_seconds",
    "The time taken to answer an admission request.",
    ["webhook"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=REGISTRY,
)
