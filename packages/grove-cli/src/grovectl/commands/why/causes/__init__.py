"""One module for each family of causes. To add one, write its `find`, list it here and rank its `Reason`."""

from grovectl.commands.why.causes import (
    budgets,
    claims,
    containers,
    deletion,
    errors,
    gates,
    operator,
    progress,
    queues,
    ranks,
    rollouts,
    room,
    start_order,
    suspension,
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
    ranks.find,
    termination.find,
    budgets.find,
    topology.find,
)
"""Each is asked about every object on the way."""

WHILE_SUSPENDED = (operator.find, suspension.find, deletion.find, errors.find)
"""Asked in their place, and with no last resort: a suspended set is meant to lack its pods."""

LAST_RESORT = progress.find
"""Asked about an object in which no family found a cause."""
