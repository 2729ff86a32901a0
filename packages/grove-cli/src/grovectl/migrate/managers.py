"""Who else writes an object, and would undo a change made behind its back."""

from grovectl.migrate.cluster import Json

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


def manager_of(found: Json) -> str | None:
    metadata = found["metadata"]
    for owner in metadata.get("ownerReferences", ()):
        if owner.get("controller"):
            return f"the {owner['kind']} {owner['name']}"
    marks = [*metadata.get("labels", ()), *metadata.get("annotations", ())]
    marks += [entry.get("manager", "") for entry in metadata.get("managedFields", ())]
    return next((tool for tool, starts in _TOOLS.items() if any(m.startswith(starts) for m in marks)), None)
