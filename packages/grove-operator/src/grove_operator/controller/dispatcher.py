"""Decides the order in which a plan's actions are sent, and how many are in flight at once."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import TypeVar

from grove_operator.controller.outcomes import (
    Outcome,
    Result,
)
from grove_operator.model.actions import (
    Action,
    Scope,
)

_T = TypeVar("_T")


_MAX_IN_FLIGHT_PER_PLAN = 16
"""Without this limit, other keys' requests would queue behind the hundreds of one huge plan.

The `flat` shape of `make bench-fairness` shows that.
"""


class Dispatcher:
    """Sends the actions of one plan: different scopes in parallel, and each scope with a slow start."""

    def __init__(
        self, attempt: Callable[[Action], Awaitable[Outcome]], on_outcome: Callable[[Outcome], None]
    ) -> None:
        self._attempt, self._on_outcome = attempt, on_outcome
        self._slots = asyncio.Semaphore(_MAX_IN_FLIGHT_PER_PLAN)

    async def send_all(self, actions: Iterable[Action]) -> bool:
        """Returns whether all of the actions have succeeded."""
        scopes: dict[Scope, list[Action]] = {}
        for action in actions:
            scopes.setdefault(action.scope, []).append(action)
        return all(await _gather([self._slow_start(same) for same in scopes.values()]))

    async def _slow_start(self, actions: list[Action]) -> bool:
        """Sends one action, then two, then four, and stops after a batch in which any did not succeed.

        Whatever refuses one pod of a clique, such as a quota, is likely to refuse them all. The ReplicaSet
        controller starts slowly for the same reason.
        """
        done = 0
        while done < len(actions):
            batch = actions[done : 2 * done + 1]
            if not all(await _gather([self._send_one(action) for action in batch])):
                return False
            done += len(batch)
        return True

    async def _send_one(self, action: Action) -> bool:
        if action.after and not await self.send_all(action.after):
            return False
        async with self._slots:
            outcome = await self._attempt(action)
        self._on_outcome(outcome)
        if outcome.result is Result.DONE and action.then:
            await self.send_all(action.then)
        return outcome.result is Result.DONE


async def _gather(coroutines: list[Coroutine[None, None, _T]]) -> list[_T]:
    """Runs the coroutines concurrently. A single one is awaited directly, which saves a task."""
    if len(coroutines) == 1:
        return [await coroutines[0]]
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
    return [task.result() for task in tasks]
