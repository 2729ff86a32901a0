"""Runs the operator's plan on a fake cluster, to tell what the operator would do without writing anything.

These names are all that the CLI may import from the operator, so that the CLI needs no copy of its rules.
"""

from grove_operator.backends import BACKENDS
from grove_operator.dryrun.diff import CoherentSteps, SetDiff, diff_set
from grove_operator.dryrun.explain import Explainer
from grove_operator.dryrun.fake_cluster import PlanError, permissive_configuration, unlimited_configuration
from grove_operator.dryrun.fit_check import check_fit
from grove_operator.dryrun.node_usage import NodeUsage, measure_nodes
from grove_operator.dryrun.pods import trial_pods
from grove_operator.dryrun.render import Summary, devices_of, render_objects, render_summary
from grove_operator.dryrun.takeover_check import Change, check_takeover
from grove_operator.plan.status.blockers import Blocker
from grove_operator.scheduling.amounts import precedence, spell

__all__ = [
    "BACKENDS",
    "Blocker",
    "Change",
    "CoherentSteps",
    "Explainer",
    "NodeUsage",
    "PlanError",
    "SetDiff",
    "Summary",
    "check_fit",
    "check_takeover",
    "devices_of",
    "diff_set",
    "measure_nodes",
    "permissive_configuration",
    "precedence",
    "render_objects",
    "render_summary",
    "spell",
    "trial_pods",
    "unlimited_configuration",
]
