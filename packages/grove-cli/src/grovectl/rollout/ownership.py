"""Giving the fields that an undo wrote back to the tool that applies the set.

Were they to stay ours, its next server-side apply would end in conflicts. Were they nobody's, that apply would
leave behind whatever the old template had and the user's file has not.
"""

import copy
import json

from grovectl.rollout.revisions import RESTARTED_AT
from grovectl.workloads import Object

UNDO_MANAGER = "grove-undo"


def handed_back(entries: list[Object]) -> list[Object] | None:
    """The `managedFields` to store, or None if there is nothing to give or nobody to give it to."""
    ours = [entry for entry in entries if entry.get("manager") == UNDO_MANAGER]
    others = copy.deepcopy([entry for entry in entries if entry not in ours])
    appliers = [entry for entry in others if entry["operation"] == "Apply" and _cliques(entry)]
    if not ours or not appliers:
        return None
    # A tool that injects a variable or a label also applies, but owns far less than the manifest's does.
    heir = max(appliers, key=lambda entry: len(json.dumps(_cliques(entry))))
    for entry in copy.deepcopy(ours):
        for clique in _cliques(entry).values():
            _leave_out_restart(clique)
        _merge(heir["fieldsV1"], entry["fieldsV1"])
    return others


def _cliques(entry: Object) -> Object:
    return dict(entry.get("fieldsV1", {}).get("f:spec", {}).get("f:template", {}).get("f:cliques", {}))


def _leave_out_restart(clique: Object) -> None:
    """No file has that annotation, so an apply that owned it would remove it and restart the pods again."""
    annotations = clique.get("f:annotations", {})
    if annotations.pop(f"f:{RESTARTED_AT}", None) is not None:
        annotations.pop(".", None)
        if not annotations:
            del clique["f:annotations"]


def _merge(into: Object, fields: Object) -> None:
    for key, children in fields.items():
        _merge(into.setdefault(key, {}), children)
