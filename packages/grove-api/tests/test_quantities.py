from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grove_api.quantities import canonical_quantity, parse_quantity

QUANTITIES = [
    (8, "8", "8"),
    (0.5, "0.5", "500m"),
    (2.0, "2", "2"),
    (1e-7, "0.0000001", "100e-9"),
    ("0Gi", "0", "0"),
    ("1000", "1000", "1k"),
    ("1000m", "1", "1"),
    ("-.25", "-0.25", "-250m"),
    ("1.5Gi", "1610612736", "1536Mi"),
    ("1024Mi", "1073741824", "1Gi"),
    ("0.5Ki", "512", "512"),
    ("1.1Ki", "1126.4", "1126400m"),
    ("16Ei", "9223372036854775807", "9223372036854775807"),
    ("1E", "1e18", "1E"),
    ("1.5E3", "1500", "1500"),
    ("1e4", "10000", "10e3"),
    ("0.1n", "1e-9", "1n"),
]


@pytest.mark.parametrize(("quantity", "value", "canonical"), QUANTITIES)
def test_value_and_canonical_form(quantity, value, canonical):
    assert parse_quantity(quantity) == Decimal(value)
    assert canonical_quantity(quantity) == canonical


def test_the_api_server_spells_them_the_same(client):
    # A limit is never negative, and is rounded to thousandths.
    cases = [quantity for quantity, value, _ in QUANTITIES if Decimal(value) >= Decimal("0.001")]
    limits = [{"type": "PersistentVolumeClaim", "max": {f"example.com/q{i}": q for i, q in enumerate(cases)}}]
    limits[0]["max"]["storage"] = "1"
    body = {"metadata": {"name": "spelling"}, "spec": {"limits": limits}}
    path = "/api/v1/namespaces/default/limitranges"
    stored = client.request("POST", path, params={"dryRun": "All"}, body=body)["spec"]["limits"][0]["max"]
    assert [stored[f"example.com/q{i}"] for i in range(len(cases))] == [canonical_quantity(q) for q in cases]


@pytest.mark.parametrize(
    "quantity",
    [
        *("", ".", "Gi", "1K", "1GB", "1 Gi", "1e", "1e1.5", "1_0", "1e999999999", "1e-999999999"),
        *(True, None, float("nan"), float("inf")),
        pytest.param("9" * 10**6, id="huge"),
    ],
)
def test_anything_else_is_refused_briefly(quantity):
    with pytest.raises(ValueError, match="a quantity") as raised:
        parse_quantity(quantity)
    assert len(str(raised.value)) < 200


@settings(derandomize=True, deadline=None)
@given(
    st.floats(allow_nan=False, allow_infinity=False)
    | st.builds(
        "{}.{}{}".format,
        st.integers(-(10**25), 10**25),
        st.integers(0, 10**12),
        st.sampled_from(["", "n", "m", "k", "E", "Ki", "Gi", "Ei", "e-12", "e40"]),
    )
)
def test_the_canonical_form_keeps_the_value(quantity):
    assert parse_quantity(canonical_quantity(quantity)) == parse_quantity(quantity)
