"""The admission rules, as pure functions of JSON manifests. The webhook and `grove validate` both run them.

No JSON value makes them raise. What they need to know about a cluster is an argument, `Facts`.
"""

from grove_api.validation._binding import validate_cluster_topology_binding
from grove_api.validation._facts import Facts, Needs, TemplateName, Unreadable
from grove_api.validation._pod_clique_set import find_pod_mistakes, needed_facts, validate_pod_clique_set
from grove_api.validation._verdict import Problem, Verdict

__all__ = [
    "Facts",
    "Needs",
    "Problem",
    "TemplateName",
    "Unreadable",
    "Verdict",
    "find_pod_mistakes",
    "needed_facts",
    "validate_cluster_topology_binding",
    "validate_pod_clique_set",
]
