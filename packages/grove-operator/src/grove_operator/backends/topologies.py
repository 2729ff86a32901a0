"""The objects in which other schedulers are told about the cluster's topology."""

from collections.abc import Sequence

from grove_api.kube.resource import APIResource
from grove_operator.runtime.json_types import Json

_HOST = "kubernetes.io/hostname"
_MAX_LEVELS = 16


class Unmappable(Exception):
    """The scheduler cannot express a gang or a topology. The message tells the user what to change."""


class Topologies:
    """Translates between a list of topology levels and the Topology objects of KAI or Kueue, which are alike."""

    def __init__(self, resource: APIResource, product: str) -> None:
        self.resource, self._product = resource, product

    def spec(self, keys: Sequence[str]) -> Json:
        """Returns the object's spec for these node label keys, which are ordered widest first. Raises Unmappable."""
        if len(keys) > _MAX_LEVELS:
            raise Unmappable(f"{self._product} takes at most {_MAX_LEVELS} levels: remove some")
        if _HOST in keys[:-1]:
            raise Unmappable(
                f"{self._product} takes no level below {_HOST}: remove those, or list them before it"
            )
        for key in keys:
            prefix = key.rpartition("/")[0]
            if prefix != prefix.lower() or "_" in prefix:
                raise Unmappable(
                    f"{self._product} needs a lower-case DNS name before the slash of {key}: use another label"
                )
        return {"levels": [{"nodeLabel": key} for key in keys]}

    def keys(self, spec: Json) -> list[str]:
        """Returns the node label keys that the object's spec lists."""
        return [level.get("nodeLabel") for level in spec.get("levels") or ()]
