"""Small clusters and sets for the cases of gang scheduling."""

from grove_api import OperatorConfiguration, kinds, labels
from grove_api.defaults import default_pod_clique_set
from grove_operator.model import watched
from simulation import nodes
from simulation.run import Simulation
from simulation.world import active, label, uid

CONFIG = OperatorConfiguration.model_validate(
    {
        "topologyAwareScheduling": {"enabled": True},
        "scheduler": {"profiles": [{"name": "default-scheduler", "config": {"gangScheduling": True}}]},
    }
)
IN_A_RACK = {"topologyConstraint": {"topologyName": "site", "pack": {"required": "rack"}}}


def is_placed(pod):
    return active(pod) and not pod["spec"].get("schedulingGates")


def is_bound(pod):
    return active(pod) and "nodeName" in pod["spec"]


def bound(sim):
    return {uid(pod): pod["spec"]["nodeName"] for pod in sim.world.all(kinds.POD) if is_bound(pod)}


def site(racks):
    """Each rack is one node of that name."""
    sim = Simulation(0, CONFIG)
    for rack, gpus in racks.items():
        nodes.add_node(sim.world, rack, rack, gpus)
    levels = [{"domain": "rack", "key": nodes.RACK}]
    sim.world.create(kinds.TOPOLOGY_BINDING, {"metadata": {"name": "site"}, "spec": {"levels": levels}})
    return sim


def resize_node(sim, gpus):
    sim.world.patch(kinds.NODE, "a", {"status": {"allocatable": {nodes.GPU: str(gpus)}}})


def add_set(sim, name, sizes, *, pod=None, **template):
    """A size is a clique's `replicas`, or that and its `minAvailable`."""
    pod = {"containers": [{"name": "main", "image": "v0", "resources": nodes.ONE_GPU}], **(pod or {})}
    template["cliques"] = []
    for key, size in sizes.items():
        replicas, minimum = size if isinstance(size, tuple) else (size, size)
        spec = {"roleName": key, "replicas": replicas, "minAvailable": minimum, "podSpec": pod}
        template["cliques"].append({"name": key, "spec": spec})
    manifest = {"metadata": {"name": name}, "spec": {"replicas": 1, "template": template}}
    sim.world.create(kinds.SET, default_pod_clique_set(manifest))


def submit(racks, sizes, **template):
    sim = site(racks)
    add_set(sim, "model", sizes, **template)
    return sim


def of_set(sim, set_name):
    return [pod for pod in sim.world.live(kinds.POD) if label(pod, labels.PART_OF) == set_name]


def wait_of(sim, gang):
    """Returns the reason of the gang's Scheduled condition."""
    conditions = sim.world.get(kinds.GANG, gang)["status"]["conditions"]
    return next(each["reason"] for each in conditions if each["type"] == "Scheduled")


def add_priority_class(sim, name, value):
    sim.world.create(watched.PRIORITY_CLASS, {"metadata": {"name": name}, "value": value})
