import pytest

from grove_initc import UsageError, parse_arguments


@pytest.mark.parametrize(
    ("arguments", "needs"),
    [
        pytest.param([], {}, id="none"),
        pytest.param(["--podcliques=a:1", "--podcliques", "b:20"], {"a": 1, "b": 20}, id="repeated"),
        pytest.param(["-p", "a:1", "-p=b:2", "-pc:3"], {"a": 1, "b": 2, "c": 3}, id="short"),
        pytest.param(["--podcliques= a : 2 "], {"a": 2}, id="spaces are trimmed"),
        pytest.param(["--podcliques=", "-p", " ", "-p", "a:1"], {"a": 1}, id="empty values are skipped"),
        pytest.param(["-p", "a:3", "-p", "a:1"], {"a": 1}, id="the last count wins"),
    ],
)
def test_accepted(arguments, needs):
    assert parse_arguments(arguments) == needs


@pytest.mark.parametrize("value", ["a", "a:1:2", ":1", " :1", "a:1,b:2"])
def test_a_value_needs_a_name_and_a_count(value):
    with pytest.raises(UsageError, match=f"--podcliques={value}: expected NAME:COUNT"):
        parse_arguments([f"--podcliques={value}"])


@pytest.mark.parametrize("count", ["", "0", "-1", "1.5", "two", "1_0", "²"])
def test_a_count_is_a_positive_integer(count):
    with pytest.raises(UsageError, match="whole number, 1 or more"):
        parse_arguments([f"--podcliques=a:{count}"])


@pytest.mark.parametrize("arguments", [["--timeout=1"], ["--podcliques"], ["a:1"]])
def test_other_mistakes_raise_rather_than_end_the_process(arguments):
    with pytest.raises(UsageError, match=arguments[0]):
        parse_arguments(arguments)


def test_any_replicas_of_a_group():
    assert parse_arguments(["--any-replicas=g/a=1,b=3:2", "-p", "c:1"]) == {"g/a=1,b=3": 2, "c": 1}


@pytest.mark.parametrize("value", ["", "g:1", "g/a:1", "g/a=0:1", "g/a=1", "g/a=1:0", "/a=1:1", "g/a=1,:1"])
def test_a_malformed_group_is_refused(value):
    with pytest.raises(UsageError, match="expected GROUP/MEMBER=PODS"):
        parse_arguments([f"--any-replicas={value}"])
