import json
import tracemalloc

import pytest

from grovectl import manifests
from grovectl.errors import CommandError

HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n"
JSON = '{"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "a"}%s}'
BARE = JSON % ""

SCALARS = """
    y Y n N yes yEs On oFF off ~ Null nULL 010 08 0o17 0O17 0x1F -0x1 0b11 -0b11 1_000 _1 0_8 1:30 190:20:30.15
    1e3 1E-2 1.0 1. .5 +.5 ._5 .5_0 .5e3 +1 -0 2026-01-31 2026-01-31T10:00:00Z = << 1e21 1e999 0x1p2 1_0.5 1e 0x +
    1.10 1.2.3 500m 1e18 9223372036854775807 'y' "010"
""".split()  # noqa: SIM905

READABLE = {
    "scalars": HEAD + "s:\n" + "".join(f"- {scalar}\n" for scalar in [*SCALARS, "!!str 1"]),
    "keys": HEAD + "s: {1: a, y: b, 010: d, 2026-01-31: f, '1.50': g}",
    "merges": HEAD
    + "b: &b {p: 1, q: 1}\nc: &c {p: 2, r: 2}\ns: {q: 0, <<: [*b, *c], r: 0}\nt: {<<: *b, <<: *c}\nu: {'<<': *b}",
    "anchors": HEAD + "a: &a 1\nb: &a [2]\nc: *a\n&k d: 3\ne: {*k : *k}",
    "separators": f"---\n---\n{HEAD}...\n--- # comment\n# nothing\n---\nnull\n---\n{HEAD}...\n",
    "last line": HEAD + "s: |\n  a\n  ---\n---\n" + HEAD + "s: |\n  a",
    "tabs between": HEAD + "s:\t1\t\np: a \tb\t# c\nq: [1,\n\t2]\nr: |\n  a\n  \tb\n",
    "braces in strings": HEAD + "s: '{{ $labels.pod }}'\nt: |\n  {{- if x }}\n",
    "crlf": (HEAD + "s: |\n  a\n  b\n---\n" + HEAD).replace("\n", "\r\n"),
    "joined files with marks": f"\ufeff{HEAD}---\n\ufeff{HEAD}",
    "utf-16-le": f"\ufeff{HEAD}s: café\r\n---\r\n{HEAD}".encode("utf-16-le"),
    "utf-16-be": ("\ufeff" + JSON % ', "s": "é"').encode("utf-16-be"),
    "json indented with tabs": json.dumps(json.loads(JSON % ', "s": [1, "😀"]'), indent="\t"),
    "json": JSON % ',\n\t"s":[1.0, 1e3, -0, true, null, "y", "\\ud83d\\ude00\\/\\ud83d", "\\"]"], "<<": {}',
    "json stream": f"{BARE}{BARE}\n{BARE}",
    "json then yaml": f"{BARE}\n---\n{HEAD}",
    "nearly json": JSON % ", # comment\n",
    "list": f"apiVersion: v1\nkind: List\nitems: [{BARE}, {BARE}]\n---\napiVersion: v1\nkind: List\nitems:",
    "typed list": "apiVersion: example.com/v1\nkind: ThingList\nitems: [{metadata: {name: a}}]",
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


def named(name):
    return HEAD.replace("name: a", f"name: {name}")


@pytest.mark.parametrize("content", READABLE.values(), ids=READABLE)
def test_a_file_is_read_as_kubectl_reads_it(control_plane, saved, content):
    path = saved(content)
    printed = control_plane.kubectl("label", "--local", "-f", path, "absent-", "-o", "json").stdout
    theirs = json.loads("[" + printed.replace("}\n{", "},{") + "]")
    for body in theirs:
        body["metadata"].pop("labels", None)
    ours = [found.body for found in manifests.read([path])]
    # As text, because to Python 1, 1.0 and True are equal.
    assert json.dumps(ours, sort_keys=True) == json.dumps(theirs, sort_keys=True)


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        (HEAD + "spec:\n\ta: 1", 5, "a tab in the indentation"),
        (HEAD + "spec:\n  a: 1\n\tb: 1", 6, "a tab in the indentation"),
        (HEAD + "a: 1\nb:\xa02\nc: 3", 5, "no-break space"),
        (HEAD.replace(" ", "\xa0", 1), 1, "no-break space"),
        (f"```yaml\n{HEAD}```", 1, "Markdown code fence"),
        ("// why\n" + json.dumps(json.loads(BARE), indent=2), 1, "// or /* comments"),
        (HEAD + "a: 1\nb: 2\na: 3", 6, "duplicate key 'a', first on line 4"),
        (HEAD + "on: 1\nyes: 2", 5, "duplicate key yes (read as 'true')"),
        (HEAD + HEAD, 4, "duplicate key 'apiVersion', first on line 1: put a line with --- between"),
        (JSON % ',\n"a": 1,\n"a": 2', 3, "duplicate key 'a', first on line 2"),
        (JSON % ',\n// why\n"a": 1', 2, "// or /* comments"),
        (JSON % '\n"a": 1', 2, "add the comma"),
        (HEAD + "a: {{ .Values.a }}", 4, "still a Helm template"),
        ("{{- if .Values.on }}\n" + HEAD + "{{- end }}", 1, "still a Helm template"),
        ("{{/* why */}}\n" + HEAD, 1, "still a Helm template"),
        (HEAD + "a:\n  b: 1\n  {{- toYaml . | nindent 2 }}\nc: 1", 6, "still a Helm template"),
        (HEAD + 'a: "{{ include "x" . }}"', 4, "still a Helm template"),
        (HEAD + "a: '{{ $x }}'\n\tb: 1", 5, "a tab in the indentation"),
        (HEAD + "a: &a [*a]", 4, "inside its own anchor"),
        (HEAD + "a: *b", 4, "add its anchor above it"),
        (HEAD + "a: {<<: 1}", 4, "<< merges only"),
        (HEAD + "a: " + "[" * 100_000, 4, "nested more than 200"),
        (JSON % (', "a": ' + "[" * 100_000 + "]" * 100_000), 1, "nested more than 200"),
        (HEAD + f"a: &a {'[' * 150}{']' * 150}\nb: {'[' * 150}*a{']' * 150}", 4, "nested more than 200"),
        (HEAD + "a: .inf", 4, "not a finite number"),
        (HEAD + "~: 1", 4, "a key must be text"),
        (HEAD + "1.10: a", 4, "a key must be text"),
        (HEAD + 'a: "\\U99999999"', 4, "double the backslash"),
        ("a: !<%c0%80> 1", 1, "not valid YAML"),
        (HEAD + "a: ! 1", 4, "remove the tag"),
        (HEAD + "a: !!binary aGk=", 4, "remove the tag"),
        (HEAD + "a: 'open\nb: 1\nc: 2", 4, "close the quote"),
        (HEAD + "a: [host:, b]", 4, "put it in quotes"),
        (HEAD + "a: b: c", 4, "quote a value that holds ': '"),
        (HEAD + "<<<<<<< HEAD\na: 1\n=======", 4, "merge conflict"),
        (HEAD + "...\n" + HEAD, 5, "put a line with --- between"),
        (HEAD + "----\n", 4, "could not find expected ':'"),
        ("%YAML 1.1\n---\n" + HEAD, 1, "directives"),
        (HEAD + "a: \x1b[31m", 4, "control character U+001B"),
        ((HEAD + "a: café").encode("latin-1"), 4, "not UTF-8"),
        (HEAD.encode("utf-16-le"), 1, "not UTF-8"),
        (HEAD.encode("utf-32"), 1, "not UTF-8"),
        (b"\x1f\x8b\x08\x00\x00", 1, "not UTF-8"),
        (HEAD + "---\n\nkind: Pod", 6, "it needs apiVersion"),
        (HEAD.replace("kind", "Kind"), 2, "Kind must be spelt kind"),
        (f"[{BARE}]", 1, "a list is not an object"),
        ("words", 1, "not a Kubernetes object"),
        ("kind: List\nitems: 3", 2, "must be a list of objects"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_fault_is_named_with_its_line(saved, content, line, message):
    (fault,) = manifests.scan([saved(content)]).faults
    assert message in fault.message
    assert fault.line == line


@pytest.mark.parametrize("content", [f"{HEAD}---\n{HEAD}".replace("\n", "\r"), f"--- {BARE}\n--- {BARE}"])
def test_separators_that_kubectl_does_not_know_lose_no_object(saved, content):
    assert len(manifests.read([saved(content)])) == 2


@pytest.mark.parametrize("level", ["[%s]", "{<<: [%s]}"])
def test_an_alias_bomb_is_refused_without_being_expanded(saved, level):
    levels = "".join(f"a{n + 1}: &a{n + 1} {level % ', '.join([f'*a{n}'] * 9)}\n" for n in range(30))
    path = saved(HEAD + "a0: &a0 {k: v}\n" + levels)
    tracemalloc.start()
    (fault,) = manifests.scan([path]).faults
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "alias bomb" in fault.message
    assert peak < 2**20


def test_an_alias_gives_a_copy(saved):
    (found,) = manifests.read([saved(HEAD + "a: &a {b: 1}\nc: *a")])
    found.body["a"]["b"] = 2
    assert found.body["c"] == {"b": 1}


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("", 2),
        ("a.b[1].c", 9),
        ("a.b[1].absent[3]", 8),
        ("a.b[1].x.y/z", 10),
        ("a.b[1][x.y/z].below", 10),
        ("merged.b[0]", 7),
        ("merged.own", 13),
    ],
)
def test_a_path_leads_to_the_nearest_line_that_was_written(saved, path, line):
    text = f"---\n{HEAD}a: &a\n  b:\n  - 1\n  - x: 1\n    c: 2\n    x.y/z: 3\nmerged:\n  <<: *a\n  own: 1"
    assert manifests.read([saved(text)])[0].line(path) == line


def test_a_folder_gives_its_manifests_in_order_and_its_subfolders_on_request(saved, tmp_path):
    saved(named("d"), "c.yml")
    saved(named("c"), "b.yaml/inner.json")
    first = saved(f"{named('a')}---\n{named('b')}")
    saved("Not a manifest.", "README.md")
    (tmp_path / "circle").symlink_to(tmp_path)
    assert [found.name for found in manifests.read([str(tmp_path), first])] == ["a", "b", "d"]
    assert [found.name for found in manifests.read([str(tmp_path)], recursive=True)] == ["a", "b", "c", "d"]


def test_finding_nothing_is_an_error_that_points_at_subfolders(saved, tmp_path):
    saved(HEAD, "below/a.yaml")
    with pytest.raises(CommandError, match=r"no objects in .*; pass -R"):
        manifests.read([str(tmp_path)])


def test_apply_names_every_fault_before_it_looks_for_a_cluster(grove, saved, tmp_path):
    path = saved(f"a: [\n---\n{HEAD}---\napiVersion: v1\nkind: Pod\n")
    outcome = grove("apply", "-f", path, "-f", tmp_path / "absent.yaml")
    assert outcome.code == 1
    broken, absent, nameless = outcome.err.splitlines()
    assert broken.startswith(f"error: {path}:1: not valid YAML")
    assert absent.endswith("absent.yaml: cannot be read: No such file or directory")
    assert nameless == f"error: {path}:7: this Pod needs a string in metadata.name"


@pytest.mark.parametrize("command", ["apply -f", "diff -f", "render -f", "convert -f", "validate"])
def test_an_empty_file_name_is_not_the_current_folder(grove, tmp_path, monkeypatch, command):
    (tmp_path / "thing.yaml").write_text(HEAD)
    monkeypatch.chdir(tmp_path)
    outcome = grove(*command.split(), "")
    assert outcome.code != 0
    assert "a file name is empty: name a file, a folder, or - for stdin" in outcome.err
