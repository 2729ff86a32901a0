"""Where the containers' environment variables get their values."""

import re

from grove_api.validation._findings import FORBIDDEN, UNSUPPORTED, Finding, Findings
from grove_api.validation._node import Node
from grove_api.validation._pod_mistakes.fields import check_given, check_one_of
from grove_api.validation._workload import Clique

_SOURCES = ("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef")
_FIELDS = (
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
)
# `spec.host` is an old name of `spec.nodeName`.
_OTHER_FIELD = re.compile(r"metadata\.(labels|annotations)\['.+'\]|spec\.host")


def check_environment(clique: Clique) -> Findings:
    for container in clique.containers:
        for variable in container["env"].entries:
            if variable["valueFrom"].present:
                yield from _check_source(variable)
        for source in container["envFrom"].entries:
            yield from check_one_of(source, ("configMapRef", "secretRef"))
            yield from check_given(source["configMapRef"]["name"], "name the ConfigMap")
            yield from check_given(source["secretRef"]["name"], "name the Secret")


def _check_source(variable: Node) -> Findings:
    source = variable["valueFrom"]
    if variable["value"].text:
        yield Finding(source, FORBIDDEN, "cannot be set together with value: keep one of them")
    yield from check_one_of(source, _SOURCES)
    yield from check_given(source["configMapKeyRef"]["name"], "name the ConfigMap")
    yield from check_given(source["secretKeyRef"]["name"], "name the Secret")
    path = source["fieldRef"]["fieldPath"]
    if path.present and path.text not in _FIELDS and not _OTHER_FIELD.fullmatch(path.text):
        detail = f"must be metadata.labels['KEY'], metadata.annotations['KEY'] or one of {', '.join(_FIELDS)}"
        yield Finding(path, UNSUPPORTED, detail, _FIELDS)
