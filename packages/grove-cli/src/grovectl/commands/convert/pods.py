"""Turns a pod template into a pod spec in which the containers find what LeaderWorkerSet gave them."""

import copy
import re
from dataclasses import replace

from grove_api import labels as grove_labels
from grovectl.commands.convert import labels
from grovectl.commands.convert.fields import Field, Json
from grovectl.commands.convert.naming import GroupNames
from grovectl.commands.convert.source import Role

_SIZE = "$(GROVE_PCSG_TEMPLATE_NUM_PODS)"
_REPLICA = "$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)"
_LABEL_PATH = re.compile(r"metadata\.labels\['(.*)'\]")
_TPU = "google.com/tpu"
_TPU_PORT = "8476"

_LOST_KEY = re.compile(
    r"leaderworkerset\.sigs\.k8s\.io/[\w-]+|disaggregatedset\.x-k8s\.io/(slice|revision)"
    r"|statefulset\.kubernetes\.io/pod-name|apps\.kubernetes\.io/pod-index|controller-revision-hash"
)
# A shell's ways to cut a name into pieces.
_CUTS_A_NAME = re.compile(
    r"\$\{(HOSTNAME|POD_NAME|LWS_LEADER_ADDRESS)[#%/]|(HOSTNAME|hostname|POD_NAME|LWS_LEADER_ADDRESS)\W*\|\s*(cut|sed|awk|rev|grep)\b"
)


def pod_spec(role: Role, part: str, names: GroupNames, source_name: str) -> Json:
    """Return the pod spec of the `leader` or the `worker`. No command or argument is changed."""
    template = role.templates[part]
    spec = replace(template["spec"], value=copy.deepcopy(template["spec"].value))
    _rename_labels(spec, role.pod_labels(template), part)
    for container in (*spec["initContainers"].entries, *spec["containers"].entries):
        _define_variables(container, names)
    _define_tpu_variables(spec, role, names)
    for key in ("hostname", "subdomain"):
        if spec.value.pop(key, None):
            spec[key].warn("is left out: Grove sets it, as LeaderWorkerSet did")
    _warn_of_what_is_lost(template["spec"], spec, source_name)
    return spec.mapping


def _rename_labels(spec: Field, own_labels: dict[str, str], part: str) -> None:
    """Rename the keys by which a pod reads its own labels."""
    renamed = (
        {old: new for old, new in labels.RENAMED.items() if old in own_labels}
        | labels.INDICES
        | labels.REVISIONS
    )
    # Leaders were one StatefulSet, and the workers of each group another.
    renamed["apps.kubernetes.io/pod-index"] = labels.INDICES[
        labels.GROUP_INDEX if part == "leader" else labels.WORKER_INDEX
    ]
    same_group = [grove_labels.GROUP, grove_labels.GROUP_REPLICA_INDEX]
    for field in spec.walk():
        path = field["fieldRef"]["fieldPath"].value or ""
        if (label := _LABEL_PATH.fullmatch(path)) and label[1] in renamed:
            field["fieldRef"].value["fieldPath"] = f"metadata.labels['{renamed[label[1]]}']"
        for side in ("matchLabelKeys", "mismatchLabelKeys"):
            if not (keys := [renamed.get(key.value, key.value) for key in field[side].entries]):
                continue
            if side == "matchLabelKeys" and labels.GROUP_KEY in keys:
                keys = [*(key for key in keys if key != labels.GROUP_KEY), *same_group]
            field.value[side] = list(dict.fromkeys(keys))


def _address(clique: str, index: int) -> str:
    return f"{_REPLICA}-{clique}-{index}.$(GROVE_HEADLESS_SERVICE)"


def _define_variables(container: Field, names: GroupNames) -> None:
    """Put LeaderWorkerSet's variables first, as its webhook does, so that the container's own can refer to them."""
    added = {
        "LWS_LEADER_ADDRESS": _address(names.cliques["leader"], 0),
        "LWS_GROUP_SIZE": _SIZE,
        "LWS_WORKER_INDEX": "$(GROVE_PCSG_POD_INDEX)",
    }
    variables = _variables(added)
    for variable in container["env"].entries:
        name = variable["name"].value
        if name in added:
            variable.warn(f"is replaced: {name} is set for every container, as it was by LeaderWorkerSet")
        elif (
            variable["valueFrom"]["fieldRef"]["fieldPath"].value
            == f"metadata.annotations['{labels.PREFIX}size']"
        ):
            variables += _variables({name: _SIZE})
        else:
            variables.append(variable.value)
    container.value["env"] = variables


def _tpu_containers(spec: Field) -> list[Field]:
    return [
        container
        for container in (*spec["containers"].entries, *spec["initContainers"].entries)
        if any(
            container["resources"][side][_TPU].value not in (None, 0, "0") for side in ("limits", "requests")
        )
    ]


def _define_tpu_variables(spec: Field, role: Role, names: GroupNames) -> None:
    """Add the variables by which TPU hosts find each other, unless the container has its own."""
    containers = _tpu_containers(spec)
    own = {
        each["name"].value: each["value"].value for first in containers[:1] for each in first["env"].entries
    }
    if not containers or own.keys() & {"TPU_WORKER_HOSTNAMES", "TPU_WORKER_ID"}:
        return
    if len(containers) > 1:
        containers[1].refuse(
            "Grove cannot number the TPU workers of a pod in which several containers request TPUs: "
            "set TPU_WORKER_ID and TPU_WORKER_HOSTNAMES in each"
        )
        return
    leader = (
        [_address(names.cliques["leader"], 0)] if _tpu_containers(role.templates["leader"]["spec"]) else []
    )
    hosts = leader + [_address(names.cliques["worker"], index) for index in range(role.size - 1)]
    port = own.get("TPU_PROCESS_PORT") or _TPU_PORT
    added = {
        "TPU_WORKER_HOSTNAMES": ",".join(hosts),
        "TPU_WORKER_ID": "$(GROVE_PCSG_POD_INDEX)" if leader else "$(GROVE_PCLQ_POD_INDEX)",
        "TPU_NAME": _REPLICA,
        "TPU_PROCESS_ADDRESSES": ",".join(f"{host}:{port}" for host in hosts),
        "TPU_PROCESS_PORT": port,
    }
    containers[0].value["env"] += _variables(
        {name: value for name, value in added.items() if name not in own}
    )
    role.group["size"].warn(
        "TPU_WORKER_HOSTNAMES and TPU_PROCESS_ADDRESSES list the pods of this size: edit them when you resize the group"
    )


def _variables(values: dict[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in values.items()]


def _warn_of_what_is_lost(written: Field, converted: Field, source_name: str) -> None:
    """Warn of the text that still relies on LeaderWorkerSet's labels or names, at the place where it was written."""
    kept = {text for field in converted.walk() for text in _texts(field)}
    name = re.escape(source_name)
    old_address = re.compile(rf"(?<![\w-]){name}-[\d$][\w$(){{}}-]*\.{name}\b|[)}}]\.{name}(?![\w-])")
    for field in written.walk():
        for text in (text for text in _texts(field) if text in kept):
            if (key := _LOST_KEY.search(text)) and key[0] == labels.GROUP_KEY:
                field.warn(
                    f"{key[0]} has no equivalent in Grove, and the pods will not have it: a group's pods share "
                    f"{grove_labels.GROUP} and {grove_labels.GROUP_REPLICA_INDEX}, so use those"
                )
            elif key:
                new = (labels.RENAMED | labels.REVISIONS).get(key[0])
                field.warn(
                    f"the pods will not have {key[0]}: {f'use {new}' if new else 'it has no equivalent in Grove'}"
                )
            elif old_address.search(text) or _CUTS_A_NAME.search(text):
                field.warn(
                    "seems to rely on the form of LeaderWorkerSet's pod names, which differs under Grove: "
                    "use LWS_LEADER_ADDRESS as it is, and LWS_WORKER_INDEX for the rank"
                )


def _texts(field: Field) -> list[str]:
    return [field.value] if isinstance(field.value, str) else list(field.mapping)
