"""What a check is given, and what it yields."""

from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import yaml

from grove_api import ConfigurationError, ForbiddenError, OperatorConfiguration
from grove_api.configuration import load_configuration, parse_configuration
from grove_api.kube.resource import APIResource
from grovectl import installation
from grovectl.cluster import Cluster
from grovectl.installation import MUTATING, VALIDATING
from grovectl.objects import Object

AUTHORIZER = "authorizer-webhook"
WEBHOOKS = {
    "podcliqueset-defaulting-webhook": MUTATING,
    "podcliqueset-validating-webhook": VALIDATING,
    "clustertopology-validating-webhook": VALIDATING,
    AUTHORIZER: VALIDATING,
}

_CONFIG_MAP = APIResource("v1", "ConfigMap", "configmaps")


class Finding(NamedTuple):
    level: Literal["ok", "warning", "failed"]
    text: str
    remedy: str = ""


class CheckContext:
    """What several checks need to know. Each fact is read on first use, so an error lands in the check that asked."""

    def __init__(self, cluster: Cluster, namespace: str | None = None, config: Path | None = None) -> None:
        self.cluster = cluster
        self.sandbox = cluster.sandbox
        self._namespace = namespace
        self._given = load_configuration(config) if config else None

    @cached_property
    def deployment(self) -> Object | None:
        return None if self.sandbox else installation.find_operator(self.cluster, self._namespace)

    @property
    def namespace(self) -> str:
        """The operator's namespace."""
        own = self.deployment["metadata"]["namespace"] if self.deployment else None
        return own or self._namespace or installation.NAMESPACE

    @property
    def runs_go(self) -> bool:
        return self.deployment is not None and installation.is_go_operator(self.deployment)

    @cached_property
    def config(self) -> OperatorConfiguration | None:
        """The operator's configuration, or None if there is no operator to take it from."""
        if self._given:
            return self._given
        if self.sandbox:
            return load_configuration(self.sandbox.operator_config)
        if not self.deployment:
            return None
        volumes = self.deployment["spec"]["template"]["spec"].get("volumes") or ()
        names = (
            v["configMap"]["name"] for v in volumes if v["name"] == "operator-config" and "configMap" in v
        )
        if (name := next(names, None)) is None:
            raise ConfigurationError("the operator's Deployment has no ConfigMap in a volume operator-config")
        source = f"the ConfigMap {self.namespace}/{name}"
        found = self.cluster.get(_CONFIG_MAP, name, self.namespace) or {}
        if (text := (found.get("data") or {}).get("config.yaml")) is None:
            raise ConfigurationError(f"{source} is missing, or has no config.yaml")
        try:
            return parse_configuration(yaml.safe_load(text) or {}, source=source)
        except yaml.YAMLError as error:
            raise ConfigurationError(f"config.yaml of {source} is not YAML") from error

    @property
    def config_if_readable(self) -> OperatorConfiguration | None:
        """The configuration, for checks that can do without it. `check_operator` reports why it cannot be read."""
        try:
            return self.config
        except (ForbiddenError, ConfigurationError):
            return None

    @cached_property
    def webhooks(self) -> dict[str, Object]:
        """Those of Grove's webhook configurations that exist, by name."""
        found = {name: self.cluster.get(kind, name) for name, kind in WEBHOOKS.items()}
        return {name: each for name, each in found.items() if each}

    @property
    def reinstall(self) -> str:
        """The remedy for something that an install should have made."""
        if self.sandbox:
            return "run `grove sandbox up`"
        try:
            return "run `grove upgrade`" if self.deployment else "run `grove install`"
        except ForbiddenError:
            return "run `grove install` or `grove upgrade`"

    def logs(self, component: str) -> str:
        """Return the remedy for an operator or a webhook that does not do its work."""
        if self.sandbox:
            return f"run `grove sandbox up`, and read {self.sandbox.log(component)}"
        try:
            namespace, container = self.namespace, "operator" if self.runs_go else component
        except ForbiddenError:
            namespace, container = self._namespace or installation.NAMESPACE, component
        return f"read `kubectl logs -n {namespace} deployment/grove-operator -c grove-{container}`"
