"""The answer, for people and for programs."""

from collections import Counter

from grove_api import kinds
from grovectl import output
from grovectl.commands.why.case import Case
from grovectl.commands.why.things import Thing, is_ready
from grovectl.commands.why.trace import Explanation
from grovectl.output import some
from grovectl.workloads import Object

_MOST_CAUSES = 10


def print_text(case: Case, explanations: list[Explanation]) -> None:
    if not explanations:
        output.result(f"{case.subject} {_verdict(case)}")
    else:
        root, *others = explanations
        _print_cause("Root cause", root)
        if root.chain:
            _line("Chain", str(case.subject))
            for link in root.chain:
                _line("", f"{link.relation} {link.target}", indent=2)
        for other in others[: _MOST_CAUSES - 1]:
            print()
            _print_cause("Also", other)
        if hidden := others[_MOST_CAUSES - 1 :]:
            print(f"\n{output.count(len(hidden), 'more cause')}: pass -o yaml to see all.")
    for warning in case.warnings:
        output.warning(warning)
    for note in case.reader.notes:
        output.note(f"note: {note}")


def as_data(case: Case, explanations: list[Explanation]) -> Object:
    namespace = case.namespace if case.subject.resource.namespaced else None
    return {
        "object": _reference(case.subject) | {"namespace": namespace},
        "healthy": not explanations,
        "causes": [
            {
                "reason": each.cause.reason.value,
                "message": each.cause.message,
                "remedy": each.cause.remedy,
                "objects": [_reference(thing) for thing in each.things],
                "chain": [{"relation": link.relation} | _reference(link.target) for link in each.chain],
            }
            for each in explanations
        ],
        "warnings": case.warnings,
        "notes": case.reader.notes,
    }


def _reference(thing: Thing) -> Object:
    return {"kind": thing.resource.kind, "name": thing.name}


def _verdict(case: Case) -> str:
    if case.reader.notes:
        return "is healthy, as far as could be checked."
    if case.subject.resource in (kinds.POD, kinds.TOPOLOGY_BINDING):
        return "is healthy."
    pods = _pods_under(case, case.subject)
    if not pods:
        return "is healthy, and idle: it is scaled to 0."
    return f"is healthy: {output.count(sum(map(is_ready, pods)), 'pod')} ready."


def _pods_under(case: Case, thing: Thing) -> set[Thing]:
    if thing.resource is kinds.POD:
        return {thing}
    return {pod for part in case.parts(thing) for pod in _pods_under(case, part)}


def _print_cause(heading: str, explanation: Explanation) -> None:
    _line(heading, explanation.cause.message)
    _line("Remedy", explanation.cause.remedy)
    names = some([str(thing) for thing in explanation.things], 2)
    counts = Counter(thing.resource.kind for thing in explanation.things)
    total = ", ".join(output.count(number, kind) for kind, number in counts.items())
    _line("Affects", f"{total}: {names}" if len(explanation.things) > 1 else names)


def _line(heading: str, text: str, indent: int = 0) -> None:
    print(f"{heading and f'{heading}:':{12 + indent}}{output.plain(text)}", flush=True)
