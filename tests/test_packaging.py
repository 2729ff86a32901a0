import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
PROJECTS = {
    path.parent: tomllib.loads(path.read_text())["project"] for path in ROOT.glob("packages/*/pyproject.toml")
}


def test_the_six_packages_have_one_version_and_pin_each_other_to_it():
    names = {project["name"] for project in PROJECTS.values()}
    (version,) = {project["version"] for project in PROJECTS.values()}
    siblings = {
        found for project in PROJECTS.values() for found in project["dependencies"] if "grove" in found
    }
    assert len(names) == 6
    assert siblings
    assert siblings <= {f"{name}=={version}" for name in names}


@pytest.mark.parametrize("folder", sorted(PROJECTS), ids=lambda folder: folder.name)
def test_a_wheel_has_all_of_its_package_and_the_licence(folder, tmp_path):
    build = [
        BIN / "uv",
        "build",
        "--quiet",
        "--no-build-isolation",
        "--python",
        sys.executable,
        "-o",
        tmp_path,
    ]
    subprocess.run([*build, folder], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    packed = set(zipfile.ZipFile(wheel).namelist())
    source = {
        path for path in (folder / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts
    }
    assert {path.relative_to(folder / "src").as_posix() for path in source} <= packed
    assert any(name.endswith("/py.typed") for name in packed)
    assert any(name.endswith("/licenses/LICENSE") for name in packed)


@pytest.mark.parametrize("route", [[], ["--wheel"]], ids=["through-the-sdist", "from-the-checkout"])
def test_the_commands_wheel_has_the_whole_chart(route, tmp_path):
    build = [BIN / "uv", "build", "--quiet", "--no-build-isolation", "--python", sys.executable, *route]
    subprocess.run([*build, "-o", tmp_path, ROOT / "packages/grove-cli"], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    chart = ROOT / "charts/grove"
    files = {
        f"grovectl/chart/{path.relative_to(chart).as_posix()}" for path in chart.rglob("*") if path.is_file()
    }
    assert "grovectl/chart/Chart.yaml" in files
    assert {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("grovectl/chart/")} == files


def test_an_editable_install_uses_the_repositorys_chart():
    from grovectl.helm import chart

    assert chart().samefile(ROOT / "charts/grove")
