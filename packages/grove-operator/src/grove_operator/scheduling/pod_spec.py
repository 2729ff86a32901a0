"""The fields of a pod that bear on where it can run, as the API server spells them."""

from msgspec import Struct, field

from grove_operator.scheduling.amounts import Quantity
from grove_operator.scheduling.filters import NodePreference, NodeTerm, Requirement, Toleration


class _Wire(Struct, rename="camel", frozen=True, omit_defaults=True, gc=False):
    pass


class Present(_Wire, frozen=True):
    """An object whose content does not matter."""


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


class PodAffinity(_Wire, frozen=True):
    required_during_scheduling_ignored_during_execution: tuple[PodTerm, ...] = ()


class NodeSelector(_Wire, frozen=True):
    node_selector_terms: tuple[NodeTerm, ...] | None = None


class NodeAffinity(_Wire, frozen=True):
    required_during_scheduling_ignored_during_execution: NodeSelector = NodeSelector()
    preferred_during_scheduling_ignored_during_execution: tuple[NodePreference, ...] = ()


class Affinity(_Wire, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()


class Spread(_Wire, frozen=True):
    when_unsatisfiable: str = ""


class Volume(_Wire, frozen=True):
    """The sources that kube-scheduler looks at. In-line CSI volumes are not among them."""

    persistent_volume_claim: Present | None = None
    ephemeral: Present | None = None
    aws_elastic_block_store: Present | None = None
    azure_disk: Present | None = None
    azure_file: Present | None = None
    cinder: Present | None = None
    gce_persistent_disk: Present | None = None
    iscsi: Present | None = None
    portworx_volume: Present | None = None
    rbd: Present | None = None
    vsphere_volume: Present | None = None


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
    resource_claims: tuple[Present, ...] = ()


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


class Pod(_Wire, frozen=True):
    metadata: Metadata = Metadata()
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()
