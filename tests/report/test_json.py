import copy
import json

import pytest

from mmdcli.report import render
from mmdcli.results.score import SweepPoint

FREE_FORM = {"settings", "values"}  # objects whose keys are options or column names


def places(value, path=()):
    """The path to every key, through the first item of each list."""
    if isinstance(value, list) and value:
        yield from places(value[0], (*path, 0))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key)
            if key not in FREE_FORM:
                yield from places(item, (*path, key))


def parent(document, path):
    for step in path[:-1]:
        document = document[step]
    return document


def test_the_schema_is_a_valid_one(schema):
    schema.check_schema(schema.schema)


def test_infinity_becomes_null(made):
    result = made.bandwidth(sweep=(SweepPoint(1.0, 0.1, float("inf")),))
    assert json.loads(render(result, "json"), parse_constant=pytest.fail)["sweep"][0]["power"] is None


@pytest.mark.parametrize("which", range(2, 8))
def test_the_schema_notices_any_missing_or_mistyped_key_and_allows_added_ones(made, schema, which):
    document = json.loads(render(made.everything(("a", "b"))[which], "json"))
    if "witness" in document:
        del document["witness"]["points"][1:]
    schema.validate(document)
    for path in list(places(document)):
        changed = copy.deepcopy(document)
        holder = parent(changed, path)
        holder["added_later"] = 1
        assert schema.is_valid(changed), path
        holder[path[-1]] = "text" if isinstance(holder[path[-1]], int | float | list | dict) else [[]]
        assert not schema.is_valid(changed), path
        del holder[path[-1]]
        assert not schema.is_valid(changed), path
