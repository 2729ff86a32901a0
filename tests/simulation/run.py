"""A simulation: a world, an operator, and a seeded choice of what happens next."""

from random import Random
from unittest import mock

import structlog

from grove_api.configuration import Limits
from grove_operator.plan.gang_scheduling import containment
from simulation import trace
from simulation.kubernetes_parts import chores
from simulation.process import Process
from simulation.world import World


def silence_logs():
    """The faults are on purpose, and there are thousands."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("critical"))


def raise_planning_errors():
    """Gang scheduling passes over a gang whose planning raises, and soon tries again. That would hide a bug."""

    def fail(*, description, **_):
        raise AssertionError(description)

    return mock.patch.object(containment, "Blocked", fail)


class Simulation:
    def __init__(self, seed, config=None):
        self.random, self.config = Random(seed), config
        self.world = World()
        self.unschedulable = set()
        self.process = Process(self.world, self.random, config)
        self._stalled = set()
        self._chores = None, []
        trace.follow(self)

    def note(self, text):
        trace.note(self, f"--- {text}")

    @property
    def has_lowered_limits(self):
        return self.process.snapshot.config.limits != Limits()

    async def restart(self):
        """Of the requests under way, some still take effect."""
        await self.be_down(0)

    async def stumble(self, steps):
        """Let time pass with lost messages, stalled watches and restarts."""
        random = self.random
        for _ in range(steps):
            process, dice = self.process, random.random()
            if dice < 0.004:
                await self.restart()
            elif dice < 0.02:
                self._stalled = set(random.sample(list(process.stores), random.choice((0, 0, 1, 4))))
            elif dice < 0.025:
                process.relist(random.choice(list(process.stores)))
            elif dice < 0.055 and process.requests:
                process.serve(random.choice(process.requests), random.choice(("request lost", "reply lost")))
            elif dice < 0.08:
                self.world.now += random.choice((0.1, 1, 1, 5))
            else:
                self._advance()
            await self.process.breathe()

    async def suffer(self, edits, losses, *, chance_of_edit):
        """One of them, and then some faults. The operator sees a loss at once, so that budgets can be judged."""
        if self.random.random() < chance_of_edit:
            self.random.choice(edits)(self)
        else:
            await self.catch_up()
            self.random.choice(losses)(self)
            await self.catch_up()
        await self.stumble(self.random.choice((0, 30, 150, 500)))

    async def catch_up(self):
        """Let the operator finish what it has begun, and see all that has happened."""
        process = self.process
        while process.running:
            while process.requests:
                process.serve(process.requests[0])
            while process.replies:
                process.answer(process.replies[0])
            await process.breathe()
        for resource in process.lagging():
            process.deliver(resource, len(self.world.log[resource]))

    async def until(self, condition):
        """Run without faults, and stop right after the step that makes `condition` true."""
        self._stalled = set()
        for _ in range(20_000):
            await self.process.breathe()
            if condition():
                return
            if not self._advance() and not self.process.running:
                assert self._timers(), "it came to rest first"
                self.world.now = max(self.world.now, min(self._timers()))
        raise AssertionError("it never came to that")

    async def settle(self, horizon=1000):
        """Run without faults until nothing is left to do for `horizon` seconds."""
        self._stalled, end = set(), self.world.now + horizon
        for _ in range(200_000):
            await self.process.breathe()
            if self._advance() or self.process.running:
                continue
            due = min(self._timers(), default=end)
            if due >= end:
                return
            self.world.now = max(self.world.now, due)
        raise AssertionError(f"no rest; the last writes were {self.process.writes[-6:]}")

    async def wait(self, seconds):
        """Run without faults for that long."""
        end = self.world.now + seconds
        await self.settle(horizon=seconds)
        self.world.now = end

    async def be_down(self, seconds):
        """The operator dies, and the cluster goes on without it for that long."""
        for request in list(self.process.requests):
            if self.random.random() < 0.5:
                self.process.serve(request)
        await self.process.kill()
        self.note(f"the operator is down for {seconds} s")
        end = self.world.now + seconds
        while self.world.now < end:
            if options := list(chores(self.world, self.unschedulable)):
                self.random.choice(options)()
            else:
                self.world.now = min([end, *self.world.alarms()])
        self.process = Process(self.world, self.random, self.config)

    def _timers(self):
        return [*self.process.timers.values(), *self.world.alarms()]

    def _advance(self):
        random, process = self.random, self.process

        def operator():
            return list(process.options())

        def watches():
            lagging = [resource for resource in process.lagging() if resource not in self._stalled]
            return (
                [lambda: process.deliver(random.choice(lagging), random.choice((1, 2, 5, 50)))]
                if lagging
                else []
            )

        def cluster():
            # Most steps change nothing in the world, and to look at all of it is the largest cost of a run.
            state = self.world.state(), frozenset(self.unschedulable)
            if self._chores[0] != state:
                self._chores = state, list(chores(self.world, self.unschedulable))
            return self._chores[1]

        for actor in (*random.choices((operator, watches, cluster), (6, 2, 2)), operator, watches, cluster):
            if options := actor():
                random.choice(options)()
                return True
        return False
