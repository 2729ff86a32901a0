"""No package uses a private module or name of another, so each can change its inside freely."""

import ast
from pathlib import Path

import pytest

PACKAGES = {
    path.parent.name: path.parent for path in Path(__file__).parent.parent.glob("packages/*/src/*/py.typed")
}


def names_used(source):
    """Yield the dotted name of everything that `source` imports, or reaches as an attribute of an import."""
    nodes, imported = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                imported[alias.asname or alias.name] = prefix + alias.name
                yield prefix + alias.name
    for node in nodes:
        if isinstance(node, ast.Attribute) and (owner := ast.unparse(node.value)) in imported:
            yield f"{imported[owner]}.{node.attr}"


def private_names_of_others(source, own_package):
    return [
        name
        for name in names_used(source)
        if name.partition(".")[0] in PACKAGES.keys() - {own_package}
        and any(part.startswith("_") and not part.endswith("__") for part in name.split("."))
    ]


@pytest.mark.parametrize(
    "source",
    [
        "import grove_api._watch",
        "from grove_api._watch import Watch",
        "from grove_api.crds import _column as column",
        "from grove_api import crds; crds._column",
    ],
)
def test_the_check_finds_each_form(source):
    assert private_names_of_others(source, "grovectl")
    assert not private_names_of_others(source, "grove_api")


def test_no_package_uses_a_private_name_of_another():
    assert len(PACKAGES) == 6
    found = [
        f"{file.relative_to(folder.parent)}: {name}"
        for package, folder in PACKAGES.items()
        for file in folder.rglob("*.py")
        for name in private_names_of_others(file.read_text(), package)
    ]
    assert found == []
