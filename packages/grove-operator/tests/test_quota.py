import pytest

from grove_operator.controller.quota import fits_once_freed


def refusal(key, requested, used, limited):
    figures = f"requested: {key}={requested}, used: {key}={used}, limited: {key}={limited}"
    return f'pods "a-trial" is forbidden: exceeded quota: team, {figures}'


def container(side, resource, amount, **more):
    return {"resources": {side: {resource: amount}}, **more}


GPUS = "requests.nvidia.com/gpu"
FOUR_GPUS = {"containers": [container("requests", "nvidia.com/gpu", "4")]}
WITH_SIDECAR = {
    "initContainers": [container("limits", "cpu", "500m", restartPolicy="Always")],
    "containers": [container("limits", "cpu", "1")],
}
LARGE_INIT = {"initContainers": [container("requests", "memory", "2Gi")], "containers": [{}]}


@pytest.mark.parametrize(
    ("message", "count", "spec", "freed", "fits"),
    [
        pytest.param(refusal(GPUS, 4, 16, 16), 2, FOUR_GPUS, 2, True, id="like for like"),
        pytest.param(refusal(GPUS, 8, 16, 16), 1, FOUR_GPUS, 1, False, id="the new pod is larger"),
        pytest.param(refusal(GPUS, 4, 16, 8), 1, FOUR_GPUS, 1, False, id="the quota was lowered"),
        pytest.param(refusal(GPUS, 4, 16, 16), 2, FOUR_GPUS, 1, False, id="a lost pod's quota was taken"),
        pytest.param(refusal("pods", 1, 4, 4), 1, FOUR_GPUS, 1, True, id="a count of pods"),
        pytest.param(refusal("limits.cpu", "1500m", 3, 3), 1, WITH_SIDECAR, 1, True, id="a sidecar adds"),
        pytest.param(
            refusal("memory", "2Gi", "4Gi", "4Gi"), 1, LARGE_INIT, 1, True, id="an init container's peak"
        ),
        pytest.param("exceeded quota", 1, FOUR_GPUS, 0, True, id="no figures"),
    ],
)
def test_a_refusal_counts_only_if_the_deleted_pods_do_not_free_that_quota(message, count, spec, freed, fits):
    assert fits_once_freed(message, count, [({"spec": spec}, freed)]) == fits


def test_the_members_of_a_replica_share_the_quota_that_it_frees():
    message, pod = refusal(GPUS, 8, 16, 16), {"spec": FOUR_GPUS}
    assert fits_once_freed(message, 1, [(pod, 2)])
    assert not fits_once_freed(message, 1, [(pod, 2)], [(pod, 1)])
