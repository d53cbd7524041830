import jsonschema_rs
import pytest

from tfgen.documents.instance_paths import path_of_error

TEXT_AT_EVERY_LEAF = {
    "type": ["object", "array", "string"],
    "additionalProperties": {"$ref": "#"},
    "items": {"$ref": "#"},
}


@pytest.mark.parametrize(
    ("data", "path"),
    [
        ({"a": ["b", 1]}, ("a", 1)),
        ({"a": {"": 1}}, ("a", "")),
        ({"": {"a": 1}, "a": "b"}, ("", "a")),
        ({"": {"a": "b"}, "a": float("inf")}, ("a",)),
        ({"": {"": [1]}}, ("", "", 0)),
        ({"7": "a", "007": 1}, ("007",)),
        ({"+1": 1}, ("+1",)),
        ({"a/b~c": 1}, ("a/b~c",)),
    ],
)
def test_an_error_leads_to_its_field_whatever_the_keys(data, path):
    [error] = jsonschema_rs.Draft202012Validator(TEXT_AT_EVERY_LEAF).iter_errors(data)
    assert path_of_error(error, data) == path
