"""What the rules have found, and the interface that they share."""

from collections import Counter
from statistics import fmean
from typing import NamedTuple


class Fault(NamedTuple):
    rule: str
    second: float
    """Since the run began."""
    subject: str
    message: str

    def __str__(self):
        return f"{self.second:6.1f} s  {self.rule}: {self.subject} {self.message}"


class Verdict:
    def __init__(self, began):
        self.began = began
        self.faults = []
        self.accepted = Counter()
        """What the rules have looked at and found in order, which shows that the run gave them work."""
        self.fill = []
        """For each second, the share of the GPUs that pods hold. None once the events have stopped."""

    def mean_fill(self):
        return fmean([each for each in self.fill if each is not None] or [0])


class Rule:
    """Sees each change once the state includes it, and the state at each second."""

    name = ""

    def __init__(self, state, verdict):
        self.state, self.verdict = state, verdict
        self._since = {}

    def observe(self, change):
        pass

    def each_second(self):
        pass

    def finish(self):
        pass

    def fail(self, subject, message):
        self.verdict.faults.append(Fault(self.name, self.state.now - self.verdict.began, subject, message))

    def fail_if_lasting(self, present):
        """Fails, once, each state that has lasted longer than its limit in working time.

        `present` maps a key to (limit, subject, message), for all the states that the rule objects to right now.
        """
        now = self.state.working
        self._since = {key: self._since.get(key, now) for key in present}
        for key, (limit, subject, message) in present.items():
            if now - self._since[key] > limit:
                self.fail(subject, f"{message} for over {limit:g} s")
                self._since[key] = float("inf")
