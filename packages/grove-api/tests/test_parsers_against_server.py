"""Seeded texts go through our parsers and, in the CEL rules of a throwaway CRD, through the API server's."""

import json
import random
import re

import pytest

from grove_api import InvalidError
from grove_api._schema import QUANTITY, kubernetes_types
from grove_api.durations import parse_duration
from grove_api.quantities import parse_quantity
from harness.waiting import eventually

TEXT = {"type": "string", "maxLength": 80}
RULES = {
    # Go scales fractions in floating point, and we return a float, so the last digits may differ.
    "durations": "duration(self.text) >= duration(self.low) && duration(self.text) <= duration(self.high)",
    "quantities": "quantity(self.text).compareTo(quantity(self.low)) >= 0 && "
    "quantity(self.text).compareTo(quantity(self.high)) <= 0",
}
LARGEST = 2**63 - 1
BATCH = 100


@pytest.fixture(scope="module")
def probes(control_plane):
    lists = {
        name: {
            "type": "array",
            "maxItems": BATCH,
            "items": {
                "type": "object",
                "properties": dict.fromkeys(("text", "low", "high"), TEXT),
                "x-kubernetes-validations": [{"rule": rule}],
            },
        }
        for name, rule in RULES.items()
    }
    schema = {"openAPIV3Schema": {"type": "object", "properties": lists}}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "probes.parsers.test"},
        "spec": {
            "group": "parsers.test",
            "scope": "Cluster",
            "names": {"kind": "Probe", "plural": "probes"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    control_plane.kubectl("create", "-f-", input=json.dumps(crd))
    path = "/apis/parsers.test/v1/probes"
    eventually(lambda: control_plane.request("GET", path))
    yield path
    control_plane.kubectl("delete", "crd/probes.parsers.test")


def assert_agreement(client, probes, name, texts, bounds, anything):
    """What we read must have our value there, and what we refuse must have no value at all."""
    entries, refused = [], set()
    for text in texts:
        try:
            low, high = bounds(text)
        except ValueError:
            low, high = anything
            refused.add(text)
        entries.append({"text": text, "low": low, "high": high})
    failed = set()
    for start in range(0, len(entries), BATCH):
        body = {"apiVersion": "parsers.test/v1", "kind": "Probe", "metadata": {"name": "p"}}
        with pytest.raises(InvalidError) as raised:
            client.request(
                "POST", probes, params={"dryRun": "All"}, body=body | {name: entries[start:][:BATCH]}
            )
        failed |= {texts[start + int(index)] for index in re.findall(rf"{name}\[(\d+)\]", str(raised.value))}
    assert failed == refused
    assert 0.05 < len(refused) / len(texts) < 0.7


def number(rng):
    whole, fraction = (str(rng.randrange(10 ** rng.randint(1, 12))) for _ in range(2))
    return rng.choice([whole, whole, f"0{whole}", f"{whole}.", f".{fraction}", f"{whole}.{fraction}"])


def test_durations(client, probes):
    def bounds(text):
        nanoseconds = round(parse_duration(text) * 10**9)
        slack = 2 + abs(nanoseconds) // 10**15
        return f"{max(nanoseconds - slack, -LARGEST)}ns", f"{min(nanoseconds + slack, LARGEST)}ns"

    rng = random.Random(0)
    units = ["ns", "us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "ms", "s", "m", "h"] * 3 + [
        "",
        "d",
        "S",
        "s ",
    ]
    texts = ["", "0", "+0", "-0", "00", ".s", "-", "1h-1m", "1e3s", f"{LARGEST}ns", f"{LARGEST + 1}ns"]
    while len(texts) < 5 * BATCH:
        terms = (number(rng) + rng.choice(units) for _ in range(rng.randint(1, 3)))
        texts.append(rng.choice(["", "", "-", "+"]) + "".join(terms))
    assert_agreement(client, probes, "durations", texts, bounds, (f"-{LARGEST}ns", f"{LARGEST}ns"))


def test_quantities(client, probes):
    def bounds(text):
        return (f"{parse_quantity(text):f}",) * 2

    rng = random.Random(0)
    suffixes = [
        *"numkMGTPE",
        "",
        "Ki",
        "Mi",
        "Gi",
        "Ti",
        "Pi",
        "Ei",
        "e3",
        "E-4",
        "e+12",
        "K",
        "ki",
        "GB",
        "e",
        "e1.5",
    ]
    texts = [rng.choice(["", "", "-", "+"]) + number(rng) + rng.choice(suffixes) for _ in range(5 * BATCH)]
    assert_agreement(client, probes, "quantities", texts, bounds, ("-1e60", "1e60"))


@pytest.mark.parametrize("text", ["", ".", "+", "Gi", "e3"])
def test_a_quantity_without_digits_is_refused_by_the_schema_too(text):
    assert not re.search(kubernetes_types()[QUANTITY]["pattern"], text)
    with pytest.raises(ValueError, match="not a quantity"):
        parse_quantity(text)
