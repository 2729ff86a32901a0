import pytest

from grove_webhook._patch import json_patch


@pytest.mark.parametrize(
    ("before", "after", "operations"),
    [
        pytest.param({"a": [{"b": 1}]}, {"a": [{"b": 1}]}, [], id="no change"),
        pytest.param({"a": {}}, {"a": {"b": {"c": 1}}}, [("add", "/a/b", {"c": 1})], id="a new subtree"),
        pytest.param({"a": 0}, {"a": 1}, [("replace", "/a", 1)], id="a changed value"),
        pytest.param({"a": None}, {"a": {"b": 1}}, [("replace", "/a", {"b": 1})], id="a null filled in"),
        pytest.param({"a": None}, {}, [("remove", "/a")], id="a null dropped"),
        pytest.param({"a": [{}, {}]}, {"a": [{}, {"b": 1}]}, [("add", "/a/1/b", 1)], id="inside a list"),
        pytest.param({"a": [1]}, {"a": [1, 2]}, [("replace", "/a", [1, 2])], id="a longer list"),
        pytest.param({}, {"grove.io/a~b": 1}, [("add", "/grove.io~1a~0b", 1)], id="an escaped key"),
    ],
)
def test_operations(before, after, operations):
    assert json_patch(before, after) == [
        dict(zip(("op", "path", "value"), operation, strict=False)) for operation in operations
    ]
