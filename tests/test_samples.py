"""Every sample passes `grove validate` for an operator that has everything switched on."""

import json
from pathlib import Path

import pytest

from grove_api.configuration import SCHEDULERS
from grovectl.validate.command import validate_files

SAMPLES = sorted(path for path in (Path(__file__).parents[1] / "samples").glob("*") if path.is_file())
EVERYTHING = {
    "apiVersion": "operator.config.grove.io/v1alpha1",
    "kind": "OperatorConfiguration",
    "scheduler": {"profiles": [{"name": name, "config": {"gangScheduling": True}} for name in SCHEDULERS]},
    "topologyAwareScheduling": {"enabled": True},
    "network": {"autoMNNVLEnabled": True},
}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_sample_is_valid_and_introduces_itself(sample, tmp_path):
    config = tmp_path / "operator.yaml"
    config.write_text(json.dumps(EVERYTHING))
    report = validate_files([str(sample)], against=(), config=config, namespace="default", recursive=False)
    assert report.objects
    assert [found.message for found in report.findings if found.severity != "unchecked"] == []
    assert sample.read_text().startswith("# ")
