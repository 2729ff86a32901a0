"""What the commands do, and print."""

import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from grove_api import ApiError, ForbiddenError, GroveClient, crds, kinds, labels
from grove_api.crd_installer import InstallError, install_crds
from grove_api.kinds import FINALIZERS
from grove_scheduler_api.crds import all_crds
from grovectl import installation, output, target
from grovectl.errors import CommandError
from grovectl.installation import NAMESPACE, Object, is_go_operator, title
from grovectl.output import some
from grovectl.release import images
from grovectl.release.helm import Helm, HelmError, Release, Revision, app_version

_NAME = "grove"
# Our own pre-releases have a dot before their number.
_GO_TAG = re.compile(r":v0\.(1\.0-alpha\.|2\.\d+-beta\d)")


@dataclass(frozen=True)
class Options:
    kubeconfig: Path | None
    context: str | None
    namespace: str | None
    dry_run: bool
    wait: bool
    timeout: float
    files: Sequence[str] = ()
    settings: Sequence[str] = ()


def install(options: Options) -> None:
    client, helm = _connect(options)
    # No object's name depends on the release's, so one in any namespace is in the way.
    for release in _releases(helm, None, options.namespace):
        raise CommandError(f"{client.server} has Grove already, as {release}: use `grove upgrade`")
    _refuse_other_owner(client)
    release = Release(_NAME, options.namespace or NAMESPACE)
    output.note(f"{'Would install' if options.dry_run else 'Installing'} {release} on {client.server}")
    with _value_flags(options) as flags:
        planned = helm.deploy(release, {}, flags, dry_run=True)
        _refuse_go_images(planned, None)
        _deploy(client, helm, release, options, {}, flags, planned)


def upgrade(options: Options) -> None:
    client, helm = _connect(options)
    release = _the_release(client, helm, options.namespace)
    if release.status.startswith("pending") or release.status == "uninstalling":
        raise CommandError(
            f"{release} is {release.status}: wait for that to end or, if it was interrupted, "
            f"run `helm rollback {release.name} -n {release.namespace}` or `grove uninstall`"
        )
    output.note(f"{'Would upgrade' if options.dry_run else 'Upgrading'} {release} on {client.server}")
    old = helm.current(release)
    go_operator = old.deployment if old.deployment and is_go_operator(old.deployment) else None
    kept, dropped = old.values, dict[str, str]()
    if go_operator or release.app_version != app_version():
        kept, dropped = images.without_images(old.values, repositories=bool(go_operator))
    with _value_flags(options) as flags:
        planned = helm.deploy(release, kept, flags, dry_run=True)
        whose = "the Go operator" if go_operator else f"Grove {release.app_version}"
        for key, value in dropped.items():
            if images.value_at(planned.values, key) is None:
                output.warning(
                    f"dropping {value}, which was for {whose}: to choose another, pass --set {key}=..."
                )
        _refuse_go_images(planned, go_operator)
        _deploy(client, helm, release, options, kept, flags, planned)


def uninstall(options: Options) -> None:
    client, helm = _connect(options)
    release = _the_release(client, helm, options.namespace)
    output.note(f"{'Would uninstall' if options.dry_run else 'Uninstalling'} {release} on {client.server}")
    if not options.dry_run:
        helm.uninstall(release, wait=options.wait)
        output.result("Grove is uninstalled.")
    output.result("CRDs and workloads stay. Pods keep running, but nothing replaces, scales or ungates them.")
    _report_finalizers(client)


def _connect(options: Options) -> tuple[GroveClient, Helm]:
    client = target.connect(options.kubeconfig, options.context)
    if installation.sandbox_behind(client, options.kubeconfig):
        raise CommandError(
            f"{client.server} is the sandbox, which has no real nodes and runs its own Grove: "
            "choose another cluster with --kubeconfig or --context"
        )
    # Our errors for a cluster that does not answer are better than Helm's, and need no download first.
    client.request("GET", "/version")
    return client, Helm(options.kubeconfig, options.context, options.timeout)


def _releases(helm: Helm, namespace: str | None, fallback: str | None = None) -> list[Release]:
    try:
        return helm.releases(namespace)
    except HelmError as error:
        if namespace or "forbidden" not in str(error):
            raise
        return helm.releases(fallback or NAMESPACE)


def _the_release(client: GroveClient, helm: Helm, namespace: str | None) -> Release:
    found = _releases(helm, namespace)
    if len(found) > 1:
        raise CommandError(f"Grove is {' and '.join(map(str, found))}: choose with --namespace, or use helm")
    if not found:
        if namespace:
            raise CommandError(
                f"namespace {namespace} of {client.server} has no release of Grove: drop --namespace"
            )
        _refuse_other_owner(client)
        raise CommandError(f"{client.server} has no release of Grove: `grove install` makes one")
    return found[0]


def _refuse_other_owner(client: GroveClient) -> None:
    deployment = installation.find_operator(client, None)
    if deployment and not deployment["metadata"].get("deletionTimestamp"):
        owner = (deployment["metadata"].get("annotations") or {}).get("meta.helm.sh/release-name")
        raise CommandError(
            f"the Deployment {title(deployment)} is not from a release of Grove's own chart: "
            f"change it through {f'the release {owner}' if owner else 'the tool that applied it'}"
        )


def _report_leftover_webhooks(client: GroveClient) -> None:
    """Helm has removed those that the release owned. Others are not ours to delete."""
    try:
        for found in installation.webhooks_of_0_2(client):
            output.warning(": ".join(installation.leftover_webhook(found)))
    except ApiError as error:
        output.warning(f"cannot tell whether Grove 0.2 left a webhook configuration behind: {error}")


def _refuse_go_images(planned: Revision, go_operator: Object | None) -> None:
    running = images.images_of(go_operator) if go_operator else []
    wanted = images.images_of(planned.deployment) if planned.deployment else []
    # The tag also gives away an old file of values, or those that a plain `helm upgrade` has carried over.
    if same := [image for image in wanted if image in running or _GO_TAG.search(image)]:
        raise CommandError(
            f"the values still name the Go operator's {', '.join(same)}, which this chart cannot run: "
            "set image, crdInstaller.image and initContainer.image to this release's, "
            "and take GROVE_INIT_CONTAINER_IMAGE out of deployment.env"
        )


@contextmanager
def _value_flags(options: Options) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        flags = []
        for index, name in enumerate(options.files):
            file = Path(name)
            if name != "-" and (not file.exists() or file.is_dir()):
                raise CommandError(f"there is no file of values {name}: check the path")
            # Helm reads each twice, and cannot see our stdin or our pipes.
            if name == "-" or not file.is_file():
                content = sys.stdin.buffer.read() if name == "-" else file.read_bytes()
                file = Path(folder, f"piped-{index}.yaml")
                file.write_bytes(content)
            flags.append(f"--values={file.resolve()}")
        yield flags + [f"--set={setting}" for setting in options.settings]


def _deploy(
    client: GroveClient,
    helm: Helm,
    release: Release,
    options: Options,
    kept: Object,
    flags: list[str],
    planned: Revision,
) -> None:
    """`planned` is Helm's dry run, so values that it refuses have changed nothing, not even the CRDs."""
    if planned.deployment:
        output.note(f"Images: {', '.join(images.images_of(planned.deployment))}")
    if options.dry_run:
        for problem in _crd_problems(client):
            output.note(f"Would first put right: {problem}")
        print(yaml.safe_dump_all(planned.objects, sort_keys=False), end="")
        return
    _install_crds(client, planned)
    try:
        helm.deploy(release, kept, flags, wait=options.wait)
    except HelmError as error:
        remedy = f"{release} is not ready: find the cause with `grove doctor`, then run `grove upgrade`"
        raise CommandError(*error.args, remedy) from error
    _report_leftover_webhooks(client)
    state = "ready" if options.wait else "starting"
    output.result(
        f"Grove {app_version()} is {state} in namespace {release.namespace}. Check it with `grove doctor`."
    )


def _crd_problems(client: GroveClient) -> list[str]:
    live = ((crd, installation.get(client, kinds.CRD, crd["metadata"]["name"])) for crd in all_crds())
    return [problem for crd, found in live if (problem := crds.why_outdated(crd, found or {}))]


def _install_crds(client: GroveClient, planned: Revision) -> None:
    try:
        output.note(f"Applied {output.count(len(install_crds(client, all_crds())), 'CRD')}")
    except (InstallError, ForbiddenError) as error:
        # With the installer off, newer CRDs or those of an administrator will do.
        pod = planned.deployment["spec"]["template"]["spec"] if planned.deployment else {}
        if pod.get("initContainers") or _crd_problems(client):
            raise CommandError(f"cannot install the CRDs, so the release is unchanged: {error}") from error
        output.note("Leaving the CRDs as they are: they have every field, and the installer is off")


def _report_finalizers(client: GroveClient) -> None:
    remain = False
    for resource, finalizer in (*FINALIZERS.items(), (kinds.COMPUTE_DOMAIN, labels.DOMAIN_FINALIZER)):
        try:
            found = installation.list_all(client, resource) or ()
        except ApiError as error:
            output.warning(f"cannot tell whether a {resource.kind} has the finalizer {finalizer}: {error}")
            remain = True
            continue
        if held := [title(each) for each in found if finalizer in (each["metadata"].get("finalizers") or ())]:
            output.result(
                f"The finalizer {finalizer} stays on {output.count(len(held), resource.kind)}: {some(held)}"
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
