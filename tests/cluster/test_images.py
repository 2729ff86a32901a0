"""What is inside the images, seen from a container of each."""

import json
from importlib.metadata import version

import pytest

from cluster.images import BASE, ROOT, TAG, TARGETS
from cluster.node import wait
from cluster.sets import log
from harness.cluster import Cluster
from harness.workloads import Json, Workloads

_INSPECT = """
import importlib.metadata, importlib.util, json, os, pathlib, shutil, sysconfig
sources = [
    source for place in ("stdlib", "purelib") for source in pathlib.Path(sysconfig.get_path(place)).rglob("*.py")
    if not {"test", "tests"} & set(source.parts)
]
print(json.dumps({
    "user": [os.getuid(), os.getgid()],
    "programs": sorted(path.name for path in pathlib.Path("/").glob("grove-*") if os.access(path, os.X_OK)),
    "packages": {each.name: each.version for each in importlib.metadata.distributions()},
    "uncompiled": [str(s) for s in sources if not os.path.exists(importlib.util.cache_from_source(s))][:5],
    "tools": [name for name in ("cc", "gcc", "make", "pip", "pip3", "uv") if shutil.which(name)]
        + [str(path) for pattern in ("pip", "pip-*.whl") for path in pathlib.Path("/usr").rglob(pattern)]
        + [name for name in ("ensurepip", "hatchling", "pip", "setuptools") if importlib.util.find_spec(name)],
    # Buildah leaves an empty file where each was mounted.
    "lent": [str(path) for path in pathlib.Path("/etc").glob("pip.*") if path.stat().st_size],
}))
"""


def _run(cluster: Cluster, name: str, image: str, **container: object) -> tuple[int, str]:
    """The exit code and the log."""
    workloads = Workloads(cluster, "default")
    main = {"name": "main", "image": image, "securityContext": {"readOnlyRootFilesystem": True}, **container}
    pod = workloads.create(
        "pod", {"metadata": {"name": name}, "spec": {"restartPolicy": "Never", "containers": [main]}}
    )
    wait(lambda: workloads.status("pod", name)["phase"] in ("Succeeded", "Failed"))
    code = workloads.status("pod", name)["containerStatuses"][0]["state"]["terminated"]["exitCode"]
    return code, log(workloads, pod, "main")


def _inspect(cluster: Cluster, name: str, image: str, python: str) -> Json:
    code, output = _run(cluster, f"inspect-{name}", image, command=[python, "-c", _INSPECT])
    assert code == 0, output
    return json.loads(output)


@pytest.fixture(scope="module")
def contents(real_cluster: Cluster) -> dict[str, Json]:
    return {name: _inspect(real_cluster, name, f"{name}:{TAG}", "/opt/grove/bin/python") for name in TARGETS}


def test_the_base_has_the_faults_that_the_dockerfile_must_mend(real_cluster: Cluster) -> None:
    base = _inspect(real_cluster, "base", BASE, "python3")
    assert base["uncompiled"]
    assert {"pip", "ensurepip"} <= set(base["tools"])


@pytest.mark.parametrize("target", TARGETS)
def test_an_image_is_unprivileged_compiled_and_bare(contents: dict[str, Json], target: str) -> None:
    found = contents[target]
    assert found["user"] == [65532, 65532]
    assert found["uncompiled"] == []
    assert found["tools"] == []
    assert found["lent"] == []


def test_the_waiter_is_alone_in_its_image(contents: dict[str, Json]) -> None:
    assert contents["grove-initc"]["packages"] == {"grove-initc": version("grove-initc")}
    assert contents["grove-initc"]["programs"] == ["grove-initc"]


def test_every_dependency_is_the_pinned_one(contents: dict[str, Json]) -> None:
    pins = {line.split()[0] for line in (ROOT / "constraints.txt").read_text().splitlines()}
    packages = contents["grove-operator"]["packages"]
    installed = {f"{name.lower().replace('_', '-')}=={number}" for name, number in packages.items()}
    assert {"grove-operator", "grove-webhook", "aiohttp"} <= packages.keys()
    assert {each for each in installed - pins if not each.startswith("grove-")} == set()


@pytest.mark.parametrize("target", TARGETS)
def test_the_entry_point_is_the_program_of_the_same_name(real_cluster: Cluster, target: str) -> None:
    code, output = _run(real_cluster, f"help-{target}", f"{target}:{TAG}", args=["--help"])
    assert code == 0, output
    assert f"usage: {target}" in output
