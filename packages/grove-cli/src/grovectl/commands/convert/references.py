"""Makes what selected or targeted a converted object select or target its PodCliqueSet."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grove_api import names as grove_names
from grovectl.commands.convert import labels
from grovectl.commands.convert.fields import Field, Json
from grovectl.commands.convert.naming import Names
from grovectl.commands.convert.source import GROUPS, ROLE_SCALER, Source

# The `spec.selector` of other kinds may select something else, as a ServiceMonitor's selects Services.
_SELECT_PODS = frozenset(
    (
        *("Service", "PodDisruptionBudget", "InferencePool", "PodMonitor", "PodMonitoring"),
        *("AuthorizationPolicy", "PeerAuthentication", "RequestAuthentication", "Telemetry"),
    )
)
_OF_STATEFUL_SETS = ("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index")
_TARGETS = ("scaleTargetRef", "targetRef")
_MENTION = re.compile(
    r"leaderworkerset\.(sigs\.k8s|x-k8s)\.io|disaggregatedset\.x-k8s\.io(?!/(name|role)\b)"
    r"|^(LeaderWorkerSet|DisaggregatedSet)$"
)


class Converted(NamedTuple):
    source: Source
    names: Names


class _Requirement(NamedTuple):
    key: str
    operator: str
    values: Sequence[object]

    def holds(self, pod_labels: Json) -> bool:
        found = self.key in pod_labels and (not self.values or pod_labels[self.key] in self.values)
        return found == (self.operator in ("In", "Exists"))


def follow_selectors(root: Field, sources: Sequence[Source], other_pods: Sequence[Json]) -> None:
    """Rename the label keys in each selector of converted pods. `other_pods` are the labels of pods that stay."""
    nearby = [source for source in sources if source.may_share_namespace(root)]
    pods = [
        role.pod_labels(each)
        for source in nearby
        for role in source.roles
        for each in role.templates.values()
    ]
    names = {each[labels.NAME] for each in pods if labels.NAME in each}
    for selector in list(_selectors(root)):
        requirements = list(_requirements(selector))
        _warn_of_generated_app_label(selector, requirements, nearby)
        if nearby and (lost := [each.key for each in requirements if each.key in _OF_STATEFUL_SETS]):
            selector.warn(
                f"is unchanged, and will select no converted pod, since those lack {lost[0]}: "
                f"select {labels.RENAMED[labels.NAME]} and the index labels instead"
            )
            continue
        keys = [each.key for each in requirements if each.key in labels.RENAMED]
        fixed = [each for each in requirements if each.key not in labels.INDICES]
        if not keys or not any(all(each.holds(pod) for each in fixed) for pod in pods):
            continue
        named = {name for each in fixed if each.key == labels.NAME for name in map(str, each.values)}
        if named - names:
            continue
        if all(key in labels.OVERWRITTEN for key in keys):
            moves = ", ".join(f"{key} to {labels.RENAMED[key]}" for key in keys)
            if any(all(each.holds(pod) for each in fixed) for pod in other_pods):
                selector.warn(
                    f"is unchanged, since it also selects other pods: add one for the converted pods, changing {moves}"
                )
                continue
            selector.warn(f"changes {moves}, so it now selects only converted pods")
        if not fixed:
            selector.warn(
                f"now selects that index in every scaling group of the namespace: add {labels.RENAMED[labels.NAME]}"
            )
        _rename(selector)


def _selectors(root: Field) -> Iterator[Field]:
    if root.manifest.kind in _SELECT_PODS:
        yield root["spec"]["selector"]
    for field in root.walk():
        yield field["podSelector"]
        if field["topologyKey"]:
            yield field["labelSelector"]


def _equalities(selector: Field) -> Json:
    """Return the labels that must be equal. A Service lists them with no `matchLabels` around them."""
    return (
        selector["matchLabels"].mapping
        if selector.mapping.keys() & {"matchLabels", "matchExpressions"}
        else selector.mapping
    )


def _requirements(selector: Field) -> Iterator[_Requirement]:
    for key, value in _equalities(selector).items():
        yield _Requirement(key, "In", [value])
    for each in selector["matchExpressions"].entries:
        yield _Requirement(
            str(each["key"].value), each["operator"].value, [one.value for one in each["values"].entries]
        )


def _rename(selector: Field) -> None:
    equalities = _equalities(selector)
    for key in list(equalities):
        equalities[labels.RENAMED.get(key, key)] = equalities.pop(key)
    for each in selector["matchExpressions"].entries:
        if (key := str(each["key"].value)) in labels.RENAMED:
            each.value["key"] = labels.RENAMED[key]


def _warn_of_generated_app_label(
    selector: Field, requirements: list[_Requirement], sources: list[Source]
) -> None:
    values = [str(value) for each in requirements if each.key == "app" for value in each.values]
    for source in (each for each in sources if each.is_disaggregated):
        for role in source.roles:
            if any(
                re.fullmatch(rf"{re.escape(source.name)}-\d+-{re.escape(role.name)}", value)
                for value in values
            ):
                selector.warn(
                    f"the pods will not have the DisaggregatedSet's label app: select {labels.DISAGGREGATED_NAME}, "
                    f"{labels.ROLE} and {labels.RENAMED[labels.SLICE]}"
                )


def follow_target(root: Field, converted: Sequence[Converted]) -> None:
    """Aim an autoscaler at the scaling group. Its scale subresource selects the leaders, as the old one did."""
    for target in (root["spec"][key] for key in _TARGETS):
        for source, names in (each for each in converted if each.source.may_share_namespace(root)):
            for role in source.roles:
                old = (ROLE_SCALER, f"{source.name}-{role.name}") if role.name else (source.kind, source.name)
                if (target["kind"].value, target["name"].value) != old:
                    continue
                group = grove_names.group(names.set, 0, names.roles[role.name].group)
                target.value.update(apiVersion="grove.io/v1alpha1", kind="PodCliqueScalingGroup", name=group)
                if (source.root["spec"]["slices"].value or 1) > 1:
                    target.warn(
                        f"now scales {group}, in the first slice only: add an autoscaler for each other slice"
                    )


def is_generated(root: Field, sources: Sequence[Source]) -> bool:
    """Say whether the controller made this object for one of the sources, as it does Services and StatefulSets."""
    own = root["metadata"]["labels"]
    owners = [
        (each["kind"].value, each["name"].value) for each in root["metadata"]["ownerReferences"].entries
    ]
    return bool(owners) and any(
        (source.kind, source.name) in owners
        or own[labels.DISAGGREGATED_NAME if source.is_disaggregated else labels.NAME].value == source.name
        for source in sources
        if source.may_share_namespace(root) and source.root is not root
    )


def warn_of_mentions(root: Field) -> None:
    """Warn of each text that still refers to LeaderWorkerSet, in an object that passes through."""
    if root.manifest.kind == "CustomResourceDefinition" or root.manifest.group in GROUPS.values():
        if _MENTION.search(f"{root.manifest.name} {root.manifest.group}"):
            root["kind"].warn(
                "belongs to LeaderWorkerSet, and is passed through unchanged: Grove does not use it"
            )
        return
    for field in (
        each for key in root.mapping if key not in ("metadata", "status") for each in root[key].walk()
    ):
        if field["kind"].value in [*GROUPS] and field["name"]:
            field.warn(
                f"is unchanged, and refers to the {field['kind'].value} {field['name'].value}: "
                "convert the two together, or edit it"
            )
        elif not field.path.endswith((".apiVersion", ".kind")):
            for text in [field.value] if isinstance(field.value, str) else field.mapping:
                if _MENTION.search(text):
                    field.warn(
                        "is unchanged, and relies on a LeaderWorkerSet's API or pod labels: "
                        "convert it together with that LeaderWorkerSet, or edit it"
                    )
