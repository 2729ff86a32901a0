"""The runtime's metrics. They have controller-runtime's names, so that existing dashboards keep working."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter(
    "rest_client_requests_total", "Requests to the API server, by method and status code.", ["method", "code"]
)
QUEUE_DEPTH = Gauge("workqueue_depth", "Keys that are waiting for a worker.", ["name"])
RECONCILES = Counter(
    "controller_runtime_reconcile_total", "Finished reconciles, by result.", ["controller", "result"]
)
RECONCILE_ERRORS = Counter(
    "controller_runtime_reconcile_errors_total", "Reconciles that failed.", ["controller"]
)
RECONCILE_TIME = Histogram(
    "controller_runtime_reconcile_time_seconds",
    "Duration of a reconcile, its requests included.",
    ["controller"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60),
)
LEADER = Gauge("leader_election_master_status", "1 while this process holds the Lease, else 0.", ["name"])
