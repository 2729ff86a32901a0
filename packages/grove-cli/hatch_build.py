"""Puts the Helm chart, which lives outside this package's folder, into its wheel and its source archive."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ChartHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # An editable install reads the repository's chart, and a source archive has its copy already.
        if version == "editable" or (root / "src/grovectl/chart").is_dir():
            return
        inside = "src/grovectl/chart" if self.target_name == "sdist" else "grovectl/chart"
        build_data["force_include"][str(root.parent.parent / "charts/grove")] = inside
