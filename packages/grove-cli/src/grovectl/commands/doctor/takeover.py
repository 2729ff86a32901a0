"""What this release would change if it took the cluster over now."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from grove_api import crds, kinds
from grove_operator.dryrun import Change, check_takeover
from grove_scheduler_api.crds import all_crds
from grovectl import output
from grovectl.commands.doctor.context import CheckContext, Finding
from grovectl.installation import VALIDATING, leftover_webhook, webhooks_of_0_2
from grovectl.objects import Object, namespaced_name
from grovectl.output import some

_LINES_OF_A_SORT = 8


def check_webhooks(ctx: CheckContext) -> Iterator[Finding]:
    """Say what becomes of the webhook configurations that only Grove 0.2 serves."""
    configurations = webhooks_of_0_2(ctx.cluster)
    if not configurations:
        yield Finding("ok", "no webhook configuration would be left without a server")
    for found in configurations:
        text, remedy = leftover_webhook(found)
        if not ctx.runs_go:
            yield Finding("failed", text, remedy)
        elif _helm_removes(found, ctx.deployment or {}):
            yield Finding("ok", f"Helm would delete the {VALIDATING.kind} {namespaced_name(found)}")
        else:
            yield Finding("warning", f"Helm would not delete this: {text}", f"after the upgrade, {remedy}")


def _helm_removes(found: Object, operator: Object) -> bool:
    """Say whether an object belongs to the operator's Helm release, and is not marked to be kept."""
    its, of_operator = (each["metadata"].get("annotations") or {} for each in (found, operator))
    owner = ("meta.helm.sh/release-name", "meta.helm.sh/release-namespace")
    return its.get("helm.sh/resource-policy") != "keep" and all(
        key in its and its[key] == of_operator.get(key) for key in owner
    )


def check_installer(ctx: CheckContext) -> Iterator[Finding]:
    for crd in all_crds():
        name = crd["metadata"]["name"]
        live = ctx.cluster.get(kinds.CRD, name)
        if not live:
            yield Finding("ok", f"would create {name}")
        elif problem := crds.why_outdated(crd, live):
            yield Finding("ok", f"would replace: {problem}")
        else:
            yield Finding("ok", f"{name} has every field already")


def check_workloads(ctx: CheckContext) -> Iterator[Finding]:
    if ctx.config is None:
        yield Finding(
            "failed", "there is no operator whose configuration could be used", "pass --config FILE"
        )
        return
    yield from summarise(check_takeover(ctx.config, ctx.cluster.list_if_served, time.time()))


def summarise(changes: Mapping[tuple[str, str], Sequence[Change]]) -> Iterator[Finding]:
    """Yield one line for each sort of change, however many objects have it. Changes that delete pods come first."""
    deleting: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    notes: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    writes: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for (namespace, _), of_set in sorted(changes.items()):
        # Several parts of the plan may want the same write.
        for change in dict.fromkeys(of_set):
            sort = deleting if change.deletes_pods else notes if change.verb == "note" else writes
            sort[change.verb, change.kind, change.detail].append(f"{namespace}/{change.name}")

    if not deleting:
        yield Finding("ok", f"no pod of {output.count(len(changes), 'set')} would be deleted or replaced")
    settle = "let updates, scaling and recovery finish, and look again before upgrading"
    yield from _lines(deleting, Finding("warning", "deletes or replaces pods: ", settle))
    yield from _lines(notes, Finding("warning", "", "look at these before upgrading"))
    yield from _lines(writes, Finding("ok", ""))


def _lines(groups: Mapping[tuple[str, str, str], list[str]], form: Finding) -> Iterator[Finding]:
    """Yield the largest groups and a count of the rest. `form` gives their level, their prefix and one remedy."""
    ordered = sorted(groups.items(), key=lambda group: -len(group[1]))
    texts = []
    for (verb, kind, detail), names in ordered[:_LINES_OF_A_SORT]:
        what = f"{output.count(len(names), kind)} ({some(names, 2)})"
        texts.append(("" if verb == "note" else f"would {verb} ") + what + (detail and f": {detail}"))
    if rest := ordered[_LINES_OF_A_SORT:]:
        kinds = sorted({kind for (_, kind, _), _ in rest})
        texts.append(f"and {sum(len(names) for _, names in rest)} more, of {', '.join(kinds)}")
    for number, text in enumerate(texts, 1):
        yield Finding(form.level, form.text + text, form.remedy if number == len(texts) else "")
