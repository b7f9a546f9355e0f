"""Strict JSON, as result.schema.json describes it."""

import json

from mmdcli.results.base import Result


def render(result: Result) -> str:
    # ASCII escapes keep every name exact, on a stream of any encoding.
    return json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n"
