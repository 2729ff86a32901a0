"""Why Kueue has not admitted a clique's missing pods. They do not exist before that."""

from grove_api import kinds, labels
from grovectl.commands.why.causes import Cause, Findings, Link, Reason
from grovectl.commands.why.context import CheckContext, spec_of
from grovectl.names import resource_of
from grovectl.objects import Object, condition, label, name_of


def check_admission(ctx: CheckContext, clique: Object) -> Findings:
    if not (
        ctx.pcs and resource_of(clique) is kinds.CLIQUE and ctx.is_under_kueue and ctx.missing_pods(clique)
    ):
        return
    name = label(ctx.pcs, labels.QUEUE_NAME)
    title = f"the LocalQueue {name}"
    with ctx.checking(title):
        queue = ctx.get(kinds.KUEUE_QUEUE, name, ctx.namespace)
        if queue is None:
            remedy = f"create it in {ctx.namespace}, or recreate the set with another in {labels.QUEUE_NAME}"
            yield Cause(Reason.QUEUE, f"{title} does not exist", remedy)
            return
        title += f" of the ClusterQueue {spec_of(queue).get('clusterQueue')}"
        if (active := condition(queue, "Active")).get("status") == "False":
            yield Cause(
                Reason.QUEUE,
                f"{title} is not active: {active.get('message')}",
                "have its administrator fix or resume it",
            )
            return
    gang = ctx.named(kinds.GANG, label(clique, labels.POD_GANG)) or {"metadata": {}}
    scheduled = condition(gang, "Scheduled")
    remedy = "have that quota raised, end other workloads that use it, or give the set a higher priority"
    if blocker := ctx.explainer.workload_blocker(clique):
        yield Cause(Reason.QUEUE_QUOTA, f"in {title}, the gang {blocker.message}", remedy, title)
    elif scheduled.get("reason") == "WaitingForQuota":
        base = ctx.named(kinds.GANG, label(clique, labels.BASE_POD_GANG))
        if base and condition(base, "Scheduled").get("reason") == "WaitingForQuota":
            message = f"a scaled gang asks for quota once its base gang {name_of(base)} is admitted"
            yield Cause(Reason.BASE_GANG, message, "nothing to do here: look at the base gang", "")
            yield Link(base, "waits for the base gang")
        else:
            yield Cause(Reason.QUEUE_QUOTA, f"in {title}: {scheduled.get('message')}", remedy, title)
