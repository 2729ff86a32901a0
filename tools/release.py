"""Builds a release: the wheels, the packaged chart and the images' licence attributions.

CONTAINER_REGISTRY, if set, is where the chart looks for its images.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import release_version
from release_attributions import attributions

from grovectl import binaries
from grovectl.errors import CommandError

ROOT = Path(__file__).resolve().parent.parent
IMAGES = ("grove-operator", "grove-install-crds", "grove-initc")
ATTRIBUTIONS = "ATTRIBUTIONS.txt"
# The Python of the Dockerfile's default base image.
IMAGE_PYTHON = "3.11"
REGISTRY = re.compile(r"[a-z0-9][a-z0-9.-]*(:\d+)?(/[a-z0-9][a-z0-9._-]*)*")


def stage(source: Path, registry: str) -> None:
    """Copy what a release is built from. The wheels are too, since `grove install` has the chart in one."""
    for folder in ("packages", "charts"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", source)
    if registry:
        # As text, to keep the comments that `helm show values` prints.
        values = source / "charts/grove/values.yaml"
        text = values.read_text(encoding="utf-8")
        for image in IMAGES:
            line = f"repository: {image}\n"
            if text.count(line) != 1:
                sys.exit(f"values.yaml must have `{line.strip()}` once, for the registry to go before it")
            text = text.replace(line, f"repository: {registry}/{image}\n")
        values.write_text(text, encoding="utf-8")


def build(source: Path, built: Path) -> None:
    uv = (sys.executable, "-m", "uv", "--quiet")
    python = f"--python={sys.executable}"
    # Without isolation, hatchling is the pinned one.
    run(*uv, "build", python, "--no-build-isolation", "--all-packages", "--wheel", "-o", built, source)
    run(binaries.helm(3), "package", source / "charts/grove", "--destination", built)
    # Installed afresh, as the images have them: this machine's platform and Python may need others.
    site = source / "site"
    run(
        *(*uv, "pip", "install", python, "--no-config", f"--constraint={ROOT / 'constraints.txt'}"),
        *(f"--target={site}", "--python-platform=linux", f"--python-version={IMAGE_PYTHON}"),
        *(wheel for wheel in built.glob("*.whl") if not wheel.name.startswith("grovectl-")),
    )
    (built / ATTRIBUTIONS).write_text(attributions(site), encoding="utf-8")


def deliver(built: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    # Or `pip install dist/*.whl` would meet two versions.
    for earlier in (*output.glob("grove*.whl"), *output.glob("grove-charts-*.tgz")):
        earlier.unlink()
    for file in sorted(built.glob("[!.]*")):
        print(shutil.copy(file, output))


def run(*command: str | Path) -> None:
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tag", help="the git tag, which must be `v` and the version")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="instead of dist/")
    arguments = parser.parse_args()
    version = release_version.agreed(ROOT, arguments.tag)
    registry = os.environ.get("CONTAINER_REGISTRY", "").rstrip("/")
    if registry and not REGISTRY.fullmatch(registry):
        sys.exit(f"CONTAINER_REGISTRY must be HOST[:PORT][/PATH], in lower case, not {registry!r}")
    with tempfile.TemporaryDirectory(prefix="grove-release-") as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "built")
        stage(source, registry)
        build(source, built)
        deliver(built, arguments.output)
    where = f"in {registry}" if registry else "with no registry, since CONTAINER_REGISTRY is not set"
    print(f"Built Grove {version}. Its chart names images {where}.")


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(str(error))
