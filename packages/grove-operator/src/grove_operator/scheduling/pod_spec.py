"""The fields of a pod that bear on where it can run, as the API server spells them."""

from msgspec import Struct, field

from grove_operator.scheduling.amounts import Quantity
from grove_operator.scheduling.filters import NodePreference, NodeTerm, Requirement, Toleration


class _Wire(Struct, rename="camel", frozen=True, omit_defaults=True, gc=False):
    pass


class Resources(_Wire, frozen=True):
    requests: dict[str, Quantity] = {}
    limits: dict[str, Quantity] = {}


class Port(_Wire, frozen=True):
    container_port: int = 0
    host_port: int = 0
    host_ip: str = field(default="", name="hostIP")
    protocol: str = ""


class Container(_Wire, frozen=True):
    name: str = ""
    resources: Resources = Resources()
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""


class LabelSelector(_Wire, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def requirements(self) -> tuple[Requirement, ...]:
        equal = (Requirement(key, "In", (value,)) for key, value in sorted(self.match_labels.items()))
        return (*equal, *self.match_expressions)


class PodTerm(_Wire, frozen=True):
    topology_key: str = ""
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


class WeightedPodTerm(_Wire, frozen=True):
    weight: int = 0
    pod_affinity_term: PodTerm = PodTerm()


class PodAffinity(_Wire, frozen=True):
    required: tuple[PodTerm, ...] = field(default=(), name="requiredDuringSchedulingIgnoredDuringExecution")
    preferred: tuple[WeightedPodTerm, ...] = field(
        default=(), name="preferredDuringSchedulingIgnoredDuringExecution"
    )


class NodeSelector(_Wire, frozen=True):
    node_selector_terms: tuple[NodeTerm, ...] | None = None


class NodeAffinity(_Wire, frozen=True):
    required_during_scheduling_ignored_during_execution: NodeSelector = NodeSelector()
    preferred_during_scheduling_ignored_during_execution: tuple[NodePreference, ...] = ()


class Affinity(_Wire, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()


class Spread(PodTerm, frozen=True):
    when_unsatisfiable: str = ""
    max_skew: int = 1
    min_domains: int = 1
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"


class ClaimSource(_Wire, frozen=True):
    claim_name: str = ""


class Volume(_Wire, frozen=True):
    """The sources that are backed by a PersistentVolumeClaim."""

    name: str = ""
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: ClaimSource | None = None


class PodSpec(_Wire, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources = Resources()
    overhead: dict[str, Quantity] = {}
    host_network: bool = False
    node_selector: dict[str, str] = {}
    affinity: Affinity = Affinity()
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[Spread, ...] = ()
    volumes: tuple[Volume, ...] = ()


class ContainerStatus(_Wire, frozen=True):
    name: str = ""
    resources: Resources | None = None
    allocated_resources: dict[str, Quantity] = {}


class Condition(_Wire, frozen=True):
    reason: str = ""


class PodStatus(_Wire, frozen=True):
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    conditions: tuple[Condition, ...] = ()


class Metadata(_Wire, frozen=True):
    namespace: str = ""
    name: str = ""
    labels: dict[str, str] = {}
    deletion_timestamp: str | None = None


class Pod(_Wire, frozen=True):
    metadata: Metadata = Metadata()
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()
