"""The release's checks. `make test-install` builds a whole one."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
VERSION = version("grove-api")


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return importlib.import_module


def test_the_chart_and_the_packages_have_one_version(tool):
    assert tool("release_version").agreed(ROOT, f"v{VERSION}") == VERSION


@pytest.mark.parametrize(
    ("file", "key", "named"),
    [
        ("packages/grove-initc/pyproject.toml", 'version = "', "grove-initc/pyproject.toml"),
        ("charts/grove/Chart.yaml", "\nversion: ", "Chart.yaml: version"),
        ("charts/grove/Chart.yaml", "appVersion: v", "Chart.yaml: appVersion"),
        ("charts/grove/values.yaml", "\n  tag: v", "values.yaml: image.tag"),
        ("charts/grove/values.yaml", "grove-initc\n    tag: v", "initContainer.image.tag"),
        ("charts/grove/values.yaml", "grove-install-crds\n    tag: v", "crdInstaller.image.tag"),
    ],
)
def test_a_version_that_differs_is_named(tool, tmp_path, file, key, named):
    for source in (*ROOT.glob("packages/*/pyproject.toml"), *ROOT.glob("charts/grove/*.yaml")):
        copy = tmp_path / source.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
    (tmp_path / file).write_text((ROOT / file).read_text().replace(key + VERSION, key + "99.0.0"))
    with pytest.raises(SystemExit) as refusal:
        tool("release_version").agreed(tmp_path)
    _, difference = str(refusal.value).splitlines()
    assert named in difference
    assert "99.0.0" in difference


@pytest.mark.parametrize(
    ("tag", "registry", "complaint"),
    [
        ("v99.0.0", "", "the git tag is 'v99.0.0'"),
        (VERSION, "", f"not 'v{VERSION}'"),
        (f"v{VERSION}", "oci://registry.example", "CONTAINER_REGISTRY must be"),
    ],
)
def test_a_refused_release_writes_nothing(tmp_path, tag, registry, complaint):
    command = [sys.executable, ROOT / "tools/release.py", f"--tag={tag}", f"--output={tmp_path}"]
    environment = os.environ | {"CONTAINER_REGISTRY": registry}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert complaint in done.stderr
    assert list(tmp_path.iterdir()) == []


def install(site, files):
    files = files | {"demo-1.0.dist-info/METADATA": "Name: demo\nVersion: 1.0\n"}
    for name, text in (files | {"demo-1.0.dist-info/RECORD": "\n".join(files)}).items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)


def test_attributions_include_vendored_and_compiled_libraries(tool, tmp_path):
    crate = {"name": "crate", "version": "2.0", "licenses": [{"expression": "MIT OR Zlib"}]}
    files = {
        "demo-1.0.dist-info/licenses/terms.txt": "its own terms",
        "demo-1.0.dist-info/sboms/rust.json": json.dumps({"components": [crate]}),
        "demo/vendor/COPYING": "a vendor's terms",
        "demo/licenses.py": "mere code",
    }
    install(tmp_path, files)
    text = tool("release_attributions").attributions(tmp_path)
    assert {"demo 1.0", "its own terms", "a vendor's terms", "crate 2.0: MIT OR Zlib"} <= {*text.splitlines()}
    assert "mere code" not in text


def test_a_package_without_a_licence_stops_the_release(tool, tmp_path):
    install(tmp_path, {"demo/__init__.py": ""})
    with pytest.raises(SystemExit, match=r"demo 1\.0 ships no licence"):
        tool("release_attributions").attributions(tmp_path)
