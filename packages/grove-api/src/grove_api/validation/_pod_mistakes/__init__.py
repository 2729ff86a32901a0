"""Common mistakes in a pod spec that a CRD's schema lets through, and for which the API server refuses the pods.

A cluster's admission can mend some of them, as a webhook does that injects a volume. So only the commands that check
manifests count them as errors, and Grove's webhook warns of them. A rule here reports only what every supported
version of Kubernetes refuses.
"""

from grove_api.validation._findings import Findings
from grove_api.validation._pod_mistakes import environment, pod, ports, probes, resources, volumes
from grove_api.validation._workload import Workload


def check_pod_mistakes(workload: Workload) -> Findings:
    for clique in workload.cliques:
        yield from pod.check_pod(clique)
        yield from resources.check_resources(clique)
        yield from resources.check_claims(workload, clique)
        yield from volumes.check_volumes(workload, clique)
        yield from ports.check_ports(clique)
        yield from probes.check_probes(clique)
        yield from environment.check_environment(clique)
