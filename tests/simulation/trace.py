"""Prints each change in a simulation's world, with who made it."""

import json

from simulation.world import name

output = None
"""Takes each line. Nothing is traced while this is None."""


def follow(sim):
    if output:
        sim.world.observers.append(lambda *change: note(sim, _describe(sim, *change)))


def note(sim, text):
    if output:
        output(f"{sim.world.now % 100_000:8.1f} {text}")


def _describe(sim, resource, old, new):
    actor = "operator" if sim.process.is_writing else "cluster"
    verb = "removes" if new is None else "changes" if old else "creates"
    details = json.dumps(_difference(old or {}, new)) if new else ""
    return f"{actor} {verb} {resource.kind} {name(old or new)} {details}"


def _difference(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    keys = (key for key in old | new if key != "resourceVersion" and old.get(key) != new.get(key))
    return {key: _difference(old.get(key), new.get(key)) for key in keys}
