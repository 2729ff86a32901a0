"""From an object to its causes: down through its parts, and on to whatever they wait for."""

from collections import deque
from dataclasses import dataclass, field

from grovectl.commands.why import causes
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Lead, Reason
from grovectl.commands.why.things import Thing

_DEPTH = {reason: place for place, reason in enumerate(Reason)}


@dataclass
class Explanation:
    """Alike causes as one, in the words and with the chain of the nearest."""

    cause: Cause
    chain: list[Lead]
    """From the subject, which is left out, to the first of `things`."""
    things: dict[Thing, None] = field(default_factory=dict)


def explain(case: Case) -> list[Explanation]:
    """The root cause first. Empty if all is well."""
    folded: dict[tuple[Reason, str], Explanation] = {}
    chains: dict[Thing, list[Lead]] = {case.subject: []}
    queue = deque([case.subject])
    while queue:
        thing = queue.popleft()
        for finding in _examine(case, thing):
            if isinstance(finding, Cause):
                key = finding.reason, finding.message if finding.likeness is None else finding.likeness
                folded.setdefault(key, Explanation(finding, chains[thing])).things[thing] = None
            elif finding.target not in chains:
                chains[finding.target] = [*chains[thing], finding]
                queue.append(finding.target)
    return sorted(folded.values(), key=lambda each: (_DEPTH[each.cause.reason], -len(each.things)))


def _examine(case: Case, thing: Thing) -> list[Cause | Lead]:
    families = causes.WHILE_SUSPENDED if case.is_suspended else causes.FAMILIES
    found = [finding for family in families for finding in family(case, thing)]
    if not case.is_suspended and not any(isinstance(finding, Cause) for finding in found):
        found += causes.LAST_RESORT(case, thing)
    return found + [Lead(part, "has") for part in case.parts(thing)]
