"""Judges a recorded run by what the manual promises.

The judge imports nothing of Grove, so that a mistake in the operator cannot also be made here. It reads what the API
server stored, and the notes in which the run says what it did. Each module holds one rule.
"""

from soak.judge.convergence import Convergence
from soak.judge.deletes import Deletes
from soak.judge.idle_gpus import IdleGpus
from soak.judge.room import Room
from soak.judge.state import State
from soak.judge.statuses import Statuses
from soak.judge.verdict import Verdict

_RULES = (Deletes, IdleGpus, Room, Statuses, Convergence)


def judge(history):
    """Plays the history to every rule, and returns the verdict."""
    state, verdict = State(history), Verdict(history.began)
    rules = [rule(state, verdict) for rule in _RULES]
    second = history.began

    def pass_time(until):
        nonlocal second
        while (second := second + 1) <= until:
            state.set_time(second)
            verdict.fill.append(state.fill() if second <= history.calmed else None)
            for rule in rules:
                rule.each_second()
        second -= 1

    for at, kind, found in history.changes:
        pass_time(at)
        state.set_time(at)
        change = state.apply(kind, found)
        for rule in rules:
            rule.observe(change)
    pass_time(history.ended)
    for rule in rules:
        rule.finish()
    return verdict
