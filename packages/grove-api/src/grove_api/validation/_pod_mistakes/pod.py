"""Images, policies, and what a pod says about the nodes that it may run on."""

from grove_api.validation._findings import FORBIDDEN, INVALID, REQUIRED, Finding, Findings
from grove_api.validation._metadata import check_labels
from grove_api.validation._node import Node
from grove_api.validation._pod_mistakes.fields import check_choice
from grove_api.validation._workload import Clique

_DNS_POLICIES = ("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
_WITH_VALUES = ("In", "NotIn", "Gt", "Lt")
_WITHOUT_VALUES = ("Exists", "DoesNotExist")


def check_pod(clique: Clique) -> Findings:
    spec = clique.pod_spec
    for container in clique.containers:
        yield from _check_container(container)
    yield from check_choice(spec["restartPolicy"], ("Always", "OnFailure", "Never"))
    yield from check_choice(spec["dnsPolicy"], _DNS_POLICIES)
    yield from check_labels(spec["nodeSelector"])
    for toleration in spec["tolerations"].entries:
        yield from _check_toleration(toleration)
    required = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    for term in required["nodeSelectorTerms"].entries:
        for expression in term["matchExpressions"].entries:
            yield from _check_expression(expression)


def _check_container(container: Node) -> Findings:
    image, security = container["image"], container["securityContext"]
    if not image.text:
        yield Finding(image, REQUIRED, "name the container's image")
    elif image.text != image.text.strip():
        yield Finding(image, INVALID, "remove the spaces or line breaks around the image's name")
    yield from check_choice(container["imagePullPolicy"], ("Always", "IfNotPresent", "Never"))
    if security["privileged"].value is True and security["allowPrivilegeEscalation"].value is False:
        detail = "cannot be false in a privileged container: remove this or privileged"
        yield Finding(security["allowPrivilegeEscalation"], INVALID, detail)


def _check_toleration(toleration: Node) -> Findings:
    operator, effect = toleration["operator"], toleration["effect"]
    # Newer clusters can also compare numbers.
    if operator.text not in ("Gt", "Lt"):
        yield from check_choice(operator, ("Equal", "Exists"))
    yield from check_choice(effect, ("NoSchedule", "PreferNoSchedule", "NoExecute"))
    if operator.text == "Exists" and toleration["value"].text:
        yield Finding(toleration["value"], INVALID, "remove the value, or use the operator Equal")
    if operator.text in ("", "Equal") and not toleration["key"].text:
        yield Finding(toleration["key"], REQUIRED, "name a taint, or tolerate all with the operator Exists")
    if toleration["tolerationSeconds"].present and effect.text != "NoExecute":
        yield Finding(toleration["tolerationSeconds"], FORBIDDEN, "remove this, or use the effect NoExecute")


def _check_expression(expression: Node) -> Findings:
    operator, values = expression["operator"], expression["values"]
    yield from check_choice(operator, (*_WITH_VALUES, *_WITHOUT_VALUES))
    if operator.text in _WITH_VALUES and not values.entries:
        yield Finding(values, REQUIRED, "list a value, or use the operator Exists")
    elif operator.text in _WITHOUT_VALUES and values.entries:
        yield Finding(values, FORBIDDEN, "remove the values, or use the operator In or NotIn")
