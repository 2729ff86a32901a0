"""Which helm program the CLI runs."""

import pytest

from grovectl import binaries, helm


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo v3.13.0+g825e86f", None),
        ("echo v4.0.1", None),
        ("echo v3.12.3+g3a31588", "is older than 3.13"),
        ("echo v3.9.4", "is older than 3.13"),
        ("echo Client: v2.17.0+ga690bad; exit 1", "is older than 3.13"),
        ("exit 1", "does not report its version"),
        (None, "There is no helm on PATH"),
    ],
)
def test_helm_4_is_fetched_unless_path_has_3_13_or_newer(tmp_path, monkeypatch, capsys, script, reason):
    def fetch(major, progress):
        progress(0, 20_000_000)
        return tmp_path / f"fetched-{major}"

    if script:
        (tmp_path / "helm").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "helm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(binaries, "helm", fetch)
    assert helm.find_helm() == str(tmp_path / ("fetched-4" if reason else "helm"))
    said = capsys.readouterr().err
    assert f"{reason}, so fetching Helm 4" in said if reason else not said
