import msgspec
import pytest

from grove_operator.runtime.lenient_json import MAX_DEPTH, check_depth, lenient

decode = lenient(msgspec.json.decode)


def nested(depth, inside=b"0"):
    return b"[" * depth + inside + b"]" * depth


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (rb'"a\ud800b"', "a\ufffdb"),
        (rb'"\uDC00\ud83d\ude00"', "\ufffd\U0001f600"),
        (rb'"\\ud800\ud800"', "\\ud800\ufffd"),
        (b'"a\xffb"', "a\ufffdb"),
    ],
)
def test_broken_unicode_is_replaced(text, expected):
    assert decode(text) == expected


def test_what_is_too_deep_is_cut_and_then_fails_the_check():
    found = decode(rb'{"before": "[\"{", "deep": ' + nested(5000, b'"]"') + b', "after": [1]}')
    assert (found["before"], found["after"]) == ('["{', [1])
    with pytest.raises(ValueError, match="deep is nested more than"):
        check_depth(msgspec.json.encode(found["deep"]), "deep")


@pytest.mark.parametrize("inside", [b"0", b'"[[[["', rb'"\"]]]]\\"', b'"","{",""'])
def test_the_depth_ignores_brackets_in_strings(inside):
    check_depth(b"[[]," + nested(MAX_DEPTH - 1, inside) + b"]", "field")
    with pytest.raises(ValueError, match="field"):
        check_depth(nested(MAX_DEPTH + 1, inside), "field")


def test_a_truncated_reply_is_still_an_error():
    with pytest.raises(msgspec.DecodeError):
        decode(b'{"items": [' + b"[" * 5000)
