"""`grove install`, `upgrade` and `uninstall` manage Grove's Helm release, and the CRDs, which Helm never upgrades."""

import copy
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
import yaml

from grove_api import ApiError, ForbiddenError, kinds, labels
from grovectl import installation, output
from grovectl.cluster import Cluster, connect
from grovectl.errors import CommandError
from grovectl.helm import Helm, HelmError, Release, Revision, app_version
from grovectl.installation import NAMESPACE, is_go_operator
from grovectl.objects import Object, namespaced_name, terminating
from grovectl.options import Context, DryRun, Kubeconfig, OperatorNamespace, seconds

_RELEASE_NAME = "grove"
# This matches the image tags of the Go operator's releases. Our own pre-releases have a dot before their number.
_GO_TAG = re.compile(r":v0\.(1\.0-alpha\.|2\.\d+-beta\d)")
_IMAGE_VALUES = ("image", "crdInstaller.image", "initContainer.image")
_WAITER_IMAGE_VARIABLE = "GROVE_INIT_CONTAINER_IMAGE"
# A Service's endpoints and routes follow a pod's readiness only after a moment.
_SETTLE_SECONDS = 30.0
_POLL_SECONDS = 1.0

_ValueFiles = Annotated[
    list[str] | None,
    typer.Option("--values", "-f", metavar="FILE", help="The chart's values, or - for stdin. Repeatable."),
]
_Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As for Helm. Repeatable.")
]
_Wait = Annotated[bool, typer.Option("--wait/--no-wait", help="Return only once it has taken effect.")]
_Timeout = Annotated[float, typer.Option(parser=seconds, metavar="DURATION", help="When to give up.")]


def install(
    files: _ValueFiles = None,
    settings: _Settings = None,
    dry_run: DryRun = False,
    wait: _Wait = True,
    timeout: _Timeout = "5m",  # type: ignore[assignment]
    namespace: OperatorNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Install the CRDs and Grove's Helm chart."""
    cluster, helm = _connect(kubeconfig, context, timeout)
    # No object's name depends on the release's name, so a release in any namespace is in the way.
    for release in _releases(helm, None, namespace):
        raise CommandError(f"{cluster.server} has Grove already, as {release}: use `grove upgrade`")
    _refuse_other_owner(cluster)
    release = Release(_RELEASE_NAME, namespace or NAMESPACE)
    output.note(f"{'Would install' if dry_run else 'Installing'} {release} on {cluster.server}")
    with _value_flags(files or (), settings or ()) as flags:
        planned = helm.deploy(release, {}, flags, dry_run=True)
        _refuse_go_images(planned, None)
        _deploy(cluster, helm, release, {}, flags, planned, dry_run=dry_run, wait=wait)


def upgrade(
    files: _ValueFiles = None,
    settings: _Settings = None,
    dry_run: DryRun = False,
    wait: _Wait = True,
    timeout: _Timeout = "5m",  # type: ignore[assignment]
    namespace: OperatorNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Upgrade Grove, or replace the Go operator. The release keeps its values."""
    cluster, helm = _connect(kubeconfig, context, timeout)
    release = _find_release(cluster, helm, namespace)
    if release.status.startswith("pending") or release.status == "uninstalling":
        raise CommandError(
            f"{release} is {release.status}: wait for that to end or, if it was interrupted, "
            f"run `helm rollback {release.name} -n {release.namespace}` or `grove uninstall`"
        )
    output.note(f"{'Would upgrade' if dry_run else 'Upgrading'} {release} on {cluster.server}")
    old = helm.current(release)
    go_operator = old.deployment if old.deployment and is_go_operator(old.deployment) else None
    kept, dropped = old.values, dict[str, str]()
    if go_operator or release.app_version != app_version():
        kept, dropped = without_images(old.values, repositories=bool(go_operator))
    with _value_flags(files or (), settings or ()) as flags:
        planned = helm.deploy(release, kept, flags, dry_run=True)
        whose = "the Go operator" if go_operator else f"Grove {release.app_version}"
        for key, value in dropped.items():
            if _value_at(planned.values, key) is None:
                output.warning(
                    f"dropping {value}, which was for {whose}: to choose another, pass --set {key}=..."
                )
        _refuse_go_images(planned, go_operator)
        _deploy(cluster, helm, release, kept, flags, planned, dry_run=dry_run, wait=wait)


def uninstall(
    dry_run: DryRun = False,
    wait: _Wait = True,
    timeout: _Timeout = "5m",  # type: ignore[assignment]
    namespace: OperatorNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Remove Grove's Helm release. CRDs and workloads stay."""
    cluster, helm = _connect(kubeconfig, context, timeout)
    release = _find_release(cluster, helm, namespace)
    output.note(f"{'Would uninstall' if dry_run else 'Uninstalling'} {release} on {cluster.server}")
    if not dry_run:
        helm.uninstall(release, wait=wait)
        output.result("Grove is uninstalled.")
    output.result(
        "CRDs and workloads stay. Pods keep running, but nothing replaces, scales or schedules them."
    )
    output.result("The admission policy *.budget-watch.grove.io and its binding stay too, and match nothing.")
    _report_finalizers(cluster)


def _connect(kubeconfig: Path | None, context: str | None, timeout: float) -> tuple[Cluster, Helm]:
    cluster = connect(kubeconfig, context)
    if cluster.sandbox:
        raise CommandError(
            f"{cluster.server} is the sandbox, which has no real nodes and runs its own Grove: "
            "choose another cluster with --kubeconfig or --context"
        )
    # Our errors for a cluster that does not answer are better than Helm's, and need no download first.
    cluster.client.request("GET", "/version")
    return cluster, Helm(kubeconfig, context, timeout)


def _releases(helm: Helm, namespace: str | None, fallback: str | None = None) -> list[Release]:
    """List Grove's releases. For a user who may not list all namespaces, look in `fallback` or the usual one."""
    try:
        return helm.releases(namespace)
    except HelmError as error:
        if namespace or "forbidden" not in str(error):
            raise
        return helm.releases(fallback or NAMESPACE)


def _find_release(cluster: Cluster, helm: Helm, namespace: str | None) -> Release:
    found = _releases(helm, namespace)
    if len(found) > 1:
        raise CommandError(f"Grove is {' and '.join(map(str, found))}: choose with --namespace, or use helm")
    if not found:
        if namespace:
            raise CommandError(
                f"namespace {namespace} of {cluster.server} has no release of Grove: drop --namespace"
            )
        _refuse_other_owner(cluster)
        raise CommandError(f"{cluster.server} has no release of Grove: `grove install` makes one")
    return found[0]


def _refuse_other_owner(cluster: Cluster) -> None:
    """Raise if the cluster runs an operator that is from no release of Grove's chart."""
    deployment = installation.find_operator(cluster, None)
    if deployment and not terminating(deployment):
        owner = (deployment["metadata"].get("annotations") or {}).get("meta.helm.sh/release-name")
        raise CommandError(
            f"the Deployment {namespaced_name(deployment)} is not from a release of Grove's own chart: "
            f"change it through {f'the release {owner}' if owner else 'the tool that applied it'}"
        )


def _report_leftover_webhooks(cluster: Cluster) -> None:
    """Warn of Grove 0.2's webhook configurations. Helm has removed the release's own; others are not ours to delete."""
    try:
        for found in installation.webhooks_of_0_2(cluster):
            output.warning(": ".join(installation.leftover_webhook(found)))
    except ApiError as error:
        output.warning(f"cannot tell whether Grove 0.2 left a webhook configuration behind: {error}")


def _refuse_go_images(planned: Revision, go_operator: Object | None) -> None:
    """Raise if the planned release would run an image of the Go operator."""
    running = images_of(go_operator) if go_operator else []
    wanted = images_of(planned.deployment) if planned.deployment else []
    # The tag also reveals an old file of values, or values that a plain `helm upgrade` has carried over.
    if same := [image for image in wanted if image in running or _GO_TAG.search(image)]:
        raise CommandError(
            f"the values still name the Go operator's {', '.join(same)}, which this chart cannot run: "
            "set image, crdInstaller.image and initContainer.image to this release's, "
            "and take GROVE_INIT_CONTAINER_IMAGE out of deployment.env"
        )


@contextmanager
def _value_flags(files: Sequence[str], settings: Sequence[str]) -> Iterator[list[str]]:
    """Yield Helm's flags for `-f` and `--set`. Piped values are in temporary files until the block ends."""
    with tempfile.TemporaryDirectory() as folder:
        flags = []
        for index, name in enumerate(files):
            file = Path(name)
            if name != "-" and (not file.exists() or file.is_dir()):
                raise CommandError(f"there is no file of values {name}: check the path")
            # Helm reads each file twice, and cannot see our stdin or our pipes.
            if name == "-" or not file.is_file():
                content = sys.stdin.buffer.read() if name == "-" else file.read_bytes()
                file = Path(folder, f"piped-{index}.yaml")
                file.write_bytes(content)
            flags.append(f"--values={file.resolve()}")
        yield flags + [f"--set={setting}" for setting in settings]


def _deploy(
    cluster: Cluster,
    helm: Helm,
    release: Release,
    kept: Object,
    flags: list[str],
    planned: Revision,
    *,
    dry_run: bool,
    wait: bool,
) -> None:
    """Install the CRDs and then the release or, with `dry_run`, print what would be installed.

    `planned` is the result of Helm's dry run. That came first, so that values which Helm refuses change nothing,
    not even the CRDs.
    """
    if planned.deployment:
        output.note(f"Images: {', '.join(images_of(planned.deployment))}")
    if dry_run:
        for problem in _crd_problems(cluster):
            output.note(f"Would first fix: {problem}")
        print(yaml.safe_dump_all(planned.objects, sort_keys=False), end="")
        return
    _install_crds(cluster, planned)
    deadline = time.monotonic() + helm.timeout
    try:
        helm.deploy(release, kept, flags, wait=wait)
    except HelmError as error:
        raise CommandError(*error.args, _not_ready(release)) from error
    _report_leftover_webhooks(cluster)
    if wait and planned.deployment and planned.deployment["spec"]["replicas"]:
        _await_rollout(cluster, release, deadline)
        _await_webhook(cluster, release, min(deadline, time.monotonic() + _SETTLE_SECONDS))
    state = "ready" if wait else "starting"
    output.result(
        f"Grove {app_version()} is {state} in namespace {release.namespace}. Check it with `grove doctor`."
    )


def _await_rollout(cluster: Cluster, release: Release, deadline: float) -> None:
    """Wait until a pod of the new version is ready, and no older one is left.

    Helm 3 does not wait for as many pods as `maxUnavailable`, and with `hostNetwork` that may be all of them.
    """
    while True:
        found = installation.find_operator(cluster, release.namespace) or {"metadata": {}}
        status = found.get("status") or {}
        is_current = status.get("observedGeneration") == found["metadata"].get("generation")
        if is_current and status.get("readyReplicas") and status.get("updatedReplicas") == status["replicas"]:
            return
        if time.monotonic() >= deadline:
            raise CommandError(_not_ready(release))
        time.sleep(_POLL_SECONDS)


def _not_ready(release: Release) -> str:
    return f"{release} is not ready: find the cause with `grove doctor`, then run `grove upgrade`"


def _await_webhook(cluster: Cluster, release: Release, deadline: float) -> None:
    """Wait until the API server gets an answer from the webhook. A ready pod shows only that the kubelet does."""
    from grovectl.commands.doctor.context import CheckContext
    from grovectl.commands.doctor.webhooks import check_reachable

    while True:
        try:
            findings = list(check_reachable(CheckContext(cluster, release.namespace), kinds.SET))
        except ApiError as error:
            output.warning(f"cannot tell whether the control plane reaches the webhook: {error}")
            return
        if not (faults := [each for each in findings if each.level != "ok"]):
            return
        if faults[0].level == "warning":
            output.warning(f"whether the control plane reaches the webhook was {faults[0].text}")
            return
        if time.monotonic() >= deadline:
            raise CommandError(f"{release} is installed, but does not work", faults[0].text, faults[0].remedy)
        time.sleep(_POLL_SECONDS)


def _crd_problems(cluster: Cluster) -> list[str]:
    from grove_api.crds import why_outdated
    from grove_scheduler_api.crds import all_crds

    live = ((crd, cluster.get(kinds.CRD, crd["metadata"]["name"])) for crd in all_crds())
    return [problem for crd, found in live if (problem := why_outdated(crd, found or {}))]


def _install_crds(cluster: Cluster, planned: Revision) -> None:
    from grove_api.crd_installer import InstallError, install_crds
    from grove_scheduler_api.crds import all_crds

    try:
        output.note(f"Applied {output.count(len(install_crds(cluster.client, all_crds())), 'CRD')}")
    except (InstallError, ForbiddenError) as error:
        # With the chart's CRD installer off, newer CRDs or those that an administrator installed are good enough.
        pod = planned.deployment["spec"]["template"]["spec"] if planned.deployment else {}
        if pod.get("initContainers") or _crd_problems(cluster):
            raise CommandError(f"cannot install the CRDs, so the release is unchanged: {error}") from error
        output.note("Leaving the CRDs as they are: they have every field, and the installer is off")


def _report_finalizers(cluster: Cluster) -> None:
    """Say which objects keep a finalizer of Grove's, which nothing removes once the operator is gone."""
    remain = False
    for resource, finalizer in (*kinds.FINALIZERS.items(), (kinds.COMPUTE_DOMAIN, labels.DOMAIN_FINALIZER)):
        try:
            found = cluster.list_if_served(resource) or ()
        except ApiError as error:
            output.warning(f"cannot tell whether a {resource.kind} has the finalizer {finalizer}: {error}")
            remain = True
            continue
        if names := [
            namespaced_name(each) for each in found if finalizer in (each["metadata"].get("finalizers") or ())
        ]:
            output.result(
                f"The finalizer {finalizer} stays on {output.count(len(names), resource.kind)}: {output.some(names)}"
            )
            remain = True
    if not remain:
        output.result("No object has a finalizer of Grove's.")
        return
    output.result("Without an operator, deleting these, their namespaces or the CRDs never finishes.")
    output.result(
        "Delete the sets while Grove is installed (`grove install` adopts them again), or clear each:"
    )
    output.result(
        """kubectl patch KIND NAME -n NAMESPACE --type=merge -p '{"metadata":{"finalizers":null}}'"""
    )


def without_images(values: Object, *, repositories: bool) -> tuple[Object, dict[str, str]]:
    """Remove image tags and, if asked, repositories, so that an earlier release's images do not run in this chart.

    Returns the remaining values, and the removed ones by their `--set` key.
    """
    kept, dropped = copy.deepcopy(values), {}
    for path in _IMAGE_VALUES:
        image = _value_at(kept, path)
        for key in ("repository", "tag") if repositories else ("tag",):
            if isinstance(image, dict) and image.get(key):
                dropped[f"{path}.{key}"] = str(image.pop(key))
    # The Go chart names the waiter's image in a variable, which would win over our value for it.
    env = _value_at(kept, "deployment.env")
    for entry in list(env) if isinstance(env, list) else ():
        image = str(entry.get("value", ""))
        if entry.get("name") == _WAITER_IMAGE_VARIABLE and (repositories or _repository(image) != image):
            dropped["initContainer.image.repository"] = image
            kept["deployment"]["env"].remove(entry)
    return kept, dropped


def _value_at(values: Object, path: str) -> object:
    found: object = values
    for key in path.split("."):
        found = found.get(key) if isinstance(found, dict) else None
    return found


def images_of(deployment: Object) -> list[str]:
    """Return the images of the operator's containers, the operator's own first, and the image of the waiter."""
    pod = deployment["spec"]["template"]["spec"]
    containers = [*pod["containers"], *(pod.get("initContainers") or ())]
    images = [container["image"] for container in containers]
    for entry in pod["containers"][0].get("env") or ():
        if entry["name"] == _WAITER_IMAGE_VARIABLE and (waiter := entry.get("value")):
            # Without a tag, the waiter's image gets the operator's version, which is the operator's tag.
            tag = images[0].removeprefix(_repository(images[0])) if _repository(waiter) == waiter else ""
            images.append(waiter + tag)
    return list(dict.fromkeys(images))


def _repository(image: str) -> str:
    """Return an image's name without its tag and digest."""
    folder, slash, name = image.partition("@")[0].rpartition("/")
    return folder + slash + name.partition(":")[0]
