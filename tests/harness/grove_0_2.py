"""A namespace as Grove v0.2.0-beta1 leaves it, written from what is known of its source. No code of ours helps."""

from copy import deepcopy
from typing import Any

from harness.workloads import Json, Workloads, name_of, uid_of

EPOCH = 1_793_000_000_000_000_000
"""In October 2026."""
THEN = "2026-10-26T00:00:00Z"
BETA = "grove.io/v1beta1"
_COMMON = {"app.kubernetes.io/managed-by": "grove-operator", "app.kubernetes.io/part-of": "app"}
_COUNTS = ("replicas", "scheduledReplicas", "updatedReplicas")
_INDEX = "grove.io/podcliqueset-replica-index"
_KINDS = {"pcs": "PodCliqueSet", "pcsg": "PodCliqueScalingGroup", "pclq": "PodClique", "pgm": "PodGangMap"}


def entry(
    epoch: int, role: str, version: int, g: tuple[int, ...] = (), after: int | None = None, **pods: int
) -> Json:
    """Of a map. Its pods run `server:<version>`, and `g` are the indices of the one group."""
    fields = {
        "epoch": str(EPOCH + epoch),
        "role": role,
        "podCliqueSetGenerationHash": generation(version),
        "podCliques": pods,
        "pcsgReplicaIndices": {"g": list(g)} if g else None,
        "dependsOn": None if after is None else [str(EPOCH + after)],
    }
    return {key: value for key, value in fields.items() if value}


def generation(version: int) -> str:
    return f"7c9d6f58b4d5c7f9b8{version}"


def _holds(kind: str, reason: str, status: str = "True") -> Json:
    return {"type": kind, "status": status, "reason": reason, "message": "", "lastTransitionTime": THEN}


def _from_label(name: str, label: str) -> Json:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": f"metadata.labels['grove.io/{label}']"}}}


class Legacy:
    """The set `app`, with standalone cliques and the group `g`. Cliques with the image `cache` never change."""

    def __init__(self, user: Workloads, manifest: Json, version: int) -> None:
        self._user, self._version = user, version
        self._owners_version = BETA
        manifest["metadata"]["finalizers"] = ["grove.io/podcliqueset.grove.io"]
        self._set = self._create("pcs", manifest)
        template = self._set["spec"]["template"]
        self._cliques = {clique["name"]: clique["spec"] for clique in template["cliques"]}
        [self._group] = template["podCliqueScalingGroups"]
        self._access()

    def report(self, **status: Any) -> None:
        replicas = self._set["spec"]["replicas"]
        counts = dict.fromkeys(("replicas", "availableReplicas", "updatedReplicas"), replicas)
        known = {"observedGeneration": 1, "currentGenerationHash": generation(self._version)}
        self._status("pcs", self._set, counts | known | status)

    def replica(self, index: int, *entries: Json, owners_version: str = BETA) -> None:
        self._owners_version, base, place = owners_version, f"app-{index}", {_INDEX: str(index)}
        versions = [int(each["podCliqueSetGenerationHash"][-1]) for each in entries]
        service = {"clusterIP": "None", "selector": _COMMON | place, "publishNotReadyAddresses": True}
        self._child("svc", base, "pcs-headless-service", place, spec=service)
        spec = {"podCliqueSetReplicaIndex": index, "entries": list(entries)}
        self._child("pgm", base, "pcs-podgangmap", place, spec=spec)
        progress: Json = {"currentPodCliqueSetGenerationHash": generation(min(versions))}
        if len(set(versions)) > 1:
            target = {"podCliqueSetGenerationHash": generation(max(versions))}
            progress |= {"updateProgress": {"updateStartedAt": THEN, **target}, "updatedReplicas": 1}

        size = sum(len(each.get("pcsgReplicaIndices", {}).get("g", ())) for each in entries)
        spec = {key: self._group[key] for key in ("minAvailable", "cliqueNames")} | {"replicas": size}
        group = self._child("pcsg", f"{base}-g", "pcs-podcliquescalinggroup", place, spec=spec)
        counts = dict.fromkeys((*_COUNTS, "availableReplicas"), size)
        self._status("pcsg", group, counts | progress | {"observedGeneration": 1})

        gangs: dict[str, tuple[Json, dict[str, list[Json]]]] = {}
        for key in (key for key in self._cliques if key not in self._group["cliqueNames"]):
            clique = self._clique(f"{base}-{key}", key, max(versions), place, self._set, progress)
            indices = iter(range(clique["spec"]["replicas"]))
            for each, version in zip(entries, versions, strict=True):
                gang = f"{base}-{each['epoch']}"
                for _ in range(each.get("podCliques", {}).get(key, 0)):
                    pod = self._pod(clique, key, version, next(indices), gang)
                    gangs.setdefault(gang, (each, {}))[1].setdefault(name_of(clique), []).append(pod)
        for each, version in zip(entries, versions, strict=True):
            for j in each.get("pcsgReplicaIndices", {}).get("g", ()):
                gang = f"{base}-{each['epoch']}" + ("" if each["role"] == "Anchor" else f"-g-{j}")
                labels = place | {
                    "grove.io/podgang": gang,
                    "grove.io/podcliquescalinggroup": name_of(group),
                    "grove.io/podcliquescalinggroup-replica-index": str(j),
                }
                status = {"currentPodCliqueSetGenerationHash": generation(version)}
                for key in self._group["cliqueNames"]:
                    clique = self._clique(f"{base}-g-{j}-{key}", key, version, labels, group, status)
                    pods = [
                        self._pod(clique, key, version, k, gang) for k in range(clique["spec"]["replicas"])
                    ]
                    gangs.setdefault(gang, (each, {}))[1][name_of(clique)] = pods
        for gang, (each, cliques) in gangs.items():
            self._gang(gang, each, place, cliques)

    def _access(self) -> None:
        name, label = "grove.io:pcs:app", {"app.kubernetes.io/name": "grove.io-pcs-app"}
        self._child("sa", "app", "pod-service-account", automountServiceAccountToken=True)
        rule = {"apiGroups": [""], "resources": ["pods", "pods/status"], "verbs": ["get", "list", "watch"]}
        self._child("role", name, "pod-role", label, rules=[rule])
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}
        subject = {"kind": "ServiceAccount", "name": "app", "namespace": self._user.namespace}
        self._child("rolebinding", name, "pod-role-binding", label, roleRef=role, subjects=[subject])
        account, token = {"kubernetes.io/service-account.name": "app"}, "kubernetes.io/service-account-token"
        self._child("secret", "app-ic-sat", "pod-sa-token-secret", annotations=account, type=token)

    def _versioned(self, key: str, version: int) -> tuple[Json, str]:
        """A clique's spec and its hash."""
        spec = deepcopy(self._cliques[key])
        [container] = spec["podSpec"]["containers"]
        if container["image"] != "cache":
            container["image"] = f"server:{version}"
        if key in self._group["cliqueNames"]:
            total = sum(self._cliques[member]["replicas"] for member in self._group["cliqueNames"])
            container["env"] = [
                _from_label("GROVE_PCSG_NAME", "podcliquescalinggroup"),
                {"name": "GROVE_PCSG_TEMPLATE_NUM_PODS", "value": str(total)},
                _from_label("GROVE_PCSG_INDEX", "podcliquescalinggroup-replica-index"),
            ]
        own = 0 if container["image"] == "cache" else version
        return spec, f"5d8f7b6c49fd6b87c{list(self._cliques).index(key)}{own}"

    def _offset(self, key: str) -> int:
        members = self._group["cliqueNames"]
        return sum(self._cliques[member]["replicas"] for member in members[: members.index(key)])

    def _clique(self, name: str, key: str, version: int, labels: Json, owner: Json, status: Json) -> Json:
        spec, digest = self._versioned(key, version)
        component, annotations = "pcs-podclique", None
        if owner is not self._set:
            component = "pcsg-podclique"
            annotations = {"grove.io/podcliquescalinggroup-pod-index-offset": str(self._offset(key))}
        labels = labels | {"grove.io/pod-template-hash": digest}
        clique = self._child("pclq", name, component, labels, owner, annotations, spec=spec)
        counts = dict.fromkeys((*_COUNTS, "readyReplicas"), spec["replicas"])
        conditions = [
            _holds("PodCliqueScheduled", "SufficientScheduledPods"),
            _holds("MinAvailableBreached", "SufficientReadyPods", "False"),
        ]
        status = counts | status | {"observedGeneration": 1, "lastScheduled": THEN, "conditions": conditions}
        if "updateProgress" in status:
            target = {"podTemplateHash": digest, "updatedScheduledReplicas": 1}
            status["updateProgress"] = status["updateProgress"] | target
        else:
            status["currentPodTemplateHash"] = digest
        self._status("pclq", clique, status)
        return clique

    def _pod(self, clique: Json, key: str, version: int, index: int, gang: str) -> Json:
        (spec, digest), name = self._versioned(key, version), name_of(clique)
        labels = clique["metadata"]["labels"] | {
            "grove.io/podclique": name,
            "grove.io/podclique-pod-index": str(index),
            "grove.io/podgang": gang,
            "grove.io/pod-template-hash": digest,
        }
        base = f"app-{labels[_INDEX]}"
        env = [
            {"name": "GROVE_PCS_NAME", "value": "app"},
            {"name": "GROVE_PCS_INDEX", "value": labels[_INDEX]},
            {"name": "GROVE_PCLQ_NAME", "value": name},
            {"name": "GROVE_HEADLESS_SERVICE", "value": f"{base}.{self._user.namespace}.svc.cluster.local"},
            _from_label("GROVE_PCLQ_POD_INDEX", "podclique-pod-index"),
        ]
        if key in self._group["cliqueNames"]:
            labels["grove.io/podcliquescalinggroup-pod-index"] = str(self._offset(key) + index)
            env.append(_from_label("GROVE_PCSG_POD_INDEX", "podcliquescalinggroup-pod-index"))
        [container] = spec["podSpec"]["containers"]
        container["env"] = env + container.get("env", [])
        metadata = {"generateName": f"{name}-", "labels": labels, "ownerReferences": self._owned_by(clique)}
        pod_spec = spec["podSpec"] | {"hostname": f"{name}-{index}", "subdomain": base}
        return self._user.create("pod", {"metadata": metadata, "spec": pod_spec})

    def _gang(self, name: str, of: Json, place: Json, cliques: dict[str, list[Json]]) -> None:
        labels = place | {
            "app.kubernetes.io/name": None,
            "grove.io/scheduler-name": "default-scheduler",
            "grove.io/epoch": of["epoch"],
            "grove.io/podgang-role": of["role"],
            "grove.io/podcliqueset-generation-hash": of["podCliqueSetGenerationHash"],
        }
        groups = [
            {
                "name": clique,
                "minReplicas": min(len(pods), self._cliques[clique.rpartition("-")[2]]["minAvailable"]),
                "podReferences": [
                    {"namespace": self._user.namespace, "name": pod} for pod in sorted(map(name_of, pods))
                ],
            }
            for clique, pods in cliques.items()
        ]
        head = {"apiVersion": "scheduler.grove.io/v1alpha1", "spec": {"podgroups": groups}}
        gang = self._child("pg", name, "podgang", labels, kind="PodGang", **head)
        conditions = [
            _holds("Initialized", "PodGangPodsCreated"),
            _holds("Scheduled", "PodGangScheduled"),
            _holds("Ready", "PodGangReady"),
        ]
        times = {"lastScheduled": THEN, "lastReady": THEN}
        self._status("pg", gang, {"phase": "Pending", "conditions": conditions, **times})

    def _owned_by(self, owner: Json) -> list[Json]:
        reference = {"kind": owner["kind"], "name": name_of(owner), "uid": uid_of(owner)}
        flags = {"controller": True, "blockOwnerDeletion": True}
        return [{"apiVersion": self._owners_version, **reference, **flags}]

    def _child(
        self,
        kind: str,
        /,
        name: str,
        component: str,
        labels: Json | None = None,
        owner: Json | None = None,
        annotations: Json | None = None,
        **fields: Any,
    ) -> Json:
        identity = {"app.kubernetes.io/name": name, "app.kubernetes.io/component": component}
        metadata = {
            "name": name,
            "labels": {key: value for key, value in (_COMMON | identity | (labels or {})).items() if value},
            "annotations": annotations,
            "ownerReferences": self._owned_by(owner or self._set),
        }
        if kind in ("pcsg", "pclq"):
            metadata["finalizers"] = [f"grove.io/{_KINDS[kind].lower()}.grove.io"]
        return self._create(kind, {"metadata": metadata, **fields})

    def _create(self, kind: str, body: Json) -> Json:
        head = {"apiVersion": BETA, "kind": _KINDS[kind]} if kind in _KINDS else {}
        return self._user.cluster.request("POST", self._path(kind), body | head)

    def _status(self, kind: str, found: Json, status: Json) -> None:
        self._user.cluster.request("PATCH", self._path(kind, f"{name_of(found)}/status"), {"status": status})

    def _path(self, kind: str, name: str = "") -> str:
        return self._user.path(kind, name).replace("/grove.io/v1alpha1/", f"/{BETA}/")
