"""The one version of a release, which the packages, the chart and the git tag each state."""

import tomllib
from pathlib import Path

import yaml


def agreed(root: Path, tag: str | None = None) -> str:
    """The version of the checkout at `root`. Exits, naming each place that differs, unless there is one."""
    chart = yaml.safe_load((root / "charts/grove/Chart.yaml").read_bytes())
    values = yaml.safe_load((root / "charts/grove/values.yaml").read_bytes())
    plain = {
        path.relative_to(root).as_posix(): tomllib.loads(path.read_text("utf-8"))["project"]["version"]
        for path in sorted(root.glob("packages/*/pyproject.toml"))
    }
    plain["Chart.yaml: version"] = chart["version"]
    prefixed = {
        "Chart.yaml: appVersion": chart["appVersion"],
        "values.yaml: image.tag": values["image"]["tag"],
        "values.yaml: initContainer.image.tag": values["initContainer"]["image"]["tag"],
        "values.yaml: crdInstaller.image.tag": values["crdInstaller"]["image"]["tag"],
    }
    if tag is not None:
        prefixed["the git tag"] = tag

    version: str = plain["packages/grove-api/pyproject.toml"]
    differences = [
        f"  {place} is {found!r}, not {expected!r}"
        for places, expected in ((plain, version), (prefixed, f"v{version}"))
        for place, found in places.items()
        if found != expected
    ]
    if differences:
        raise SystemExit(
            "\n".join([f"A release has one version. grove-api's is {version}, but:", *differences])
        )
    return version
