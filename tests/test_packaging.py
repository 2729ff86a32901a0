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
