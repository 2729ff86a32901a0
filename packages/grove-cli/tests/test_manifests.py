import pytest

from grovectl import manifests
from grovectl.errors import CommandError


def config_map(name):
    return f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}"


def test_a_folder_gives_every_document_of_its_manifests_in_order(tmp_path):
    (tmp_path / "b.yml").write_text(f"{{kind: List, items: [{config_map('c')}]}}")
    (tmp_path / "a.yaml").write_text(f"---\n{config_map('a')}\n---\n# nothing\n---\n{config_map('b')}\n")
    (tmp_path / "README.md").write_text("Not a manifest.")
    assert [found.body["metadata"]["name"] for found in manifests.read([str(tmp_path)])] == ["a", "b", "c"]


def test_a_date_stays_text(tmp_path):
    (tmp_path / "a.yaml").write_text(config_map("2026-01-31"))
    assert manifests.read([str(tmp_path)])[0].body["metadata"]["name"] == "2026-01-31"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\n\tb: 2", r"a\.yaml:2: not valid YAML"),
        (b"\x00\x80", r"a\.yaml: not valid YAML"),
        (b"kind: Pod", "document 1 needs apiVersion, metadata.name"),
        (b"- 1", "document 1 needs apiVersion, kind"),
        (b"{kind: List, items: 3}", "document 1 needs apiVersion"),
        (b"", "no objects in"),
        (None, r"cannot read .*a\.yaml: No such file"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(CommandError, match=message):
        manifests.read([str(tmp_path / "a.yaml")])
