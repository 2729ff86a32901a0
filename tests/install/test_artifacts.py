"""What `make release` leaves in dist/."""

import re
import subprocess
import tarfile
import zipfile

from grovectl import binaries


def test_the_files_have_one_version_and_the_chart_runs_its_images_from_the_registry(dist, registry):
    wheels = list(dist.glob("*.whl"))
    (version,) = {wheel.name.split("-")[1] for wheel in wheels}
    chart = dist / f"grove-charts-{version}.tgz"
    assert len(wheels) == 6
    assert set(dist.iterdir()) == {*wheels, chart, dist / "ATTRIBUTIONS.txt"}

    command = [binaries.helm(3), "template", "grove", chart, "--include-crds"]
    rendered = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert rendered.count("\nkind: CustomResourceDefinition\n") == 6
    assert set(re.findall(r"[\w.:/-]*grove-[a-z-]+:v[\w.-]+", rendered)) == {
        f"{registry}/{image}:v{version}" for image in ("grove-operator", "grove-install-crds", "grove-initc")
    }


def test_grove_install_has_the_values_of_the_packaged_chart(dist):
    (wheel,) = dist.glob("grovectl-*.whl")
    (chart,) = dist.glob("*.tgz")
    with zipfile.ZipFile(wheel) as inside, tarfile.open(chart) as packaged:
        values = packaged.extractfile("grove-charts/values.yaml").read()
        assert inside.read("grovectl/chart/values.yaml") == values


def test_the_attributions_cover_the_images_and_not_the_command_line(dist):
    text = (dist / "ATTRIBUTIONS.txt").read_text()
    names = {
        name.lower().replace("_", "-") for name in re.findall(r"^={100}\n(\S+) \S+\n={100}$", text, re.M)
    }
    assert {"grove-initc", "aiohttp", "fastapi", "certifi", "pydantic-core"} <= names
    assert not {"grovectl", "typer", "pytest"} & names
    assert "Mozilla Public" in text
