"""What a user can do when the API server refuses a write. The operator's statuses and `grove why` both say it."""

QUOTA = "exceeded quota"

_REMEDIES = {
    QUOTA: "raise the ResourceQuota, or ask for less",
    "failed quota": "set the requests and limits that the ResourceQuota demands",
    "violates PodSecurity": "change the template's securityContext, or the namespace's Pod Security level",
    "error looking up service account": "create that ServiceAccount, or name another in the template",
    "no PriorityClass": "create that PriorityClass, or name another in the template",
    "failed calling webhook": "repair that admission webhook",
    "denied the request": "change the template to satisfy that admission webhook",
    "denied request": "change the template to satisfy that admission policy",
    "is invalid": "correct the PodCliqueSet's template",
    "more than one PodDisruptionBudget": "delete your own PodDisruptionBudget, or the disruptionBudget field",
    "in API group": "grant that to the operator's ServiceAccount",
    "cannot find RESTMapping": "wait, since the API server can take 30 seconds to learn of a new CRD",
    "is forbidden": "change the template, or the rule that forbids it",
}


def remedy_for(message: str) -> str | None:
    """Return the remedy for a message of the API server, or None if it is no known refusal."""
    return next((remedy for phrase, remedy in _REMEDIES.items() if phrase in message), None)
