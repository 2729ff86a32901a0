"""Volumes, and the containers' mounts of them."""

from grove_api.validation._findings import FORBIDDEN, INVALID, NOT_FOUND, Finding, Findings
from grove_api.validation._node import Node, quote
from grove_api.validation._pod_mistakes.fields import check_choice, check_given
from grove_api.validation._pods import added_volumes
from grove_api.validation._workload import Clique, Workload

_NEEDED = {
    "configMap": ("name", "name the ConfigMap"),
    "secret": ("secretName", "name the Secret"),
    "persistentVolumeClaim": ("claimName", "name the PersistentVolumeClaim"),
    "hostPath": ("path", "give the path on the node"),
}
_HOST_PATH_TYPES = (
    "Directory",
    "DirectoryOrCreate",
    "File",
    "FileOrCreate",
    "Socket",
    "CharDevice",
    "BlockDevice",
)


def check_volumes(workload: Workload, clique: Clique) -> Findings:
    volumes = clique.pod_spec["volumes"].entries
    claims = dict.fromkeys(
        each["metadata"]["name"].text for each in clique.node["volumeClaimTemplates"].entries
    )
    for volume in volumes:
        # A claim template takes the place of a volume of its name.
        if volume["name"].text not in claims:
            yield from _check_source(volume)
    known = claims | dict.fromkeys(
        (*(each["name"].text for each in volumes), *added_volumes(workload, clique))
    )
    for container in clique.containers:
        for mount in (*container["volumeMounts"].entries, *container["volumeDevices"].entries):
            if (name := mount["name"]).text not in known:
                detail = f"add a volume named {quote(name.text)} to the pod's volumes, or remove this mount"
                yield Finding(name, NOT_FOUND, detail, known)
            yield from _check_sub_path(mount)


def _check_source(volume: Node) -> Findings:
    # A volume with no source is an emptyDir.
    sources = [field for field in volume.fields if isinstance(field.value, dict)]
    for source in sources[1:]:
        yield Finding(source, FORBIDDEN, f"cannot be set together with {sources[0].step}: keep one of them")
    for kind, (key, remedy) in _NEEDED.items():
        yield from check_given(volume[kind][key], remedy)
    yield from check_choice(volume["hostPath"]["type"], _HOST_PATH_TYPES)


def _check_sub_path(mount: Node) -> Findings:
    plain, expression = mount["subPath"], mount["subPathExpr"]
    if plain.text and expression.text:
        yield Finding(expression, FORBIDDEN, "cannot be set together with subPath: keep one of them")
    for path in plain, expression:
        if path.text.startswith("/") or ".." in path.text.split("/"):
            yield Finding(path, INVALID, "give a path within the volume, with no leading '/' and no '..'")
