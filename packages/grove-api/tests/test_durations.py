import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grove_api.durations import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds", "printed"),
    [
        ("0", 0, "0s"),
        ("-0", 0, "0s"),
        ("90s", 90, "1m30s"),
        ("+4h", 14400, "4h0m0s"),
        ("-1.5h", -5400, "-1h30m0s"),
        ("1s1h", 3601, "1h0m1s"),
        (".5s", 0.5, "500ms"),
        ("10.s", 10, "10s"),
        ("1m1ms", 60.001, "1m0.001s"),
        ("1500us", 0.0015, "1.5ms"),
        ("2\N{GREEK SMALL LETTER MU}s", 2e-6, "2\N{MICRO SIGN}s"),
        ("1.9ns", 1e-9, "1ns"),
        ("2562047h", 9223369200, "2562047h0m0s"),
        pytest.param("0" * 9999 + "1." + "0" * 9999 + "s", 1, "1s", id="padded"),
    ],
)
def test_durations_read_and_print_as_in_go(text, seconds, printed):
    assert parse_duration(text) == seconds
    assert format_duration(seconds) == printed


@pytest.mark.parametrize(
    "text",
    ["", "-", "1", "00", "1d", "s", ".s", "1 s", "1s\n", "1h-1m", "1e3s", "\N{ARABIC-INDIC DIGIT ONE}s"],
)
def test_other_text_is_not_a_duration(text):
    with pytest.raises(ValueError, match="is not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    "text", ["2562048h", "2562047h1h", "9223372036854775808ns", pytest.param("9" * 10**6 + "s", id="huge")]
)
def test_a_duration_must_fit_64_bits(text):
    with pytest.raises(ValueError, match="too long") as raised:
        parse_duration(text)
    assert len(str(raised.value)) < 200


@pytest.mark.parametrize("seconds", [float("nan"), float("inf"), 1e19, 10**400])
def test_what_go_cannot_hold_is_not_printed(seconds):
    with pytest.raises(ValueError, match="finite"):
        format_duration(seconds)


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**15), 10**15))
def test_printing_then_reading_loses_nothing(nanoseconds):
    seconds = nanoseconds / 10**9
    assert parse_duration(format_duration(seconds)) == seconds
