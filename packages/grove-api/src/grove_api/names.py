"""The names of the objects that the operator creates for a PodCliqueSet. All indices count from 0.

If another's object has the name of the ServiceAccount, the Role, the RoleBinding or the token Secret, the
operator adds a suffix to the name of its own.
"""

__all__ = [
    "MNNVL_CLAIM",
    "WAITER",
    "base_gang",
    "claim",
    "compute_domain",
    "group",
    "headless_service",
    "hostname",
    "member_clique",
    "role",
    "scaled_gang",
    "service_account",
    "service_address",
    "standalone_clique",
    "token_secret",
    "volume_claim",
]

MNNVL_CLAIM = "mnnvl-claim"
"""The name of the claim by which a pod joins its multi-node NVLink domain."""
WAITER = "grove-initc"
"""The name of the init container that keeps the start order."""


def standalone_clique(set_name: str, replica: int, clique: str) -> str:
    """Name the PodClique of a clique that is in no scaling group. Its autoscaler has the same name."""
    return f"{set_name}-{replica}-{clique}"


def group(set_name: str, replica: int, group_name: str) -> str:
    """Name a PodCliqueScalingGroup. Its autoscaler has the same name."""
    return f"{set_name}-{replica}-{group_name}"


def member_clique(group_object: str, group_replica: int, clique: str) -> str:
    """Name a PodClique of the PodCliqueScalingGroup `group_object`."""
    return f"{group_object}-{group_replica}-{clique}"


def hostname(clique_object: str, pod_index: int) -> str:
    """Return the hostname of a pod of the PodClique `clique_object`. A replacement pod gets the same one."""
    return f"{clique_object}-{pod_index}"


def headless_service(set_name: str, replica: int) -> str:
    """Name a set replica's Service, which is also its pods' subdomain."""
    return f"{set_name}-{replica}"


def service_address(
    set_name: str, replica: int, namespace: str, cluster_domain: str = "cluster.local"
) -> str:
    """Return the DNS name under which a set replica's hostnames resolve."""
    return f"{headless_service(set_name, replica)}.{namespace}.svc.{cluster_domain}"


def base_gang(set_name: str, replica: int) -> str:
    """Name the PodGang of the standalone cliques and of each group's first `minAvailable` replicas."""
    return f"{set_name}-{replica}"


def scaled_gang(group_object: str, group_replica: int, min_available: int) -> str:
    """Name the PodGang of a group replica beyond `minAvailable`. The first such gang ends in `-0`.

    For a group with the annotation `grove.io/scaled-gang-offset`, pass that as `min_available`. A replica below it
    has a gang that ends in `-r<index>`.
    """
    number = group_replica - min_available
    return f"{group_object}-{number}" if number >= 0 else f"{group_object}-r{group_replica}"


def service_account(set_name: str) -> str:
    """Name the ServiceAccount with which the start-order waiter reads pods."""
    return set_name


def role(set_name: str) -> str:
    """Name the Role and the RoleBinding of the waiter's ServiceAccount."""
    return f"grove.io:pcs:{set_name}"


def token_secret(set_name: str) -> str:
    """Name the Secret that holds the token of the waiter's ServiceAccount."""
    return f"{set_name}-ic-sat"


def compute_domain(set_name: str, replica: int, mnnvl_group: str) -> str:
    """Name a ComputeDomain, and the ResourceClaimTemplate that NVIDIA's driver makes for it."""
    return f"{set_name}-{replica}-{mnnvl_group}"


def claim(owner_object: str, replica: int | None, template: str) -> str:
    """Name a shared ResourceClaim of a set, group or clique.

    The claim is for one of the owner's replicas or pods, or for all of them if `replica` is None.
    """
    return f"{owner_object}-{'all' if replica is None else replica}-{template}"


def volume_claim(template: str, clique_object: str, pod_index: int) -> str:
    """Name the PersistentVolumeClaim that a pod has for one of its clique's `volumeClaimTemplates`."""
    return f"{template}-{hostname(clique_object, pod_index)}"
