"""Checks of what Grove needs from the cluster: CRDs, schedulers and metrics."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from grove_api import ApiError, ForbiddenError, OperatorConfiguration, crds, kinds, labels
from grove_api.configuration import KUEUE
from grove_api.kube.resource import APIResource
from grove_api.parts import parts_selector
from grove_operator.dryrun import BACKENDS
from grove_scheduler_api.crds import all_crds
from grovectl import output
from grovectl.commands.doctor.context import CheckContext, Finding
from grovectl.installation import OLDEST_KUBERNETES
from grovectl.objects import Object, condition, label, name_of, namespace_of, namespaced_name
from grovectl.output import some

# What to install, and the field of a PodGroup's spec that older releases would prune.
_RELEASES = {
    "kai-scheduler": ("KAI v0.15.0 or newer", ("subGroups", "minSubGroup")),
    "volcano": ("Volcano v1.14 or newer", ("subGroupPolicy",)),
    KUEUE: ("Kueue v0.15 or newer", ()),
}
_UNSEEN_SECONDS = 120
_METRICS_SERVER = ("metrics.k8s.io", "metrics-server")
_CUSTOM = ("custom.metrics.k8s.io", "an adapter for custom metrics")
_METRIC_SOURCES = {
    "Pods": _CUSTOM,
    "Object": _CUSTOM,
    "External": ("external.metrics.k8s.io", "an adapter for external metrics"),
}
_OLD_TOPOLOGY = APIResource("grove.io/v1alpha1", "ClusterTopology", "clustertopologies", namespaced=False)


def check_kubernetes(version: object) -> Iterator[Finding]:
    """Judge the API server's `gitVersion`, to which a provider may add a suffix such as `-eks-036c24b`."""
    found = re.match(r"v?(\d+)\.(\d+)", str(version))
    if not found:
        yield Finding("warning", f"cannot read the version {version}", f"use {OLDEST_KUBERNETES} or newer")
    elif [*map(int, found.groups())] < [*map(int, OLDEST_KUBERNETES.split("."))]:
        yield Finding(
            "failed", f"{version} is too old", f"upgrade the cluster to {OLDEST_KUBERNETES} or newer"
        )
    else:
        yield Finding("ok", f"{version} is supported")


def check_crds(ctx: CheckContext) -> Iterator[Finding]:
    live = [(crd, ctx.cluster.get(kinds.CRD, crd["metadata"]["name"]) or {}) for crd in all_crds()]
    problems = [(problem, found) for crd, found in live if (problem := crds.why_outdated(crd, found))]
    if not problems:
        yield Finding("ok", f"all {len(live)} are current")
    elif all(crds.is_established(found) for _, found in problems) and ctx.runs_go:
        text = f"{len(problems)} of {len(live)} are the Go operator's, and too old for this release"
        yield Finding("warning", text, "see `grove doctor --takeover`; `grove upgrade` replaces them")
    else:
        yield from (Finding("failed", problem, ctx.reinstall) for problem, _ in problems)


def check_schedulers(ctx: CheckContext) -> Iterator[Finding]:
    config = ctx.config
    if config is None:
        yield Finding("warning", "not checked: no operator, so no configuration", "pass --config FILE")
        return
    default = config.scheduler.default_profile_name
    users: dict[str, list[str]] = defaultdict(list)
    queues: dict[tuple[str, str], list[str]] = defaultdict(list)
    for pcs in ctx.cluster.list_if_served(kinds.SET) or ():
        cliques = pcs.get("spec", {}).get("template", {}).get("cliques") or ()
        named = (clique.get("spec", {}).get("podSpec", {}).get("schedulerName") for clique in cliques)
        name = next(filter(None, named), default)
        users[name].append(namespaced_name(pcs))
        if name == KUEUE and (queue := label(pcs, labels.QUEUE_NAME)):
            queues[namespace_of(pcs), queue].append(namespaced_name(pcs))

    yield from _local_queues(ctx, queues)
    yield from _sets_of_one_name(users.get("kai-scheduler", []))
    for profile in config.scheduler.profiles:
        name, sets = profile.name, users.pop(profile.name, [])
        problem = _backend_problem(ctx, config, name)
        if not problem:
            yield Finding("ok", f"{name} is enabled, and used by {output.count(len(sets), 'set')}")
        elif sets or name == default:
            why = f"is used by {some(sets)}" if sets else "is the default"
            yield Finding("failed", f"{name} {why}, but {problem}", f"install {_RELEASES[name][0]}")
        else:
            yield Finding("ok", f"{name} is enabled and unused; {problem}")
    for name, sets in users.items():
        remedy = "add it to config.scheduler.profiles, or change the sets' schedulerName"
        yield Finding("failed", f"{name} is used by {some(sets)}, but is not enabled", remedy)
    if config.network.auto_mnnvl_enabled and (problem := _crd_problem(ctx, kinds.COMPUTE_DOMAIN)):
        remedy = "install NVIDIA's DRA driver for GPUs, or switch it off"
        yield Finding("failed", f"network.autoMNNVLEnabled is on, but {problem}", remedy)
    yield from _unseen_pods(ctx)


def _local_queues(ctx: CheckContext, users: dict[tuple[str, str], list[str]]) -> Iterator[Finding]:
    """Report the LocalQueues that sets name, by namespace and name, and in which Kueue admits nothing."""
    existing = ctx.cluster.list_if_served(kinds.KUEUE_QUEUE) if users else None
    by_name = {(namespace_of(queue), name_of(queue)): queue for queue in existing or ()}
    for key, sets in users.items() if existing is not None else ():
        title = f"the LocalQueue {'/'.join(key)} is used by {some(sets)}, but"
        active = condition(by_name[key], "Active") if key in by_name else None
        if active is None:
            yield Finding("failed", f"{title} does not exist", "create it")
        elif not active:
            yield Finding("warning", f"{title} has no status", "check that Kueue runs")
        elif active["status"] != "True":
            yield Finding(
                "failed", f"{title} is not active: {active.get('message')}", "fix or resume its ClusterQueue"
            )


def _sets_of_one_name(sets: list[str]) -> Iterator[Finding]:
    """Warn of sets under KAI that differ only in their namespace. Older releases key PodGroups by name alone."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for each in sets:
        by_name[each.rpartition("/")[2]].append(each)
    for same in (same for same in by_name.values() if len(same) > 1):
        text = f"the sets {some(same)} have one name, so older releases of KAI take their PodGroups for one"
        yield Finding("warning", text, "rename all but one, or run a KAI that tells namespaces apart")


def _backend_problem(ctx: CheckContext, config: OperatorConfiguration, name: str) -> str:
    backend = BACKENDS[name]
    if backend.pod_groups and (problem := _crd_problem(ctx, backend.pod_groups, _RELEASES[name][1])):
        return problem
    if backend.quota and (problem := _crd_problem(ctx, backend.quota.workloads)):
        return problem
    if backend.topologies and config.topology_aware_scheduling.enabled:
        return _crd_problem(ctx, backend.topologies.resource)
    return ""


def _crd_problem(ctx: CheckContext, resource: APIResource, field: tuple[str, ...] = ()) -> str:
    name, version = f"{resource.plural}.{resource.group}", resource.api_version.rpartition("/")[2]
    live = ctx.cluster.get(kinds.CRD, name) or {}
    if not crds.is_established(live):
        return f"the CRD {name} is not installed"
    served = {each["name"]: each for each in live["spec"]["versions"] if each["served"]}
    if version not in served:
        return f"the CRD {name} does not serve {version}"
    schema = served[version]["schema"]["openAPIV3Schema"]
    for step in ("spec", *field):
        if schema.get("x-kubernetes-preserve-unknown-fields"):
            break
        schema = schema.get("items", schema).get("properties", {}).get(step)
        if schema is None:
            return f"the CRD {name} lacks the field {'.'.join(('spec', *field))}"
    return ""


def _unseen_pods(ctx: CheckContext) -> Iterator[Finding]:
    """Warn of pods that their scheduler has neither bound nor refused. A scheduler has no address to probe."""
    unseen: dict[str, list[str]] = defaultdict(list)
    for pod in (
        ctx.cluster.list_if_served(
            kinds.POD, "", parts_selector(kinds.POD), fields="spec.nodeName=,status.phase=Pending"
        )
        or ()
    ):
        age = time.time() - datetime.fromisoformat(pod["metadata"]["creationTimestamp"]).timestamp()
        if age > _UNSEEN_SECONDS and not pod["spec"].get("schedulingGates") and not _has_verdict(pod):
            unseen[pod["spec"]["schedulerName"]].append(namespaced_name(pod))
    for name, pods in unseen.items():
        yield Finding("warning", f"{name} has not looked at the pods {some(pods)}", "check that it runs")


def _has_verdict(pod: Object) -> bool:
    conditions = pod["status"].get("conditions") or ()
    return any(c["type"] == "PodScheduled" and c.get("reason") != "SchedulingGated" for c in conditions)


def check_metrics(ctx: CheckContext) -> Iterator[Finding]:
    needs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for hpa in ctx.cluster.list_if_served(kinds.HPA) or ():
        if hpa["spec"]["scaleTargetRef"].get("apiVersion", "").startswith("grove.io/"):
            types = [metric["type"] for metric in hpa["spec"].get("metrics") or ()] or ["Resource"]
            for source in {_METRIC_SOURCES.get(each, _METRICS_SERVER) for each in types}:
                needs[source].append(namespaced_name(hpa))
    if not needs:
        yield Finding("ok", "no autoscaler targets Grove, so none are needed")
    for (group, provider), autoscalers in sorted(needs.items()):
        if _answers(ctx, group):
            yield Finding("ok", f"{group} answers, for {output.count(len(autoscalers), 'autoscaler')}")
            continue
        text = f"{group} does not answer, so nothing is scaled by {some(autoscalers)}"
        if ctx.sandbox:
            yield Finding("warning", text, "the sandbox has no metrics: use `kubectl scale`")
        else:
            yield Finding("failed", text, f"install or repair {provider}: see `kubectl get apiservices`")


def _answers(ctx: CheckContext, group: str) -> bool:
    try:
        # The group is listed for as long as it is registered. Only a version is answered by its server.
        version = ctx.cluster.client.request("GET", f"/apis/{group}")["preferredVersion"]["groupVersion"]
        ctx.cluster.client.request("GET", f"/apis/{version}")
    except ForbiddenError:
        raise
    except ApiError:
        return False
    return True


def check_topologies(ctx: CheckContext) -> Iterator[Finding]:
    """Look for the kind ClusterTopology, which older releases of Grove used."""
    found = ctx.cluster.list_if_served(_OLD_TOPOLOGY)
    delete = "`kubectl delete crd clustertopologies.grove.io`"
    if found is None:
        yield Finding("ok", "no ClusterTopology is left over")
    elif found:
        names = output.some([*map(namespaced_name, found)])
        text = f"this release reads ClusterTopologyBindings, not the ClusterTopology {names}"
        yield Finding("warning", text, f"convert with `grove migrate topology`, then run {delete}")
    else:
        yield Finding("warning", "the CRD of ClusterTopology is left over, with no objects", f"run {delete}")
