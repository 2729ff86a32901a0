"""Gives the fields that an undo or a promotion has written back to the tool that applies the set.

If they stayed ours, that tool's next server-side apply would end in conflicts. If they were nobody's, that apply would
leave behind whatever the old template has and the user's file has not.
"""

import copy
import json

from grove_api._json import mapping
from grove_api.rollout.history import RESTARTED_AT, Json


def give_fields_back(pcs: Json, manager: str) -> Json | None:
    """Return the patch, or None if `manager` has nothing to give or there is nobody to give it to."""
    entries = copy.deepcopy(pcs["metadata"].get("managedFields", []))
    ours = [entry for entry in entries if entry.get("manager") == manager]
    others = [entry for entry in entries if entry not in ours]
    appliers = [entry for entry in others if entry["operation"] == "Apply" and _clique_fields(entry)]
    if not ours or not appliers:
        return None
    # A tool that injects a variable or a label also applies, but owns far less than the one with the manifest.
    new_owner = max(appliers, key=lambda entry: len(json.dumps(_clique_fields(entry))))
    for entry in ours:
        for clique in _clique_fields(entry).values():
            _leave_out_restart(clique)
        _merge(new_owner["fieldsV1"], entry["fieldsV1"])
    return {"metadata": {"managedFields": others}}


def _clique_fields(entry: Json) -> Json:
    return mapping(entry, "fieldsV1", "f:spec", "f:template", "f:cliques")


def _leave_out_restart(clique: Json) -> None:
    """Drop the restart's annotation. No file has it, so an apply that owned it would remove it and restart pods."""
    annotations = clique.get("f:annotations", {})
    if annotations.pop(f"f:{RESTARTED_AT}", None) is not None:
        annotations.pop(".", None)
        if not annotations:
            del clique["f:annotations"]


def _merge(into: Json, fields: Json) -> None:
    for key, children in fields.items():
        _merge(into.setdefault(key, {}), children)
