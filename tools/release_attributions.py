"""The licences of a folder of installed packages, as one text."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|authors)(?!.*\.(py[cdi]?|so)$)", re.IGNORECASE)
_RULE = "=" * 100
_PREFACE = """\
Licences of the software in Grove's images

grove-operator and grove-install-crds hold every package below but grove-initc. The image grove-initc holds
that package alone.

The base image adds Python and an operating system, whose licences are inside each image: Python's is
LICENSE.txt in the folder of its standard library, and the system's are /usr/share/doc/*/copyright.
"""


def attributions(site: Path) -> str:
    packages = sorted(distributions(path=[str(site)]), key=lambda package: package.name.lower())
    return "\n".join([_PREFACE, *(line for package in packages for line in _section(package))]) + "\n"


def _section(package: Distribution) -> Iterator[str]:
    title = f"{package.name} {package.version}"
    files = sorted(package.files or ())
    # Also those beside the code, where vendored libraries tend to keep theirs.
    licences = [
        file
        for file in files
        if _LICENCE_FILE.match(file.name)
        or (file.parts[1:2] == ("licenses",) and ".dist-info" in file.parts[0])
    ]
    if not licences:
        raise SystemExit(
            f"{title} ships no licence text, so the images cannot bundle it: pin another release"
        )
    yield from (_RULE, title, _RULE)
    for file in licences:
        yield f"\n--- {file} ---\n"
        yield file.read_binary().decode(errors="replace").strip()
    bills = [file for file in files if file.parent.name == "sboms" and file.suffix == ".json"]
    if libraries := sorted({line for bill in bills for line in _libraries(bill.read_binary())}):
        yield "\n--- Built with these, by the package's own bill of materials ---\n"
        yield from libraries
    yield ""


def _libraries(bill: bytes) -> Iterator[str]:
    """What a CycloneDX document lists: the Rust and C libraries inside a compiled wheel."""
    for component in json.loads(bill).get("components", ()):
        terms = [
            entry.get("expression") or entry["license"].get("id") or entry["license"]["name"]
            for entry in component.get("licenses", ())
        ]
        name = f"{component['name']} {component.get('version', '')}".strip()
        yield f"{name}: {', '.join(terms) or 'no licence stated'}"
