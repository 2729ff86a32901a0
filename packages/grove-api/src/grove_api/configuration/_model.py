"""The settings: their types, defaults and meanings. The reference page is made from the docstrings."""

from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, Strict, model_validator
from pydantic_core import PydanticUseDefault

from grove_api.durations import parse_duration
from grove_api.models import Boolean, Duration, Int64, Model

DEFAULT_SCHEDULER = "default-scheduler"
KUEUE = "kueue"
SCHEDULERS = (DEFAULT_SCHEDULER, "kai-scheduler", "volcano", "lpx-scheduler", KUEUE)

_parse_duration_once = lru_cache(maxsize=8)(parse_duration)


def _empty_text_is_unset(value: Any) -> Any:
    if value == "":
        raise PydanticUseDefault
    return value


def _zero_is_unset(value: Any) -> Any:
    if value == 0 and value is not False:
        raise PydanticUseDefault
    return value


def _no_time_is_unset(value: Any) -> Any:
    if isinstance(value, str) and (not value or parse_duration(value) == 0):
        raise PydanticUseDefault
    return value


_OrDefault = BeforeValidator(_empty_text_is_unset)
_Text = Annotated[str, _OrDefault]
_Period = Annotated[Duration, BeforeValidator(_no_time_is_unset)]
_Port = Annotated[int, Strict(), Field(ge=1, le=65535), BeforeValidator(_zero_is_unset)]
_Limit = Annotated[int, Strict(), Field(gt=0), BeforeValidator(_zero_is_unset)]


class _Section(Model):
    # Charts write keys that nothing reads, so unknown ones cannot be errors.
    model_config = ConfigDict(extra="ignore")


class ClientConnection(_Section):
    """The operator's use of the API server."""

    qps: Annotated[float, Strict(), Field(allow_inf_nan=False), BeforeValidator(_zero_is_unset)] = 100.0
    """Requests a second for each resource kind. Below 0, no limit."""
    burst: Annotated[int, Strict(), Field(ge=0), BeforeValidator(_zero_is_unset)] = 120
    """How many requests may go at once, above `qps`. Not negative."""
    content_type: str = ""
    """Has no effect. It is read so that a file written for the Go operator loads."""
    accept_content_types: str = ""
    """Has no effect. It is read so that a file written for the Go operator loads."""


class LeaderElection(_Section):
    """The Lease that lets one replica reconcile at a time. No namespace means the operator's own."""

    enabled: Boolean = False
    """Lets one replica reconcile at a time. The rules of the other settings apply only while it is on."""
    lease_duration: _Period = "15s"
    """How long the others wait for a silent leader. Longer than `renewDeadline`."""
    renew_deadline: _Period = "10s"
    """How long a leader tries to renew before it gives up. Longer than 1.2 times `retryPeriod`."""
    retry_period: _Period = "2s"
    """The time between attempts to take or renew the Lease. Above 0."""
    resource_lock: _Text = "leases"
    """Must be `leases`."""
    resource_name: _Text = "grove-operator-leader-election"
    """The Lease's name."""
    resource_namespace: str = ""
    """The Lease's namespace. Empty means the operator's own."""


class _Server(_Section):
    bind_address: str = ""
    """Where to listen. Empty means all interfaces."""


class WebhookServer(_Server):
    """The admission server. No bind address means all interfaces."""

    port: _Port = 2750
    """Serves admission and the webhook's metrics, over TLS."""
    server_cert_dir: _Text = "/etc/grove-operator/webhook-certs"
    """The folder that holds `tls.crt` and `tls.key`."""
    secret_name: _Text = "grove-webhook-server-cert"
    """The certificate's Secret, in the operator's namespace."""
    cert_provision_mode: Annotated[Literal["auto", "manual"], _OrDefault] = "auto"
    """Whether the webhook issues its own certificate, or you provide one."""


class HealthServer(_Server):
    """The operator's probes. No bind address means all interfaces."""

    port: _Port = 2751
    """Serves the operator's probes."""


class MetricsServer(_Server):
    """The operator's Prometheus metrics. No bind address means all interfaces."""

    port: _Port = 2752
    """Serves the operator's Prometheus metrics."""


class Servers(_Section):
    """What listens where."""

    webhooks: WebhookServer = Field(default_factory=WebhookServer)
    health_probes: HealthServer = Field(default_factory=HealthServer)
    metrics: MetricsServer = Field(default_factory=MetricsServer)


class Debugging(_Section):
    """The profiling endpoint."""

    enable_profiling: Boolean = False
    """Serves profiles, without authentication."""
    pprof_bind_host: str = "127.0.0.1"
    """Where profiles are served."""
    pprof_bind_port: Annotated[int, Strict(), Field(ge=0, le=65535)] = 2753
    """The port for profiles."""


class Controller(_Section):
    """How many objects of one kind are reconciled at once."""

    concurrent_syncs: Annotated[Int64, Field(gt=0)] = 10
    """Above 0. The four add up to the workers of one pool, which serves all kinds."""


class _LightController(Controller):
    concurrent_syncs: Annotated[Int64, Field(gt=0)] = 5


class Controllers(_Section):
    """The settings of each controller."""

    pod_clique_set: Controller = Field(default_factory=Controller)
    pod_clique: Controller = Field(default_factory=Controller)
    pod_clique_scaling_group: _LightController = Field(default_factory=_LightController)
    pod_gang: _LightController = Field(default_factory=_LightController)

    @property
    def workers(self) -> int:
        """The sum of `concurrentSyncs`, because the four controllers share one queue."""
        controllers = (self.pod_clique_set, self.pod_clique, self.pod_clique_scaling_group, self.pod_gang)
        return sum(controller.concurrent_syncs for controller in controllers)


class Authorizer(_Section):
    """The webhook that keeps others from changing what the operator manages."""

    enabled: Boolean = False
    """Keeps everyone but the operator from changing a set's objects."""
    exempt_service_account_user_names: list[str] = Field(default_factory=list)
    """Who else may change them: exact user names, with no groups or wildcards."""


class TopologyAwareScheduling(_Section):
    """Whether sets may have topology constraints."""

    enabled: Boolean = False
    """Lets sets have topology constraints."""


class Network(_Section):
    """Multi-node NVLink."""

    auto_mnnvl_enabled: Boolean = Field(
        default=False, validation_alias="autoMNNVLEnabled", serialization_alias="autoMNNVLEnabled"
    )
    """Makes ComputeDomains for multi-node NVLink. Needs NVIDIA's DRA driver for GPUs."""


class Limits(_Section):
    """The largest PodCliqueSet that is admitted, and to which the operator scales one."""

    cliques_per_template: _Limit = 256
    """The most cliques in a template, and separately the most groups."""
    pods_per_set: _Limit = 100_000
    """The most pods in all of a set's replicas."""
    pods_per_gang: _Limit = 10_000
    """The most pods in a base gang. One PodGang can list about 13,000, whatever this says."""
    bytes_per_set: _Limit = 2**30
    """The most storage for a set's objects, with their copies of pod specs, labels, annotations and claim templates."""


class Brakes(_Section):
    """Cluster-wide limits on what the operator deletes. Lost pods are still replaced."""

    halt: Boolean = False
    """Begins no gang termination, recreation after a rank failure, step of an update or preemption."""
    max_terminations: Annotated[int, Strict(), Field(ge=0)] = 0
    """The most replicas that gang termination and `recovery.policy` recreate in one `period`. 0 is no limit."""
    period: _Period = "1m"
    """The sliding window of `maxTerminations`. Above 0."""

    @property
    def period_seconds(self) -> float:
        return _parse_duration_once(self.period)


class ResourceSharingPolicy(_Section):
    """Shared claims. The operator reads their templates with its own rights, not those of a set's author."""

    allowed_template_namespaces: list[str] | None = None
    """Where templates may come from, besides the set's own namespace. Null allows all that the user may read."""


class SchedulerProfile(_Section):
    """An enabled scheduler back end."""

    name: str = ""
    config: Any = Field(default_factory=dict)


class Scheduler(_Section):
    """The enabled scheduler back ends, which always include Kubernetes' own."""

    profiles: list[SchedulerProfile] = Field(default_factory=list)
    """Each has a `name`, used once: `default-scheduler`, which is added if missing, `kai-scheduler`, `volcano`,
    `lpx-scheduler` or `kueue`. The `config` of `kueue` has `underlyingSchedulerName` (default `default-scheduler`),
    which places the pods that Kueue admits. That of `default-scheduler` has two keys.
    `gangScheduling` (default `true`) keeps a gang's pods gated until all of them fit, keeps the room of pods that are
    replaced, preempts for whole gangs, and honours topology constraints. `bindTimeout` (default `30s`, above 0) is how
    long kube-scheduler has to bind an ungated pod before the placement is rolled back."""
    default_profile_name: _Text = DEFAULT_SCHEDULER
    """The back end of sets that name none. One of the profiles."""

    @model_validator(mode="after")
    def _enable_default_scheduler(self) -> Self:
        if all(profile.name != DEFAULT_SCHEDULER for profile in self.profiles):
            self.profiles.append(SchedulerProfile(name=DEFAULT_SCHEDULER))
        return self

    @property
    def gang_scheduling(self) -> bool:
        """Whether the operator holds a gang's pods back from kube-scheduler until all of them fit."""
        return self._setting(DEFAULT_SCHEDULER, "gangScheduling") is not False

    @property
    def bind_timeout(self) -> float:
        """The seconds that kube-scheduler has to bind an ungated pod before its placement is rolled back."""
        return _parse_duration_once(self._setting(DEFAULT_SCHEDULER, "bindTimeout") or "30s")

    @property
    def underlying_scheduler(self) -> str:
        """The scheduler that places the pods which Kueue has admitted."""
        return str(self._setting(KUEUE, "underlyingSchedulerName") or DEFAULT_SCHEDULER)

    def _setting(self, name: str, key: str) -> Any:
        for profile in self.profiles:
            if profile.name == name and isinstance(profile.config, dict):
                return profile.config.get(key)
        return None


class OperatorConfiguration(_Section):
    """The whole file. `load_configuration` also makes the checks that span fields."""

    api_version: Annotated[
        Literal["operator.config.grove.io/v1alpha1", "operator.config.grove.io/v1beta1"], _OrDefault
    ] = "operator.config.grove.io/v1alpha1"
    """Both versions have the same fields."""
    kind: Annotated[Literal["OperatorConfiguration"], _OrDefault] = "OperatorConfiguration"
    """The only kind."""
    runtime_client_connection: ClientConnection = Field(default_factory=ClientConnection)
    leader_election: LeaderElection = Field(default_factory=LeaderElection)
    server: Servers = Field(default_factory=Servers)
    debugging: Debugging = Field(default_factory=Debugging)
    controllers: Controllers = Field(default_factory=Controllers)
    log_level: Annotated[Literal["debug", "info", "error"], _OrDefault] = "info"
    """The least that is logged."""
    log_format: Annotated[Literal["json", "text"], _OrDefault] = "json"
    """How log lines are written."""
    authorizer: Authorizer = Field(default_factory=Authorizer)
    topology_aware_scheduling: TopologyAwareScheduling = Field(default_factory=TopologyAwareScheduling)
    network: Network = Field(default_factory=Network)
    scheduler: Scheduler = Field(default_factory=Scheduler)
    resource_sharing: ResourceSharingPolicy = Field(default_factory=ResourceSharingPolicy)
    cluster_domain: Annotated[str, Field(pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"), _OrDefault] = (
        "cluster.local"
    )
    """The cluster's DNS suffix, for `GROVE_HEADLESS_SERVICE`."""
    limits: Limits = Field(default_factory=Limits)
    brakes: Brakes = Field(default_factory=Brakes)

    def to_manifest(self) -> dict[str, Any]:
        return {"apiVersion": self.api_version, "kind": self.kind} | super().to_manifest()
