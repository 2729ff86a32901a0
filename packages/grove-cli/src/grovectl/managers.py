"""Who else writes an object, and would undo a change made behind its back."""

from grovectl import output
from grovectl.workloads import Object

# By the start of a label, an annotation or a field manager.
_TOOLS = {
    "Argo CD": ("argocd.argoproj.io/", "argocd-"),
    "Flux": (
        "kustomize.toolkit.fluxcd.io/",
        "helm.toolkit.fluxcd.io/",
        "kustomize-controller",
        "helm-controller",
    ),
    "Helm": ("meta.helm.sh/release-name",),
}


def controller_of(found: Object) -> Object:
    """The owner reference. Empty if there is none."""
    return next(
        (owner for owner in found["metadata"].get("ownerReferences", ()) if owner.get("controller")), {}
    )


def manager_of(found: Object) -> str | None:
    if owner := controller_of(found):
        return f"the {owner['kind']} {owner['name']}"
    metadata = found["metadata"]
    marks = [*metadata.get("labels", ()), *metadata.get("annotations", ())]
    marks += [entry.get("manager", "") for entry in metadata.get("managedFields", ())]
    return next((tool for tool, starts in _TOOLS.items() if any(m.startswith(starts) for m in marks)), None)


def warn_of_revert(title: str, found: Object) -> None:
    # A set's parts inherit its marks, but are in nobody's repository.
    if "grove.io/" not in controller_of(found).get("apiVersion", "") and (manager := manager_of(found)):
        output.warning(f"{title} is managed by {manager}, which may revert this: change its source too")
