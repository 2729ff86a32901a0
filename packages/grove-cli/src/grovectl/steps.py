"""What a set's status says of the update under way, and of a Coherent update's step."""

from grovectl.workloads import Object, condition, name_of

_SCOPE = ("inScopeStandalonePodCliques", "inScopePodCliqueScalingGroups")


def in_flight(pcs: Object) -> list[tuple[str, str]]:
    """The set replica and the epoch of the gangs that the update waits for."""
    return [
        (str(turn["replicaIndex"]), epoch)
        for turn in _turns(pcs)
        for epoch in turn.get("inFlightEpochs") or ()
    ]


def words(pcs: Object) -> str:
    """Empty if no update is under way, or the status says nothing of it."""
    updating = condition(pcs, "UpdateInProgress")
    # Grove 0.2 may say it only in the turn.
    said = [updating.get("message")] if updating.get("status", "False") != "False" else []
    said = said or [turn.get("message") for turn in _turns(pcs)]
    # An epoch is one anchor, or scaled gangs whose names begin alike.
    if gangs := [f"{name_of(pcs)}-{index}-{epoch}*" for index, epoch in in_flight(pcs)]:
        said.append(f"in flight: {', '.join(gangs)}")
    if scope := [name for key in _SCOPE for name in _progress(pcs).get(key) or ()]:
        said.append(f"in scope: {', '.join(scope)}")
    return "; ".join(filter(None, said))


def _progress(pcs: Object) -> Object:
    progress = pcs.get("status", {}).get("updateProgress") or {}
    return {} if progress.get("updateEndedAt") else progress


def _turns(pcs: Object) -> list[Object]:
    return [turn for turn in _progress(pcs).get("currentlyUpdating") or () if not turn.get("updateEndedAt")]
