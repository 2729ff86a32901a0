"""The answer, for people and for programs."""

from collections import Counter

from grove_api import kinds
from grovectl import output, workload
from grovectl.commands.why.context import CheckContext, is_ready, spec_of
from grovectl.commands.why.trace import Explanation
from grovectl.names import resource_of, short_title
from grovectl.objects import Object, name_of
from grovectl.options import Format

_CAUSES_SHOWN = 10


def print_answer(ctx: CheckContext, explanations: list[Explanation], form: Format) -> None:
    if form is not Format.TEXT:
        output.print_data(_as_data(ctx, explanations), form)
        return
    if explanations:
        _print_causes(ctx, explanations)
    else:
        output.result(f"{short_title(ctx.subject)} {_healthy(ctx)}")
    for warning in ctx.warnings:
        output.warning(warning)
    for note in ctx.notes:
        output.note(f"note: {note}")


def _as_data(ctx: CheckContext, explanations: list[Explanation]) -> Object:
    namespace = ctx.namespace if resource_of(ctx.subject).namespaced else None
    return {
        "object": _reference(ctx.subject) | {"namespace": namespace},
        "healthy": not explanations,
        "causes": [
            {
                "reason": each.cause.reason.value,
                "message": each.cause.message,
                "remedy": each.cause.remedy,
                "objects": [_reference(obj) for obj in each.objects.values()],
                "chain": [{"relation": link.relation} | _reference(link.target) for link in each.chain],
            }
            for each in explanations
        ],
        "warnings": list(ctx.warnings),
        "notes": list(ctx.notes),
    }


def _reference(obj: Object) -> Object:
    return {"kind": obj["kind"], "name": name_of(obj)}


def _healthy(ctx: CheckContext) -> str:
    if ctx.notes:
        return "is healthy, as far as could be checked."
    if resource_of(ctx.subject) in (kinds.POD, kinds.TOPOLOGY_BINDING):
        return "is healthy."
    pods = _pods_under(ctx, ctx.subject).values()
    if spec_of(ctx.subject).get("replicas") and (words := workload.why_scaled_to_zero(ctx.subject)):
        return f"is healthy, and serves nothing. {words}."
    if not pods:
        return "is healthy, and idle: it is scaled to 0."
    return f"is healthy: {output.count(sum(map(is_ready, pods)), 'pod')} ready."


def _pods_under(ctx: CheckContext, obj: Object) -> dict[str, Object]:
    """Return the pods by name, because a pod can be reached through both its gang and its group."""
    if resource_of(obj) is kinds.POD:
        return {name_of(obj): obj}
    return {name: pod for part in ctx.parts(obj) for name, pod in _pods_under(ctx, part).items()}


def _print_causes(ctx: CheckContext, explanations: list[Explanation]) -> None:
    root, *others = explanations
    _print_cause("Root cause", root)
    if root.chain:
        _line("Chain", short_title(ctx.subject))
        for link in root.chain:
            _line("", f"{link.relation} {short_title(link.target)}", indent=2)
    for other in others[: _CAUSES_SHOWN - 1]:
        print()
        _print_cause("Also", other)
    if hidden := others[_CAUSES_SHOWN - 1 :]:
        print(f"\n{output.count(len(hidden), 'more cause')}: pass -o yaml to see all.")


def _print_cause(heading: str, explanation: Explanation) -> None:
    _line(heading, explanation.cause.message)
    _line("Remedy", explanation.cause.remedy)
    names = output.some(list(explanation.objects), 2)
    counts = Counter(obj["kind"] for obj in explanation.objects.values())
    total = ", ".join(output.count(number, kind) for kind, number in counts.items())
    _line("Affects", f"{total}: {names}" if len(explanation.objects) > 1 else names)


def _line(heading: str, text: str, indent: int = 0) -> None:
    print(f"{heading and f'{heading}:':{12 + indent}}{output.plain(text)}", flush=True)
