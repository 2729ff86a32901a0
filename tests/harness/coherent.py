"""A disaggregated model under the Coherent strategy, and what must hold at every moment of its update."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from harness.waiting import eventually
from harness.workloads import Json, Moment, Workloads, clique, group, image_of, pod_clique_set

OLD, NEW = "server:1", "server:2"
SIZES = {"front": 4, "prefill": 4, "decode": 8}
ANCHOR = {"front": 1, "prefill": 1, "decode": 1}


def model(image: str = OLD, sizes: dict[str, int] = SIZES, **container: Any) -> tuple[Json, ...]:
    """Each component has a `minAvailable` of 1, and a group replica one pod. `cache` never changes."""
    container["image"] = image
    return (
        clique("cache"),
        clique("p", container=container),
        clique("d", container=container),
        clique("front", sizes["front"], minAvailable=1, container=container),
        group("prefill", "p", replicas=sizes["prefill"]),
        group("decode", "d", replicas=sizes["decode"]),
    )


def coherent_set(*entries: Json, **options: Any) -> Json:
    manifest = pod_clique_set(*entries, **options)
    manifest["spec"]["updateStrategy"] = {"type": "Coherent"}
    return manifest


def hostnames(sizes: dict[str, int] = SIZES) -> list[str]:
    return [
        "app-0-cache-0",
        *(f"app-0-front-{k}" for k in range(sizes["front"])),
        *(f"app-0-prefill-{j}-p-0" for j in range(sizes["prefill"])),
        *(f"app-0-decode-{j}-d-0" for j in range(sizes["decode"])),
    ]


def gang_of(found: Json) -> str:
    return found["metadata"]["labels"]["grove.io/podgang"]


def component_of(pod: Json) -> str:
    return pod["spec"]["hostname"].split("-")[2]


def tally(pods: Iterable[Json], image: str = "") -> Counter[str]:
    return Counter(component_of(pod) for pod in pods if image in ("", image_of(pod)))


def anchors(user: Workloads) -> list[str]:
    """Those that are named by epoch, the oldest first."""
    return sorted(gang["metadata"]["name"] for gang in user.all("pg", "grove.io/podgang-role=Anchor"))


def updated(user: Workloads) -> Json:
    """`settled`, with the patience for many steps on a busy machine."""
    __tracebackhide__ = True
    return eventually(user.settled, timeout=90)


def check_budget(moments: list[Moment], sizes: dict[str, int] = SIZES) -> None:
    for moment in moments:
        serving = tally(moment.serving())
        assert all(serving[name] >= size - 1 for name, size in sizes.items()), serving


def check_proportion(moments: list[Moment]) -> None:
    """Of `SIZES`: some step k explains all new pods, and all old ones that have gone."""
    quotas = {name: size // 4 for name, size in SIZES.items()}
    for moment in moments:
        new, old = tally(moment.serving(), NEW), tally(moment.pods(), OLD)
        assert any(
            all((k - 1) * q <= new[name] <= SIZES[name] - old[name] <= k * q for name, q in quotas.items())
            for k in range(1, 5)
        ), (new, old)
