"""What several checks need to know. It is read on first use, so an error lands in the check that asked."""

from functools import cached_property
from pathlib import Path

import yaml

from grove_api import ConfigurationError, ForbiddenError, GroveClient, OperatorConfiguration
from grove_api.configuration import load_configuration, parse_configuration
from grove_api.kube.resource import APIResource
from grovectl import installation
from grovectl.installation import MUTATING, VALIDATING, Object
from grovectl.sandbox_state import State

AUTHORIZER = "authorizer-webhook"
WEBHOOKS = {
    "podcliqueset-defaulting-webhook": MUTATING,
    "podcliqueset-validating-webhook": VALIDATING,
    "clustertopology-validating-webhook": VALIDATING,
    AUTHORIZER: VALIDATING,
}

_CONFIG_MAP = APIResource("v1", "ConfigMap", "configmaps")


class Patient:
    def __init__(
        self, client: GroveClient, sandbox: State | None, namespace: str | None, config: Path | None
    ) -> None:
        self.client = client
        self.sandbox = sandbox
        self._namespace = namespace
        self._given = load_configuration(config) if config else None

    @cached_property
    def deployment(self) -> Object | None:
        return None if self.sandbox else installation.find_operator(self.client, self._namespace)

    @property
    def namespace(self) -> str:
        """The operator's."""
        own = self.deployment["metadata"]["namespace"] if self.deployment else None
        return own or self._namespace or installation.NAMESPACE

    @property
    def runs_go(self) -> bool:
        return self.deployment is not None and installation.is_go_operator(self.deployment)

    @cached_property
    def config(self) -> OperatorConfiguration | None:
        """None if there is no operator to take it from."""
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
        found = installation.get(self.client, _CONFIG_MAP, name, self.namespace) or {}
        if (text := (found.get("data") or {}).get("config.yaml")) is None:
            raise ConfigurationError(f"{source} is missing, or has no config.yaml")
        try:
            return parse_configuration(yaml.safe_load(text) or {}, source=source)
        except yaml.YAMLError as error:
            raise ConfigurationError(f"config.yaml of {source} is not YAML") from error

    @property
    def config_if_readable(self) -> OperatorConfiguration | None:
        """For checks that can do without. The operator's own check reports why it is not."""
        try:
            return self.config
        except (ForbiddenError, ConfigurationError):
            return None

    @cached_property
    def webhooks(self) -> dict[str, Object]:
        """The configurations that exist, by name."""
        found = {name: installation.get(self.client, kind, name) for name, kind in WEBHOOKS.items()}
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
        """The remedy for an operator or a webhook that does not do its work."""
        if self.sandbox:
            return f"run `grove sandbox up`, and read {self.sandbox.log(component)}"
        try:
            namespace, container = self.namespace, "operator" if self.runs_go else component
        except ForbiddenError:
            namespace, container = self._namespace or installation.NAMESPACE, component
        return f"read `kubectl logs -n {namespace} deployment/grove-operator -c grove-{container}`"
