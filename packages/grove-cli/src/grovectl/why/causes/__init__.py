"""One module for each family of causes. To add one, write its `find`, list it here and rank its `Reason`."""

from grovectl.why.causes import (
    claims,
    containers,
    deletion,
    errors,
    gates,
    operator,
    progress,
    queues,
    rollouts,
    room,
    start_order,
    termination,
    topology,
)

FAMILIES = (
    operator.find,
    deletion.find,
    errors.find,
    queues.find,
    claims.find,
    gates.find,
    room.find,
    containers.find,
    start_order.find,
    rollouts.find,
    termination.find,
    topology.find,
)
"""Each is asked about every object on the way."""

LAST_RESORT = progress.find
"""Asked about an object in which no family found a cause."""
