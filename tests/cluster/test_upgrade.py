"""`helm upgrade` over a release that has the shape of the Go operator's."""

import base64
from pathlib import Path

import pytest

from cluster import sets
from cluster.images import BASE
from cluster.release import DEPLOYMENT, Release, containers, restarts
from cluster.tools import run
from harness.cluster import Cluster
from harness.workloads import uid_of

_SECRET = "grove-webhook-server-cert"


def _go_certificates(folder: Path) -> dict[str, str]:
    """The Secret's data, as the Go operator fills it."""
    signer = ("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    for stem, name, options in (("ca", "Grove-CA", ()), ("tls", "grove-operator.grove-system.svc", signer)):
        run("openssl", "genrsa", "-traditional", "-out", f"{stem}.key", cwd=folder)
        run(
            *(
                "openssl",
                "req",
                "-x509",
                "-days",
                365,
                "-key",
                f"{stem}.key",
                "-out",
                f"{stem}.crt",
                *options,
            ),
            *("-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"),
            cwd=folder,
        )
    return {file.name: base64.b64encode(file.read_bytes()).decode() for file in folder.iterdir()}


@pytest.mark.parametrize("helm", [3, 4])
def test_the_release_is_taken_over_with_its_authority(
    empty_cluster: Cluster, helm: int, tmp_path: Path
) -> None:
    release = Release(empty_cluster, helm=helm)
    release.deploy("install", f"image={BASE}", chart=Path(__file__).with_name("go_chart"))
    theirs = _go_certificates(tmp_path)
    release.objects.patch("secret", _SECRET, {"data": theirs})
    deployment = uid_of(empty_cluster.request("GET", DEPLOYMENT))

    # With no value at all, Helm would reuse the stand-in's.
    release.deploy("upgrade", "replicaCount=1")
    [pod] = release.settled()
    assert uid_of(empty_cluster.request("GET", DEPLOYMENT)) == deployment
    assert "grove-webhook" in [each["name"] for each in containers(pod)]
    ours = release.objects.get("secret", _SECRET)["data"]
    assert (ours["ca.crt"], ours["ca.key"]) == (theirs["ca.crt"], theirs["ca.key"])

    workloads = sets.namespace(empty_cluster, "after")
    sets.assert_admission_works(workloads)
    sets.create(workloads, sets.printer("server"))
    sets.ready(workloads, "app-0-server-0")
    assert restarts(*release.pods()) == []
