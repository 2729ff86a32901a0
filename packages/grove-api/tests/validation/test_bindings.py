import pytest

from grove_api.configuration import parse_configuration
from grove_api.validation import Facts, validate_cluster_topology_binding

FACTS = Facts(config=parse_configuration({"scheduler": {"profiles": [{"name": "kai-scheduler"}]}}))
SCHEDULER = "spec.schedulerTopologyReferences[{}].schedulerName".format


def binding(levels="zone=a rack=b", schedulers="", name="site"):
    return {
        "metadata": {"name": name},
        "spec": {
            "levels": [
                dict(zip(("domain", "key"), level.split("="), strict=False)) for level in levels.split()
            ],
            "schedulerTopologyBindings": [
                {"schedulerName": s, "topologyReference": "t"} for s in schedulers.split()
            ],
        },
    }


CASES = {
    "valid": (binding(schedulers="kai-scheduler", name="site.a"), ""),
    "bad name": (binding(name="Site"), "metadata.name: Invalid"),
    "no levels": (binding(""), "spec.levels: Invalid"),
    "malformed level": (binding("Zone"), "spec.levels[0].domain: Invalid\nspec.levels[0].key: Required"),
    "repeats": (binding("a=x a=y b=y"), "spec.levels[1].domain: Duplicate\nspec.levels[2].key: Duplicate"),
    "scheduler twice": (
        binding(schedulers="kai-scheduler kai-scheduler"),
        f"{SCHEDULER(1)}: Duplicate: spec.schedulerTopologyBindings[1].schedulerName",
    ),
    "unfit schedulers": (
        binding(schedulers="volcano default-scheduler"),
        f"""{SCHEDULER(0)}: Invalid: scheduler backend is not enabled in Grove
        {SCHEDULER(1)}: Invalid: scheduler backend does not implement topology-aware scheduling""",
    ),
}


@pytest.mark.parametrize(("manifest", "errors"), CASES.values(), ids=CASES)
def test_errors_refuse_a_new_binding_but_not_a_stored_one(admission, manifest, errors):
    admission.expect(validate_cluster_topology_binding(manifest, facts=FACTS).errors, errors)
    assert validate_cluster_topology_binding(manifest, stored=manifest, facts=FACTS).allowed


def test_a_stored_repeat_may_move_but_not_multiply():
    stored = binding("a=x a=y b=z")
    assert validate_cluster_topology_binding(binding("b=z a=y a=x"), stored=stored).allowed
    assert not validate_cluster_topology_binding(binding("a=x a=y a=z"), stored=stored).allowed


def test_without_a_configuration_only_what_could_never_work_is_refused():
    verdict = validate_cluster_topology_binding(binding(schedulers="kai-scheduler volcano"))
    assert [error.value for error in verdict.errors] == ["volcano"]
    assert verdict.unchecked == ["whether kai-scheduler is enabled: needs the operator's configuration"]
