"""Everything that a plan may read.

A plan never writes to the snapshot. Nothing else does while a plan is made, because planning never awaits.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grove_operator.model.cache import Cache
from grove_operator.model.capacity import Capacity
from grove_operator.model.reconciler_state import ReconcilerState

if TYPE_CHECKING:
    from grove_api import OperatorConfiguration


@dataclass(frozen=True, slots=True)
class Snapshot:
    config: "OperatorConfiguration"
    waiter_image: str = ""
    """The image of the init container that keeps the start order."""
    cache: Cache = field(default_factory=Cache)
    state: ReconcilerState = field(default_factory=ReconcilerState)
    capacity: Capacity | None = None
    """The nodes and what runs on them. None while gang scheduling is off."""
    own_namespace: str = ""
    """The operator's namespace, which has the placeholder pods of gang scheduling."""
    is_dry_run: bool = False
    """In a dry run no clique or group reports a status, so what would wait for one is planned at once."""
